"""The classifier's replay memory, for the types of which other components replay too little."""

from collections import Counter
from collections.abc import Sequence

import torch

from ..components.bags.reading import words_by_sentence
from ..components.reader import Reader
from ..data.examples import Example
from ..data.records import Record
from ..data.store import Store
from .model import ClassifierModel
from .scoring import linear_logits

# Each type's sentences are chosen from this many of its newest texts, for speed.
_POOL_TEXTS = 20


def choose(
    model: ClassifierModel, store: Store, size: int, chosen: Sequence[Record], reader: Reader
) -> list[Record]:
    """Up to `size` sentences for each type: its clearest and its hardest, in turn."""
    taken = {record.text for record in chosen}
    memory = [excerpt.record for excerpt in store.excerpts if excerpt.text not in taken]
    filled = Counter(name for record in (*chosen, *memory) for name in record.types)
    for name in model.labels:
        if filled[name] < size:
            ranked = _best_sentences(
                model, name, store.by_type.get(name, [])[-_POOL_TEXTS:], reader
            )
            ranked = [record for record in ranked if record.text not in taken]
            memory += [
                ranked.pop(-(turn % 2)) for turn in range(min(size - filled[name], len(ranked)))
            ]
    return memory


def _best_sentences(
    model: ClassifierModel, name: str, examples: Sequence[Example], reader: Reader
) -> list[Record]:
    """Each text's sentence with the highest logit for the type, from the clearest down."""
    column, by_text, scored = model.labels.index(name), {own.text: own for own in examples}, {}
    for text, doc, states in reader.encode(list(by_text)):
        if sentences := words_by_sentence(reader.encoder, doc, states):
            logits = torch.stack(
                [linear_logits(model, words)[:, column].max() for words in sentences]
            )
            best, example = sentences[int(logits.argmax())].sentence.text, by_text[text]
            # The text's other types may be in this sentence, or elsewhere.
            checked = sorted(example.looked_for - example.types | {name})
            data = {"text": best, "events": [{"type": name}], "checked_types": checked}
            scored[best] = float(logits.max()), Record.parse(data, "replay")
    return [record for _, record in sorted(scored.values(), key=lambda pair: -pair[0])]
