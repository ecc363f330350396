"""The command that streams a corpus through a pipeline."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Option

from .common import (
    Gpu,
    Overwrite,
    Per,
    Pipeline,
    Ray,
    Reading,
    Texts,
    To,
    plain_errors,
    use_gpu,
    with_reading,
)


@with_reading
def predict(
    reading: Reading,
    pipeline: Pipeline,
    source: Texts,
    output: Annotated[
        Path, Option("--output", "-o", help="A .csv, .xlsx or .parquet table, or .jsonl records.")
    ],
    per: Per = None,
    show: Annotated[int, Option(min=0, metavar="N", help="Also print the first N events.")] = 0,
    min_score: Annotated[
        float | None, Option(min=0, max=1, help="Accept events from this score up.")
    ] = None,
    to_format: To = None,
    overwrite: Overwrite = False,
    ray: Ray = None,
    gpu_id: Gpu = -1,
) -> None:
    """Stream a corpus through a pipeline. Run again after a kill, it goes on where it was."""
    from tqdm import tqdm

    from .. import pipelines
    from ..components.names import RECOMMENDER
    from ..data import formats
    from ..data.formats.journal import Journal
    from ..storage import checksums
    from ..storage.checksums import digest
    from ..storage.outputs import guarded
    from .preview import show_events

    with plain_errors(), guarded(output, "predict", overwrite, inputs=[source]):
        formats.output_format(output, to_format, is_table=bool(per))
        texts, notes = reading.open(source, texts_only=True), formats.Notes()
        # A first pass finds any fault before hours are spent.
        total = job = 0
        for record in texts:
            total, job = total + 1, digest(job, record)
        print(texts.report())
        use_gpu(gpu_id)
        nlp = pipelines.load(pipeline)
        has_triggers = RECOMMENDER in pipelines.our_components(nlp)
        layout = pipelines.table_layout(nlp, per or "mention") if has_triggers else None
        if min_score is not None:
            recommender = pipelines.find_pipe(nlp, RECOMMENDER)
            recommender.settings = replace(recommender.settings, threshold=min_score)
        job = digest(job, min_score, checksums.contents(nlp.path))

        partial = Journal.path_for(output)
        partial.touch(0o600)
        with partial.open("a+b") as file:
            journal = Journal(file, job)
            if done := journal.count:
                print(f"Going on after the {done} texts of an earlier run")
            results = pipelines.predict(nlp, islice(texts, done, None), ray)
            journal.extend(tqdm(results, initial=done, total=total, unit=" texts", disable=None))
            count = formats.write(journal, output, to_format, notes, layout)
            if show and layout:
                show_events(journal, layout, show)
        partial.unlink()
    print(f"Wrote the events of {count} texts to {output}", *notes, sep="\n  ")
