"""The command that streams a corpus through a pipeline."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Option

from .common import From, Gpu, Pipeline, Ray, Texts, To, check_distinct, plain_errors, use_gpu


def predict(
    pipeline: Pipeline,
    source: Texts,
    output: Annotated[Path, Option("--output", "-o", help="A .jsonl or .csv file.")],
    min_score: Annotated[
        float | None, Option(min=0, max=1, help="Accept events from this score up.")
    ] = None,
    from_format: From = None,
    to_format: To = None,
    ray: Ray = None,
    gpu_id: Gpu = -1,
) -> None:
    """Stream a corpus through a pipeline. Run again after a kill, it goes on where it was."""
    from tqdm import tqdm

    from .. import pipelines
    from ..components.names import RECOMMENDER
    from ..data import formats
    from ..data.formats.journal import Journal
    from ..storage import atomic, checksums
    from ..storage.checksums import digest

    with plain_errors():
        check_distinct(source, output)
        formats.writer_for(output, to_format)
        # A first pass finds any fault before hours are spent.
        total = job = 0
        for record in formats.stream(source, from_format):
            total, job = total + 1, digest(job, record)
        use_gpu(gpu_id)
        nlp = pipelines.load(pipeline)
        pipelines.our_components(nlp)
        if min_score is not None:
            recommender = pipelines.find_pipe(nlp, RECOMMENDER)
            recommender.settings = replace(recommender.settings, threshold=min_score)
        job = digest(job, min_score, checksums.contents(nlp.path))

        partial = Journal.path_for(output)
        with atomic.claimed(output):
            with partial.open("a+b") as file:
                journal = Journal(file, job)
                if done := journal.count:
                    print(f"Going on after the {done} texts of an earlier run")
                rest = islice(formats.stream(source, from_format), done, None)
                results = pipelines.predict(nlp, rest, ray)
                journal.extend(
                    tqdm(results, initial=done, total=total, unit=" texts", disable=None)
                )
                count = formats.write(journal, output, to_format)
            partial.unlink()
    print(f"Wrote the events of {count} texts to {output}")
