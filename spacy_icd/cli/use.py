"""The commands that use a pipeline as it is."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..discovery import MIN_CLUSTER_SIZE
from .common import (
    Gpu,
    Overwrite,
    Pipeline,
    Ray,
    Reading,
    Texts,
    plain_errors,
    use_gpu,
    with_reading,
)
from .project import as_typed


@with_reading
def evaluate(
    reading: Reading,
    pipeline: Pipeline,
    data: Annotated[Path, Argument(help="Labelled records.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Also write JSON here.")] = None,
    overwrite: Overwrite = False,
    gpu_id: Gpu = -1,
) -> None:
    """Score a pipeline by type, and its newest types against the older ones."""
    from wasabi import msg

    from .. import pipelines
    from ..data import labels
    from ..evaluation import metrics, reports
    from ..storage import atomic
    from ..storage.outputs import guarded

    guard = guarded(output, "evaluate", overwrite, inputs=[data]) if output else nullcontext()
    with plain_errors(), guard:
        if output and output.is_dir():
            raise ValueError(f"{output} is a folder. Name a file to write.")
        use_gpu(gpu_id)
        records = reading.records(data)
        nlp = pipelines.load(pipeline)
        labels.require_labels(
            records, data, pipelines.needs_triggers(pipelines.our_components(nlp))
        )
        scores = metrics.evaluate(nlp, records)
        if output:
            atomic.write_json(output, scores)
    for header, rows in reports.score_tables(scores):
        msg.table(rows, header=header, divider=True, aligns=["l", "l", *"r" * (len(header) - 2)])
    for warning in reports.warnings_about(scores):
        msg.warn(warning)


@with_reading
def discover(
    reading: Reading,
    pipeline: Pipeline,
    source: Texts,
    output: Annotated[Path, Option("--output", "-o", help="The folder for the results.")],
    method: Annotated[
        str | None, Option(help="linkage, gmm, kmeans, dbscan, hierarchical or som.")
    ] = None,
    clusters: Annotated[int | None, Option(min=1, help="Their number, if you know it.")] = None,
    min_size: Annotated[int, Option(min=2, help="A cluster's fewest texts.")] = MIN_CLUSTER_SIZE,
    ray: Ray = None,
    overwrite: Overwrite = False,
    gpu_id: Gpu = -1,
) -> None:
    """Propose new event types in unlabelled text."""
    from itertools import chain

    from tqdm import tqdm

    from .. import pipelines
    from ..discovery import folder, search
    from ..storage.outputs import guarded

    with plain_errors(), guarded(output, "discover", overwrite, inputs=[source]):
        use_gpu(gpu_id)
        texts = reading.open(source, texts_only=True)
        total = sum(1 for _ in texts)
        print(texts.report())
        nlp, earlier = pipelines.load(pipeline), list(folder.deferred_texts(output))
        progress = tqdm(
            chain(texts, earlier), total=total + len(earlier), unit=" texts", disable=None
        )
        found = search.discover(
            nlp, progress, method=method, n_clusters=clusters, min_size=min_size, ray=ray
        )
        folder.write_folder(found, output, nlp, pipeline)
    print(f"{found}\nReport: {output / folder.REPORT}")


@with_reading
def optimize(
    reading: Reading,
    pipeline: Pipeline,
    data: Annotated[Path, Argument(help="A folder of rounds, or labelled records.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder for the faster pipeline.")],
    max_drop: Annotated[float, Option(min=0, help="The points of F1 that may be lost.")] = 1.0,
    overwrite: Overwrite = False,
) -> None:
    """Try lower precision and fewer layers, and keep the fastest that is good enough."""
    from .. import pipelines
    from ..deploy.optimizing import Search, best_of
    from ..storage.outputs import guarded
    from ..training.round_files import has_rounds, training_records

    with plain_errors(), guarded(output, "optimize", overwrite, updates=pipeline, inputs=[data]):
        records = training_records(data) if has_rounds(data) else reading.records(data)
        search, trials = Search(pipelines.load(pipeline), records, data), []
        if not search.can_refit:
            print("The pipeline lacks the examples of some types, so it has to keep its layers.")
        print("Precision  Layers  Held-out F1  Mean by type  Texts a second")
        for trial in search.trials(max_drop):
            (precision, depth, _), f1, type_f1, speed = trial
            print(f"{precision:<9}{depth:>8}{f1:>13.1f}{type_f1:>14.1f}{speed:>16.1f}", flush=True)
            trials.append(trial)
        variant, *_, speed = best_of(trials, max_drop)
        pipelines.save(search.build(variant), output)
    print(
        f"Saved {variant.precision} with {variant.depth} layers to {output}: "
        f"{speed / trials[0].texts_a_second:.1f} times as fast"
    )


def package(
    pipeline: Pipeline,
    output: Annotated[Path, Option("--output", "-o", help="The folder for the wheel.")],
    name: Annotated[str, Option(help="The package is called LANG_NAME.")],
    version: Annotated[str, Option(callback=as_typed)],
    with_examples: Annotated[
        bool, Option("--with-examples", help="Include all the examples, with their texts.")
    ] = False,
    with_memory: Annotated[
        bool, Option("--with-memory", help="Include only the sentences that a round would replay.")
    ] = False,
    plugin: Annotated[
        Path | None, Option(help="If this is the plugin's source, build its wheel too.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Build a pipeline's wheel, with no training text or local paths in it."""
    from ..deploy.packaging import build_plugin_wheel, build_wheel

    print("Building the wheel", flush=True)
    with plain_errors():
        wheel = build_wheel(pipeline, output, name, version, with_examples, with_memory, overwrite)
        beside = plugin and build_plugin_wheel(plugin, output, overwrite)
    print(f"Built {wheel}")
    print(
        f"Built {beside}. Install both."
        if beside
        else "It needs spacy_icd, which is not on PyPI: install its wheel or git URL first."
    )
