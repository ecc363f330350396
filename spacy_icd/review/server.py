"""The review server: the page, the JSON API and the Label Studio backend at one address."""

import socket
import sys
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import asynccontextmanager
from functools import partial

import uvicorn
from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Lifespan

from .database import Conflict
from .guards import Guards, is_loopback
from .model import Model
from .routes import api, discovery, events, history, texts, types, upload, webhook
from .routes.label_studio import prediction_routes
from .routes.predicting import predict_route
from .session import Session
from .worker import Worker
from .workspace import Workspace

_STATUSES = {Conflict: 409, ValueError: 422, LookupError: 404, OSError: 503}
# Python's 5 ms between threads adds up, for a request that passes the learner many times.
_SWITCH_SECONDS = 0.0005


def make_app(
    workspace: Workspace,
    model: Model,
    token: str | None = None,
    hosts: Collection[str] = (),
    event_labels: Collection[str] = (),
) -> FastAPI:
    """`event_labels` chooses among the controls of a Label Studio project."""
    session = Session(workspace, Worker(workspace, model))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        session.worker.start()
        yield
        session.worker.stop()

    modules = (api, texts, history, types, events, discovery, upload)
    routers = [module.routes(session) for module in modules]
    routers += [predict_route(session)]
    routers += [prediction_routes(session, event_labels), webhook.routes(session, event_labels)]
    app = guarded_app(routers, token, hosts, lifespan)
    app.mount("/", StaticFiles(packages=[(__package__, "static")], html=True))
    return app


def guarded_app(
    routers: Iterable[APIRouter],
    token: str | None,
    hosts: Collection[str],
    lifespan: Lifespan[FastAPI] | None = None,
) -> FastAPI:
    """These routes behind the access rules, with every error as a status and a `detail`."""
    # FastAPI's pages for browsing the API load their scripts from a CDN.
    app = FastAPI(title="spacy_icd", lifespan=lifespan, docs_url=None, redoc_url=None)
    for router in routers:
        app.include_router(router)
    for kind, status in _STATUSES.items():
        app.add_exception_handler(kind, partial(_explain, status))
    app.add_exception_handler(RequestValidationError, _explain_layout)
    app.add_middleware(Guards, token=token, hosts=hosts)
    return app


def listen(host: str, port: int, token: str | None) -> socket.socket:
    if not token and not is_loopback(host):
        raise ValueError(f"others can reach {host}. Set a token in SPACY_ICD_TOKEN, or --token.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise OSError(f"can't listen on {host}:{port} ({error}). Choose another --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: FastAPI, listener: socket.socket) -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    # An access log would hold what people search for.
    config = uvicorn.Config(app, access_log=False, log_level="warning", timeout_graceful_shutdown=5)
    uvicorn.Server(config).run([listener])


async def _explain(status: int, request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error).encode(errors="replace").decode()}, status)


async def _explain_layout(request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    problems = (
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:3]
    )
    return await _explain(422, request, ValueError("; ".join(problems)))
