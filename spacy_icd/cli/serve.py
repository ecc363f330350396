"""The command that serves a pipeline's predictions."""

from typing import Annotated

from typer import Option

from .common import (
    AllowHost,
    Gpu,
    Host,
    Pipeline,
    Port,
    Token,
    address,
    plain_errors,
    split_names,
    use_gpu,
)


def serve(
    pipeline: Pipeline,
    host: Host = "127.0.0.1",
    port: Port = 9090,
    token: Token = None,
    allow_host: AllowHost = None,
    event_labels: Annotated[
        str | None,
        Option(metavar="A,B", help="The labels that are events, or their Label Studio control."),
    ] = None,
    gpu_id: Gpu = -1,
) -> None:
    """Serve predictions, also to Label Studio. Nothing is stored or learned."""
    from .. import pipelines
    from ..pipelines.extras import extra

    with plain_errors():
        server = extra("spacy_icd.review.server", "review")
        from ..review.read_only import make_app

        with server.listen(host, port, token) as listener:
            use_gpu(gpu_id)
            nlp = pipelines.load(pipeline)
            hosts = [host, *(allow_host or ())]
            app = make_app(nlp, token, hosts, split_names(event_labels) or ())
            print(f"Serving {pipeline} at {address(host, listener.getsockname()[1])}", flush=True)
            server.serve(app, listener)
