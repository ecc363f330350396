"""The commands that use a pipeline as it is."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .common import From, Pipeline, To, check_distinct, plain_errors


def predict(
    pipeline: Pipeline,
    source: Annotated[Path, Argument(metavar="IN", help="Records, a text file or a folder.")],
    output: Annotated[Path, Option("--output", "-o", help="A .jsonl or .csv file.")],
    min_score: Annotated[
        float | None, Option(min=0, max=1, help="Accept events from this score up.")
    ] = None,
    from_format: From = None,
    to_format: To = None,
) -> None:
    """Stream a corpus through a pipeline."""
    from tqdm import tqdm

    from .. import formats, pipelines
    from ..registry import RECOMMENDER

    with plain_errors():
        check_distinct(source, output)
        # A first pass finds any fault before hours are spent.
        total = sum(1 for _ in formats.stream(source, from_format))
        nlp = pipelines.load(pipeline)
        pipelines.our_components(nlp)
        if min_score is not None:
            recommender = pipelines.find_pipe(nlp, RECOMMENDER)
            recommender.settings = replace(recommender.settings, threshold=min_score)
        results = pipelines.predict(nlp, formats.stream(source, from_format))
        progress = tqdm(results, total=total, unit=" texts", disable=None)
        count = formats.write(progress, output, to_format)
    print(f"Wrote the events of {count} texts to {output}")


def evaluate(
    pipeline: Pipeline,
    data: Annotated[Path, Argument(help="Labelled records.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Also write JSON here.")] = None,
    from_format: From = None,
) -> None:
    """Score a pipeline by type, and its newest types against the older ones."""
    from wasabi import msg

    from .. import formats, labels, pipelines, storage
    from ..evaluation import metrics, reports

    with plain_errors():
        records = formats.read(data, from_format)
        if output:
            check_distinct(data, output)
        nlp = pipelines.load(pipeline)
        labels.require_labels(
            records, data, pipelines.needs_triggers(pipelines.our_components(nlp))
        )
        scores = metrics.evaluate(nlp, records)
        if output:
            storage.write_json(output, scores)
    for header, rows in reports.score_tables(scores):
        msg.table(rows, header=header, divider=True, aligns=["l", "l", *"r" * (len(header) - 2)])
    for warning in reports.warnings_about(scores):
        msg.warn(warning)


def discover(
    pipeline: Pipeline,
    source: Annotated[Path, Argument(metavar="IN", help="Records, a text file or a folder.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder for the results.")],
    method: Annotated[str | None, Option(help="gmm, kmeans, dbscan or hierarchical.")] = None,
    clusters: Annotated[int | None, Option(min=1, help="Their number, if you know it.")] = None,
    min_size: Annotated[int, Option(min=2, help="The fewest texts in a cluster.")] = 5,
    from_format: From = None,
) -> None:
    """Propose new event types in unlabelled text."""
    from itertools import chain

    from tqdm import tqdm

    from .. import formats, pipelines
    from ..discovery import folder, search

    with plain_errors():
        folder.check_folder(output)
        total = sum(1 for _ in formats.stream(source, from_format))
        nlp, earlier = pipelines.load(pipeline), list(folder.deferred_texts(output))
        texts = chain(formats.stream(source, from_format), earlier)
        progress = tqdm(texts, total=total + len(earlier), unit=" texts", disable=None)
        found = search.discover(
            nlp, progress, method=method, n_clusters=clusters, min_size=min_size
        )
        folder.write_folder(found, output, nlp.lang or "xx")
    print(f"{found}\nReport: {output / folder.REPORT}")


def package(
    pipeline: Pipeline,
    output: Annotated[Path, Option("--output", "-o", help="The folder for the wheel.")],
    name: Annotated[str, Option(help="The package is called LANG_NAME.")],
    version: Annotated[str, Option()],
    with_memory: Annotated[
        bool, Option("--with-memory", help="Include the replay memory, which is training text.")
    ] = False,
) -> None:
    """Build a pipeline's wheel, with no training text or local paths in it."""
    from ..learning.shipping import build_wheel

    with plain_errors():
        wheel = build_wheel(pipeline, output, name, version, with_memory)
    print(f"Built {wheel}")
