"""Work through batches in order, here or on a Ray cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from spacy.language import Language

from ..data.batching import batch_by_length
from ..data.records import Record
from .extras import extra

type Job[Result] = Callable[[Language, Sequence[Record]], list[Result]]

BATCH_CHARACTERS = 30_000


def run_batches[Result](
    nlp: Language, job: Job[Result], records: Iterable[Record], ray: str | None = None
) -> Iterator[tuple[Record, Result]]:
    """Each record with its result, in constant memory. `ray` is a cluster's address."""
    batches = batch_by_length(records, BATCH_CHARACTERS, lambda record: len(record.text))
    if ray:
        done = extra("spacy_icd.pipelines.on_ray", "ray").on_ray(nlp, job, batches, ray)
    else:
        done = ((batch, job(nlp, batch)) for batch in batches)
    for batch, results in done:
        yield from zip(batch, results, strict=True)
