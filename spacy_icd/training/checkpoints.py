"""The ICD paper's rule for keeping a model: the best Recall@K at a precision that is of use."""

import sys
from collections.abc import Callable, Iterator
from typing import IO, Any

from spacy.language import Language
from torch import Tensor

from ..components.names import RECOMMENDER
from ..pipelines import find_pipe


def keep_best_recall(
    logger: Callable,
    min_precision: float,
    nlp: Language,
    stdout: IO[str] = sys.stdout,
    stderr: IO[str] = sys.stderr,
) -> tuple[Callable[[dict[str, Any] | None], None], Callable[[], None]]:
    """Wraps a logger, which is the only hook of spaCy's that sees both the scores and the end.

    Until suggestion precision exceeds `min_precision`, the most precise step is the best. Of equal
    steps, as where there is no dev file, the last is kept.
    """
    log_step, finalize = logger(nlp, stdout, stderr)
    recommender = find_pipe(nlp, RECOMMENDER)
    best: dict[str, Any] = {}

    def trained() -> Iterator[Tensor]:
        for module in filter(None, (recommender.encoder.network.model, recommender.model.heads)):
            yield from (weight.data for weight in module.parameters() if weight.requires_grad)

    def note_step(info: dict[str, Any] | None) -> None:
        log_step(info)
        if info:
            recall, precision = (
                info["other_scores"].get(name, 0) for name in ("recall_at_k", "suggestion_p")
            )
            rank = recall * (precision > min_precision), precision
            if rank >= best.get("rank", rank):
                best.clear()  # So that only one copy is in memory.
                best.update(rank=rank, step=info["step"], scores=dict(nlp.meta["performance"]))
                best["weights"] = [weight.to("cpu", copy=True) for weight in trained()]

    def restore() -> None:
        finalize()
        if best:
            for weight, kept in zip(trained(), best["weights"], strict=True):
                weight.copy_(kept)
            nlp.meta["performance"] = best["scores"]
            stdout.write(f"Kept step {best['step']}\n")

    return note_step, restore
