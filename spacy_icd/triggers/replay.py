"""The replay memory: for each type, the few sentences of the store that best stand for it."""

import random
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from typing import Any, NamedTuple

import torch
from spacy.tokens import Doc, Span
from torch import Tensor

from ..components.reader import Reader
from ..data.examples import Example
from ..data.records import Record, Trigger, event_of
from ..data.store import Store
from ..text.sentences import split_sentences
from .candidates import Candidates, Spans

# Each type's sentences are chosen from this many of its newest texts, for speed.
_POOL_TEXTS = 100


class Sample(NamedTuple):
    """One trigger, in the record of its sentence."""

    record: Record
    vector: Tensor
    gap: float  # Between the scores of its two best types.


type Strategy = Callable[[Sequence[Sample]], list[Sample]]


def representative(samples: Sequence[Sample]) -> list[Sample]:
    vectors = torch.stack([sample.vector for sample in samples])
    distances = (vectors - vectors.mean(0)).norm(dim=1)
    return [samples[i] for i in distances.argsort(stable=True).tolist()]


def confusable(samples: Sequence[Sample]) -> list[Sample]:
    return sorted(samples, key=lambda sample: sample.gap)


def shuffled(samples: Sequence[Sample]) -> list[Sample]:
    return random.sample(samples, len(samples))


STRATEGIES = {"representative": representative, "confusable": confusable, "random": shuffled}


def strategies(names: Sequence[str] | None = None) -> list[Strategy]:
    names = names or ("representative", "confusable")
    if unknown := set(names) - set(STRATEGIES):
        raise ValueError(f"can't remember by {unknown}. Choose from: {', '.join(STRATEGIES)}.")
    return [STRATEGIES[name] for name in names]


def choose(
    store: Store,
    size: int,
    order: Sequence[Strategy],
    reader: Reader,
    find_candidates: Callable[[Span], Candidates],
    score: Callable[[Tensor, Spans], Tensor],
) -> list[Record]:
    """`size` sentences for each type, by each strategy in turn."""
    pool = (example for own in store.by_type.values() for example in own[-max(size, _POOL_TEXTS) :])
    examples = {example.text: example for example in pool if example.triggers and size}
    samples = defaultdict(list)
    for text, doc, states in reader.encode(list(examples)):
        candidates = find_candidates(doc[:])
        for name, sample in _samples(examples[text], doc, candidates, states, score):
            samples[name].append(sample)

    chosen: dict[str, Record] = {}
    for own in samples.values():
        taken: dict[str, Record] = {}
        for ranking in islice(
            cycle([iter(strategy(own)) for strategy in order]), min(size, len(own))
        ):
            fresh = (sample.record for sample in ranking if sample.record.text not in taken)
            taken |= {record.text: record for record in islice(fresh, 1)}
        chosen |= taken
    return list(chosen.values())


def _samples(
    example: Example,
    doc: Doc,
    candidates: Candidates,
    states: Tensor,
    score: Callable[[Tensor, Spans], Tensor],
) -> Iterator[tuple[str, Sample]]:
    placed = ((trigger, candidates.place(trigger).index) for trigger in example.triggers)
    if not (rows := {trigger: row for trigger, row in placed if row is not None}):
        return
    spans = candidates.spans.take(list(rows.values()))
    best = torch.nn.functional.pad(score(states, spans), (0, 2)).topk(2).values
    sentences = split_sentences(doc)
    starts = [sentence.start_char for sentence in sentences]
    for trigger, vector, (first, second) in zip(
        rows, spans.pooling(states).vectors, best.tolist(), strict=True
    ):
        sentence = sentences[bisect_right(starts, trigger.start) - 1]
        yield trigger.type, Sample(_excerpt(example, sentence), vector, first - second)


def _excerpt(example: Example, sentence: Span) -> Record:
    """One sentence with its marks, so that a whole report is never replayed."""
    text, shift = sentence.text, sentence.start_char

    def within(triggers: Sequence[Trigger]) -> list[dict[str, Any]]:
        return [
            event_of(text, Trigger(start - shift, min(end - shift, len(text)), name))
            for start, end, name in triggers
            if 0 <= start - shift < len(text.rstrip())
        ]

    marks = {"events": within(example.triggers), "rejected": within(example.rejected)}
    return Record.parse({"text": text, **marks, "checked_types": sorted(example.checked)}, "replay")
