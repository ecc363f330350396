"""Run a job on Ray Data. Workers need the plugin, and no shared disk."""

import pickle
from collections.abc import Iterable, Iterator
from typing import Any

import ray
import ray.data
import torch
from spacy.language import Language
from spacy.util import minibatch

from ..data.records import Record
from .streaming import Job

# The driver holds this many batches for each of the cluster's CPUs at a time.
BATCHES_A_CPU = 64


class Worker:
    """Ray restarts one that dies, and gives its batch out again."""

    def __init__(self, shipped: Any) -> None:
        torch.set_num_threads(1)
        self.nlp, self.job = ray.get(shipped)

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        records = [Record(text=text) for text in pickle.loads(row["texts"])]
        return {"results": pickle.dumps(self.job(self.nlp, records))}


def on_ray(
    nlp: Language, job: Job[Any], batches: Iterable[list[Record]], address: str
) -> Iterator[tuple[list[Record], list[Any]]]:
    with ray.init(address, include_dashboard=False, log_to_driver=False):
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order, context.enable_progress_bars = True, False
        shipped, cpus = ray.put((nlp, job)), max(1, int(ray.cluster_resources().get("CPU", 1)))
        for window in minibatch(batches, BATCHES_A_CPU * cpus):
            rows = [{"texts": pickle.dumps([record.text for record in batch])} for batch in window]
            done = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
                Worker,
                fn_constructor_args=[shipped],
                compute=ray.data.ActorPoolStrategy(min_size=1, max_size=min(cpus, len(rows))),
                num_cpus=1,
            )
            results = (pickle.loads(row["results"]) for row in done.iter_rows())
            yield from zip(window, results, strict=True)
