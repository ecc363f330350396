"""The replay memory: for each type, the few sentences that best stand for it."""

import random
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import torch
from spacy.language import Language
from torch import Tensor

from ..data.labels import merged_names, new_names
from ..data.records import Record, Trigger, event_of
from ..storage.checksums import digest
from ..text.sentences import split_sentences
from ..triggers.candidates import join
from ..triggers.component import TriggerRecommender
from ..triggers.model import TriggerModel

# The keys that a remembered record has beside the usual ones.
KEPT_FOR, SOURCE = "kept_for", "source"
NOTHING_TO_FORGET = "{}: nothing to forget, since it was not taught so"


class Sample(NamedTuple):
    """One trigger, in the record of its sentence."""

    record: Record
    vector: Tensor
    gap: float  # Between the scores of its two best types.


Strategy = Callable[[Sequence[Sample]], list[Sample]]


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


def sentence_records(nlp: Language, records: Iterable[Record]) -> list[Record]:
    """The records' sentences that have triggers, so that a whole report is never kept."""
    return [one for record in records if record.triggers for one in _sentences(nlp, record)]


def _sentences(nlp: Language, record: Record) -> list[Record]:
    sentences = split_sentences(nlp.make_doc(record.text))
    starts = [sentence.start_char for sentence in sentences]
    marks: dict[int, dict[str, list]] = defaultdict(lambda: {"events": [], "rejected": []})
    for key, triggers in (("events", record.triggers), ("rejected", record.rejected)):
        for start, end, name in triggers:
            number = bisect_right(starts, start) - 1
            text, shift = sentences[number].text, starts[number]
            if start < (end := min(end, shift + len(text))):
                marks[number][key].append(event_of(text, Trigger(start - shift, end - shift, name)))
    shared = {"checked_types": sorted(record.checked), SOURCE: digest(record.text)}
    return [
        Record.parse({"text": sentences[number].text, **own, **shared}, "replay memory")
        for number, own in marks.items()
        if own["events"]
    ]


def top_up(
    nlp: Language,
    recommender: TriggerRecommender,
    model: TriggerModel,
    memory: Sequence[Record],
    offered: Sequence[Record],
    order: Sequence[Strategy],
) -> list[Record]:
    """Fill each type's free places from the offered sentences, by each strategy in turn."""
    kept = {record.text: record for record in memory}
    filled = Counter(name for record in memory for name in record[KEPT_FOR])
    size = recommender.settings.memory_size
    wanted = [record for record in offered if any(filled[name] < size for name in record.types)]
    for name, samples in _samples(nlp, recommender, model, wanted).items():
        rankings = [iter(strategy(samples)) for strategy in order]
        for ranking in islice(cycle(rankings), max(0, size - filled[name])):
            fresh = (one.record for one in ranking if name not in _kept_for(kept, one.record))
            if (record := next(fresh, None)) is None:
                break
            names = [*_kept_for(kept, record), name]
            kept[record.text] = _joined(kept.get(record.text), record).changed(**{KEPT_FOR: names})
    return list(kept.values())


def corrected(
    memory: Iterable[Record], newer: Iterable[Record], cuts: Iterable[Record]
) -> list[Record]:
    """The memory once newer versions of its texts, and their sentences, have had their say."""
    versions = {digest(record.text): record for record in newer}
    sentences = {record.text: record for record in cuts}
    result = []
    for record in memory:
        if record.text in sentences:
            joined = _joined(record, sentences[record.text])
            result.append(joined.changed(**{KEPT_FOR: sorted({*record[KEPT_FOR]} & joined.types)}))
        elif (version := versions.get(record[SOURCE])) is None or not (
            record.types & {*version.checked, *(one.type for one in version.rejected)}
        ):
            result.append(record)
    return [record for record in result if record[KEPT_FOR]]


def without_texts(memory: Iterable[Record], records: Iterable[Record]) -> list[Record]:
    gone = {digest(record.text) for record in records}
    return [one for one in memory if gone.isdisjoint([one[SOURCE], digest(one.text)])]


def check_refittable(known: Iterable[str], at_hand: Iterable[str]) -> None:
    if lost := set(known) - set(at_hand):
        raise ValueError(
            f"training the encoder would lose {', '.join(sorted(lost))}, of which the pipeline "
            "remembers no sentence. Add examples of them, or set train_every_round = false."
        )


def released(memory: Iterable[Record], types: Collection[str]) -> list[Record]:
    """The memory with these types' places free."""
    changed = (
        record.changed(**{KEPT_FOR: [name for name in record[KEPT_FOR] if name not in types]})
        for record in memory
    )
    return [record for record in changed if record[KEPT_FOR]]


def relabelled(
    memory: Iterable[Record], sources: Mapping[str, Collection[str]], size: int
) -> list[Record]:
    """Under new names, each standing for some old ones, and with `size` places for each."""
    names = new_names(sources)
    filled: Counter[str] = Counter()
    result = []
    for record in memory:
        renamed = {names[old] for old in record[KEPT_FOR] if old in names}
        kept_for = sorted(name for name in renamed if filled[name] < size)
        filled.update(kept_for)
        events, rejected = (
            {one._replace(type=names[one.type]) for one in triggers if one.type in names}
            for triggers in (record.triggers, record.rejected)
        )
        checked = merged_names(record.looked_for, record.types, sources)
        if kept_for:
            new = _rebuilt(record, events, rejected, checked).changed(**{KEPT_FOR: kept_for})
            new["events"] += [{"type": name} for name in kept_for if name not in new.types]
            result.append(new)
    return result


def _kept_for(kept: Mapping[str, Record], record: Record) -> list[str]:
    return kept[record.text][KEPT_FOR] if record.text in kept else []


def _joined(older: Record | None, newer: Record) -> Record:
    """One sentence's two versions. The older speaks only for types that the newer leaves alone."""
    if older is None:
        return newer
    spans = {one[:2] for one in newer.triggers}
    retyped = {one.type for one in older.triggers if one[:2] in spans}
    standing = {one for one in older.triggers if one.type not in newer.checked | retyped}
    events = standing.difference(newer.rejected).union(newer.triggers)
    checked = (older.checked - retyped) | newer.checked
    return _rebuilt(newer, events, {*older.rejected, *newer.rejected}, checked)


def _rebuilt(
    record: Record, events: set[Trigger], rejected: set[Trigger], checked: Iterable[str]
) -> Record:
    return record.changed(
        events=[event_of(record.text, one) for one in sorted(events)],
        rejected=[event_of(record.text, one) for one in sorted(rejected - events)],
        checked_types=sorted(checked),
    )


def _samples(
    nlp: Language, recommender: TriggerRecommender, model: TriggerModel, records: Sequence[Record]
) -> dict[str, list[Sample]]:
    samples = defaultdict(list)
    remaining = iter(records)
    settings = recommender.settings
    for chunk, states in recommender.encode(nlp.make_doc(record.text)[:] for record in records):
        marked, rows, first = [], [], 0
        for candidates, record in zip(chunk, remaining, strict=False):
            for trigger in record.triggers:
                if (row := candidates.place(trigger).index) is not None:
                    marked.append((trigger.type, record))
                    rows.append(first + row)
            first += len(candidates)
        spans = join(chunk).take(rows)
        scores = model(states, spans, settings.alpha, settings.advice_weight).scores
        best = torch.nn.functional.pad(scores, (0, 2)).topk(2).values
        gaps = (best[:, 0] - best[:, 1]).tolist()
        for (name, record), vector, gap in zip(
            marked, spans.pooling(states).vectors, gaps, strict=True
        ):
            samples[name].append(Sample(record, vector, gap))
    return samples
