"""What a spaCy user does today to add a type: retrain `spancat` on all the data so far.

It fine-tunes its encoder. Two changes favour it: torch's faster optimizer, and outputs that start
low, without which a few hundred steps teach it little.
"""

from collections.abc import Sequence
from typing import Any

import spacy
import torch
from spacy.language import Language
from spacy.training import Example
from thinc.api import Adam

from spacy_icd.data.records import Record, Trigger

ENCODER_RATE, HEAD_RATE = 5e-5, 1e-3
RARE_LOGIT = -6
LISTENER = {
    "@architectures": "spacy-transformers.TransformerListener.v1",
    "pooling": {"@layers": "reduce_mean.v1"},
}


def build(lang: str, encoder: str) -> Language:
    nlp = spacy.blank(lang)
    nlp.add_pipe("transformer", config={"model": {"name": encoder}})
    suggester = {"@misc": "spacy.ngram_suggester.v1", "sizes": [1, 2, 3, 4, 5]}
    config = {"model": {"tok2vec": LISTENER}, "suggester": suggester, "threshold": 0.001}
    nlp.add_pipe("spancat", config=config)
    return nlp


def example(nlp: Language, record: Record) -> Example:
    doc = nlp.make_doc(record.text)
    spans = [doc.char_span(*trigger, alignment_mode="expand") for trigger in record.triggers]
    doc.spans["sc"] = spans
    return Example(nlp.make_doc(record.text), doc)


def step(
    nlp: Language,
    head: Any,
    batch: Sequence[Example],
    optimizer: torch.optim.Optimizer,
    head_optimizer: Any,
    head_rate: float,
    share: float,
) -> None:
    """`share` is that of the full learning rates."""
    nlp.update(batch, sgd=False, drop=0.1)
    optimizer.param_groups[0]["lr"] = ENCODER_RATE * share
    head_optimizer.learn_rate = head_rate * share
    torch.nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1.0)
    optimizer.step()
    optimizer.zero_grad()
    head.finish_update(head_optimizer)


class Spancat:
    def __init__(self, lang: str, encoder: str, records: Sequence[Record]) -> None:
        self.nlp = build(lang, encoder)
        self.nlp.initialize(lambda: [example(self.nlp, record) for record in records])
        self.head, self.head_optimizer = self.nlp.get_pipe("spancat"), Adam(HEAD_RATE)
        self.head.model.get_ref("scorer").layers[0].get_param("b")[:] = RARE_LOGIT
        transformer = self.nlp.get_pipe("transformer").model.transformer
        transformer.pooler = None  # Nothing reads it.
        self.optimizer = torch.optim.AdamW(transformer.parameters(), fused=True)

    def update(self, batch: Sequence[Record], share: float) -> None:
        examples = [example(self.nlp, record) for record in batch]
        step(self.nlp, self.head, examples, self.optimizer, self.head_optimizer, HEAD_RATE, share)

    def __call__(self, records: Sequence[Record]) -> list[list[tuple[float, Trigger]]]:
        docs = self.nlp.pipe((record.text for record in records), batch_size=16)
        return [
            [
                (score, Trigger(span.start_char, span.end_char, span.label_))
                for score, span in zip(spans.attrs["scores"], spans, strict=True)
            ]
            for spans in (doc.spans["sc"] for doc in docs)
        ]
