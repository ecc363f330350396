"""A plain fine-tuned tagger: a begin, inside or outside label for each word piece."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from transformers import AutoModelForTokenClassification, AutoTokenizer

from spacy_icd.data.records import Record, Trigger, trigger_types

ENCODER_RATE, HEAD_RATE = 1e-4, 1e-3


class PlainTagger:
    """Label 0 is outside. A type begins at an odd label, and goes on at the next."""

    def __init__(self, lang: str, encoder: str, records: Sequence[Record]) -> None:
        self.types, self.tokenizer = trigger_types(records), AutoTokenizer.from_pretrained(encoder)
        self.model = AutoModelForTokenClassification.from_pretrained(
            encoder, num_labels=1 + 2 * len(self.types)
        )
        parts = self.model.base_model, self.model.classifier
        self.optimizer = torch.optim.AdamW([{"params": p.parameters()} for p in parts], fused=True)

    def update(self, batch: Sequence[Record], share: float) -> None:
        logits, offsets = self._run(batch, training=True)
        starts, ends = offsets.unbind(-1)
        labels = torch.where(ends > starts, 0, -100)
        for row, record in enumerate(batch):
            for start, end, name in record.triggers:
                pieces = ((starts[row] < end) & (ends[row] > start)).nonzero()[:, 0]
                labels[row, pieces] = 2 + 2 * self.types.index(name)
                labels[row, pieces[:1]] -= 1
        torch.nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten()).backward()
        for group, rate in zip(self.optimizer.param_groups, (ENCODER_RATE, HEAD_RATE), strict=True):
            group["lr"] = rate * share
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()

    @torch.no_grad()
    def __call__(self, records: Sequence[Record]) -> list[list[tuple[float, Trigger]]]:
        batches = (self._run(records[n : n + 8]) for n in range(0, len(records), 8))
        rows = (row for batch in batches for row in zip(*batch, strict=True))
        return [list(self._decode(logits, offsets.tolist())) for logits, offsets in rows]

    def _run(self, batch: Sequence[Record], training: bool = False) -> tuple[Tensor, Tensor]:
        inputs = self.tokenizer(
            [record.text for record in batch],
            padding=True,
            pad_to_multiple_of=8,
            truncation=True,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        offsets = inputs.pop("offset_mapping")
        return self.model.train(training)(**inputs).logits.float(), offsets

    def _decode(self, logits: Tensor, offsets: list[list[int]]) -> Iterator[tuple[float, Trigger]]:
        """Each piece may begin a trigger, so that a threshold can trade precision for recall."""
        shares, labels = logits.softmax(1), logits.argmax(1).tolist()
        scores, types = shares[:, 1::2].max(1)
        for first, (score, type) in enumerate(zip(scores.tolist(), types.tolist(), strict=True)):
            last = first
            while last + 2 < len(labels) and labels[last + 1] == 2 + 2 * type:
                last += 1
            if (start := offsets[first][0]) < (end := offsets[last][1]):
                yield score, Trigger(start, end, self.types[type])
