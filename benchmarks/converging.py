"""Train a peer until it stops improving on dev texts, which also set its threshold."""

import random
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from spacy.util import minibatch

from spacy_icd.data.records import Record, Trigger, event_of

from .protocol import scores

BATCH, WARM_UP_STEPS, MIN_STEPS_A_CHECK = 16, 30, 60
# Each check without a gain halves the learning rate, and so many in a row end the training.
PATIENCE = 2
THRESHOLDS = (0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7)

type Scored = Sequence[Sequence[tuple[float, Trigger]]]


def converge(
    peer: Any, train: Sequence[Record], dev: Sequence[Record], test: Sequence[Record]
) -> dict[str, float]:
    """The F1 on `test` at the best check, and the steps that were taken in all."""
    best, test_f1, share, n_stale = 0.0, 0.0, 1.0, 0
    interval = max(MIN_STEPS_A_CHECK, len(train) // BATCH)
    for step, batch in enumerate(_batches(train), 1):
        peer.update(batch, share * min(1, step / WARM_UP_STEPS))
        if step % interval:
            continue
        found = peer(dev)
        f1, threshold = max((_f1(dev, found, level), level) for level in THRESHOLDS)
        if f1 > best:
            best, test_f1, n_stale = f1, _f1(test, peer(test), threshold), 0
        else:
            share, n_stale = share / 2, n_stale + 1
        print(f"  step {step}: dev F1 {f1:.1f}", flush=True)
        if n_stale == PATIENCE:
            break
    return {"f1": test_f1, "steps": step}


def _batches(records: Sequence[Record]) -> Iterator[list[Record]]:
    for _ in count():
        by_length = sorted(records, key=lambda record: len(record.text) * random.uniform(1, 1.2))
        batches = list(minibatch(by_length, BATCH))
        yield from random.sample(batches, len(batches))


def _f1(gold: Sequence[Record], found: Scored, threshold: float) -> float:
    predicted = []
    for record, scored in zip(gold, found, strict=True):
        kept: list[Trigger] = []
        for score, new in sorted(scored, reverse=True):
            if score >= threshold and not any(
                old.start < new.end and new.start < old.end for old in kept
            ):
                kept.append(new)
        predicted.append({"events": [event_of(record.text, at) for at in kept], "suggestions": []})
    return scores(gold, predicted)["f1"]
