"""Run a job on Ray Data. Workers need the plugin, and no shared disk."""

import pickle
from collections.abc import Iterable, Iterator
from typing import Any

import ray
import ray.data
import torch
from spacy.language import Language
from spacy.util import minibatch
from thinc.api import get_torch_default_device, require_gpu

from ..data.records import Record
from .streaming import Job

# The driver holds this many batches for each of the cluster's workers at a time.
BATCHES_A_WORKER = 64


class Worker:
    """Ray restarts one that dies, and gives its batch out again."""

    def __init__(self, shipped: Any, on_gpu: bool) -> None:
        torch.set_num_threads(1)
        if on_gpu:
            require_gpu()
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
        # A pipeline that is on a GPU here is unpickled onto one there.
        on_gpu = get_torch_default_device().type == "cuda"
        workers = int(ray.cluster_resources().get("GPU" if on_gpu else "CPU", 0))
        if on_gpu and not workers:
            raise ValueError("the Ray cluster has no GPU. Leave out --gpu-id to use its CPUs.")
        shipped, workers = ray.put((nlp, job)), max(1, workers)
        for window in minibatch(batches, BATCHES_A_WORKER * workers):
            rows = [{"texts": pickle.dumps([record.text for record in batch])} for batch in window]
            done = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
                Worker,
                fn_constructor_args=[shipped, on_gpu],
                compute=ray.data.ActorPoolStrategy(min_size=1, max_size=min(workers, len(rows))),
                num_cpus=1,
                num_gpus=int(on_gpu),
            )
            results = (pickle.loads(row["results"]) for row in done.iter_rows())
            yield from zip(window, results, strict=True)
