"""The command that opens a workspace."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .common import (
    AllowHost,
    Encoder,
    Gpu,
    Host,
    Overwrite,
    Port,
    Reading,
    Token,
    address,
    plain_errors,
    split_names,
    use_gpu,
    with_reading,
)


@with_reading
def review(
    reading: Reading,
    folder: Annotated[Path, Argument(metavar="WORKSPACE", help="Holds the reviews.")],
    pipeline: Annotated[
        str | None, Option(help="To start from: a folder, a package or blank:LANG.")
    ] = None,
    add: Annotated[list[Path] | None, Option(help="Texts for the queue. Repeatable.")] = None,
    host: Host = "127.0.0.1",
    port: Port = 9090,
    token: Token = None,
    allow_host: AllowHost = None,
    export: Annotated[Path | None, Option(help="Write the reviews here, and stop.")] = None,
    export_pipeline: Annotated[
        Path | None, Option(help="Write the pipeline here, and stop.")
    ] = None,
    rebuild: Annotated[bool, Option("--rebuild", help="Learn all reviews afresh.")] = False,
    encoder: Encoder = None,
    overwrite: Overwrite = False,
    gpu_id: Gpu = -1,
) -> None:
    """Review suggestions in a page, while the pipeline learns. Also an API for Label Studio."""
    from .. import pipelines
    from ..data import formats
    from ..pipelines.extras import extra
    from ..review.model import Model
    from ..review.workspace import DATABASE, Workspace
    from ..storage import atomic
    from ..storage.outputs import guarded

    with plain_errors(), ExitStack() as stack:
        use_gpu(gpu_id)
        Workspace.check(folder, pipeline)
        if export:
            formats.output_format(export)
        for output in filter(None, (export, export_pipeline)):
            Workspace.check_export(folder, output)
            stack.enter_context(guarded(output, "review", overwrite, inputs=add or ()))
        if is_serving := not (export or export_pipeline):
            server = extra("spacy_icd.review.server", "review")
            listener = stack.enter_context(server.listen(host, port, token))
        if is_serving or pipeline:
            stack.enter_context(atomic.claimed(folder / DATABASE))
        workspace = stack.enter_context(closing(Workspace(folder)))
        if pipeline and not workspace.start_from(pipeline, encoder):
            print(f"{folder} goes on with its own pipeline, so --pipeline is not used.")
        for file in add or ():
            added = workspace.texts.add(texts := reading.open(file, texts_only=True))
            print(f"{texts.report()}\nAdded {added} new texts from {file}")
        if export:
            count = formats.write(
                workspace.reviews.records(), export, notes=(notes := formats.Notes())
            )
            print(f"Wrote {count} reviews to {export}", *notes, sep="\n  ")
        if export_pipeline:
            model = Model(workspace, rebuild)
            model.catch_up()
            pipelines.save(model.nlp, export_pipeline)
            print(f"Saved the pipeline to {export_pipeline}")
        if is_serving:
            hosts = [host, *(allow_host or ())]
            chosen = split_names(reading.event_labels) or ()
            app = server.make_app(workspace, Model(workspace, rebuild), token, hosts, chosen)
            print(f"Review at {address(host, listener.getsockname()[1])}", flush=True)
            server.serve(app, listener)
