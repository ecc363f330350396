"""Scored spans on a Doc that stay on their words, whatever spaCy does to the Doc afterwards.

Joining Docs and JSON keep a span's offsets, label and `kb_id`, and lose its group's `attrs`.
Retokenising moves the tokens and leaves span groups as they were.
"""

import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import srsly
from spacy.tokens import Doc, Span, SpanGroup

# How SpanGroup.to_bytes packs a span, which is the only way to the offsets of a stale one.
_PACKED_SPAN = struct.Struct(">QQQllll")


class Candidate(NamedTuple):
    """A span that may be the trigger of an event of the type `label`, with a score from 0 to 1."""

    span: Span
    label: str
    score: float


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


def set_rows(doc: Doc, name: str, rows: Sequence[tuple[Candidate, str]]) -> None:
    """Store scored spans, each with a note.

    A score is rounded in `kb_id`, since each value there adds a string to the vocabulary.
    """
    spans = [
        Span(doc, span.start, span.end, label, kb_id=f"{score:.3f} {note}".rstrip())
        for (span, label, score), note in rows
    ]
    attrs = {"scores": [candidate.score for candidate, _ in rows]}
    doc.spans[name] = AlignedSpans(doc, name=name, spans=spans, attrs=attrs)


def get_rows(doc: Doc, name: str) -> list[tuple[Candidate, str]]:
    if name not in doc.spans:
        return []
    group = aligned(doc, name)
    return [row(group, i) for i in range(len(group))]


def aligned(doc: Doc, name: str) -> AlignedSpans:
    """A Doc that was copied or sent between processes has plain groups."""
    if not isinstance(group := doc.spans[name], AlignedSpans):
        spans = list(realign(group))
        group = doc.spans[name] = AlignedSpans(doc, name=name, spans=spans, attrs=group.attrs)
    return group


def row(group: AlignedSpans, i: int) -> tuple[Candidate, str]:
    span, exact = group[i], group.attrs.get("scores", ())
    rounded, _, note = span.kb_id_.partition(" ")
    score = float(exact[i] if len(exact) == len(group) else rounded)
    return Candidate(Span(span.doc, span.start, span.end, span.label), span.label_, score), note
