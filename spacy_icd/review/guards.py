"""Who may talk to the server, and how much they may send."""

import base64
import binascii
import ipaddress
import secrets
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 32 * 2**20
_TOO_LARGE = f"the request is over {MAX_REQUEST_BYTES // 2**20} MB. Send it in parts."
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


class Guards:
    """Without a token, only this machine's own names for itself are answered."""

    def __init__(self, app: ASGIApp, token: str | None, hosts: Collection[str]) -> None:
        self.app = app
        self.token = token
        self.hosts = {host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if refusal := self._refusal(Headers(scope=scope)):
            status, detail = refusal
            challenge = {"WWW-Authenticate": 'Basic realm="spacy_icd"'} if status == 401 else {}
            return await JSONResponse({"detail": detail}, status, challenge)(scope, receive, send)
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_REQUEST_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self.app(scope, counted, with_headers)

    def _refusal(self, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            return 403, "this Host is not the server's. Start it with --allow-host to add one."
        if headers.get("origin", f"//{host}").lower().partition("//")[2] != host:
            return 403, "requests from other sites' pages are refused."
        if self.token and not secrets.compare_digest(_token_in(headers), self.token.encode()):
            return 401, "give the token, as a bearer token or as the password."
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > MAX_REQUEST_BYTES:
            return 413, _TOO_LARGE
        return None

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        # Another site can point a name of its own at us, but not a bare address.
        return is_loopback(name) or name in self.hosts or bool(self.token and _address(name))


def _token_in(headers: Headers) -> bytes:
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return value.encode("latin-1")
    try:
        return base64.b64decode(value.encode("latin-1")).partition(b":")[2]
    except binascii.Error:
        return b""


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
