"""The classifier's replay memory, for the types of which the recommender keeps no sentence."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import torch

from ..classifier.component import EventClassifier
from ..classifier.model import ClassifierModel
from ..classifier.scoring import key_logits
from ..data.records import Record
from ..storage.checksums import digest
from .memory import KEPT_FOR, SOURCE

# Each type's sentences are chosen from this many of its texts.
_CHOICE = 20


def top_up(
    classifier: EventClassifier,
    model: ClassifierModel,
    records: Sequence[Record],
    remembered: Iterable[Record],
) -> list[Record]:
    """Fill each type's free places with its clearest and its hardest sentences, in turn."""
    size = classifier.settings.memory_size
    filled = Counter(name for record in remembered for name in record[KEPT_FOR])
    memory = []
    for record in classifier.memory:
        (name,), bag = record[KEPT_FOR], model.bags.texts.get(record[SOURCE])
        if filled[name] < size and name in model.keys and (not bag or name in bag.marks.types):
            memory.append(record)
            filled[name] += 1
    offered: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        bag = model.bags.texts.get(digest(record.text))
        for name in sorted(record.types.intersection(bag.marks.types if bag else ())):
            if filled[name] < size and len(offered[name]) < _CHOICE:
                offered[name].append(record)

    for name, own in offered.items():
        ranked = _best_sentences(classifier, model, name, own)
        taken = {one.text for one in memory if name in one[KEPT_FOR]}
        ranked = [one for one in ranked if one.text not in taken]
        for turn in range(min(size - filled[name], len(ranked))):
            memory.append(ranked.pop(-(turn % 2)))
    return memory


def _best_sentences(
    classifier: EventClassifier, model: ClassifierModel, name: str, records: Sequence[Record]
) -> list[Record]:
    """Each text's sentence that the type's key likes best, from the clearest down."""
    column, scored = model.labels.index(name), {}
    for record, sentences in zip(records, classifier.read(records), strict=True):
        logits = torch.stack([key_logits(model, one)[:, column].max() for one in sentences])
        text = sentences[int(logits.argmax())].sentence.text
        # The text's other types may be in this sentence, or elsewhere.
        checked = sorted(record.looked_for - record.types | {name})
        data = {"text": text, "events": [{"type": name}], "checked_types": checked}
        kept = {SOURCE: digest(record.text), KEPT_FOR: [name]}
        scored[text] = float(logits.max()), Record.parse(data | kept, "replay memory")
    return [record for _, record in sorted(scored.values(), key=lambda pair: -pair[0])]
