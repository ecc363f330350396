"""Scored spans on a Doc that stay on their words, whatever spaCy does to the Doc afterwards.

Joining Docs and JSON keep a span's offsets, label and `kb_id`, and lose its group's `attrs`.
Retokenising moves the tokens and leaves span groups as they were.
"""

import struct
from collections.abc import Iterator
from typing import Any

import srsly
from spacy.tokens import Doc, Span, SpanGroup

# How SpanGroup.to_bytes packs a span, which is the only way to the offsets of a stale one.
_PACKED_SPAN = struct.Struct(">QQQllll")


class AlignedSpans(SpanGroup):
    """A span group that follows its words when tokens are merged or split."""

    def __init__(self, doc: Doc, **options: Any) -> None:
        super().__init__(doc, **options)
        self._n_tokens = len(doc)

    def __getitem__(self, i: int) -> Span:
        self._follow()
        return super().__getitem__(i)

    def __iter__(self) -> Iterator[Span]:
        return (self[i] for i in range(len(self)))

    def to_bytes(self) -> bytes:
        self._follow()
        return super().to_bytes()

    def _follow(self) -> None:
        if self._n_tokens != len(self.doc):
            self._n_tokens = len(self.doc)
            realign(self)


def realign(group: Any) -> SpanGroup:
    """Move each span back onto its characters, widened to whole tokens."""
    doc = group.doc
    for i, packed in enumerate(srsly.msgpack_loads(group.to_bytes())["spans"]):
        span_id, kb_id, label, start, end, start_char, end_char = _PACKED_SPAN.unpack(packed)
        if end > len(doc) or (doc[start:end].start_char, doc[start:end].end_char) != (
            start_char,
            end_char,
        ):
            group[i] = doc.char_span(
                start_char, end_char, label, kb_id, alignment_mode="expand", span_id=span_id
            )
    return group
