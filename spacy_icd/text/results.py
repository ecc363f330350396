"""Our results on a Doc, and as a record.

They are span groups with each score in its span's `kb_id`, so they survive whatever spans survive.
`doc._.events`, `doc._.suggestions` and `doc._.novelty` are views on them.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import SENT_START
from spacy.tokens import Doc, Span

from ..data.docs import EVENTS
from ..data.records import Trigger, event_of
from .sentences import sentences_of, split_sentences
from .span_groups import AlignedSpans, realign

# The events again, with their scores: `doc.spans["events"]` has plain labelled spans.
SCORED_EVENTS = "icd_events"
SUGGESTIONS = "icd_suggestions"
ATTENTION = "icd_attention"
NOVELTY = "icd_novelty"
# The note on a suggestion's first candidate.
_FIRST = "first"


class Candidate(NamedTuple):
    """A span that may be the trigger of an event of the type `label`, with a score from 0 to 1."""

    span: Span
    label: str
    score: float


class Event(NamedTuple):
    """An accepted event. `status` and `incident` are None where no component has said.

    Example:
        >>> [(event.span.text, event.type) for event in doc._.events]
        [('laid off', 'Layoff')]
    """

    span: Span
    type: str
    score: float
    status: str | None = None
    incident: int | None = None
    arguments: tuple[Any, ...] = ()


class Novelty(NamedTuple):
    """How unlike the known types a passage is, from 0 to 1."""

    score: float
    verdict: str  # known, deferred, novel or no_event
    label: str | None  # The type of a known event.


def register_extensions() -> None:
    Doc.set_extension("events", getter=get_events, force=True)
    Doc.set_extension("suggestions", getter=get_suggestions, force=True)


def register_novelty() -> None:
    Doc.set_extension("novelty", getter=get_novelty, force=True)
    Span.set_extension("novelty", getter=get_novelty, force=True)


def mark_sentences(doc: Doc, normalise: bool) -> None:
    """So that `span.sent` works. Boundaries that the Doc has are left alone."""
    if not doc.has_annotation("SENT_START"):
        starts: Any = np.full((len(doc), 1), -1, np.int64)
        starts[[sentence.start for sentence in split_sentences(doc, normalise)]] = 1
        doc.from_array([SENT_START], starts.astype(np.uint64))


def set_results(
    doc: Doc, events: Sequence[Candidate], suggestions: Sequence[Sequence[Candidate]]
) -> None:
    attrs = {"scores": [event.score for event in events]}
    doc.spans[EVENTS] = AlignedSpans(doc, name=EVENTS, spans=[e.span for e in events], attrs=attrs)
    _set(doc, SCORED_EVENTS, [(event, "") for event in events])
    ranked = (pair for group in suggestions for pair in enumerate(group))
    _set(doc, SUGGESTIONS, [(candidate, "" if rank else _FIRST) for rank, candidate in ranked])


def get_events(doc: Doc) -> list[Event]:
    """They follow `doc.spans["events"]`. A span that someone else put there scores 1."""
    scores = {
        (span.start, span.end, label): score for (span, label, score), _ in _get(doc, SCORED_EVENTS)
    }
    return [
        Event(span, label, scores.get((span.start, span.end, label), score))
        for (span, label, score), _ in _get(doc, EVENTS)
    ]


def get_suggestions(doc: Doc) -> list[list[Candidate]]:
    groups: list[list[Candidate]] = []
    for candidate, note in _get(doc, SUGGESTIONS):
        if note == _FIRST or not groups:
            groups.append([])
        groups[-1].append(candidate)
    return groups


def set_attention(doc: Doc, words: Sequence[Candidate]) -> None:
    _set(doc, ATTENTION, [(word, "") for word in words])


def get_attention(doc: Doc) -> list[Candidate]:
    return [word for word, _ in _get(doc, ATTENTION)]


def set_novelty(doc: Doc, sentences: Sequence[tuple[Span, Novelty]]) -> None:
    rows = [
        (Candidate(span, verdict, score), label or "")
        for span, (score, verdict, label) in sentences
    ]
    _set(doc, NOVELTY, rows)


def get_novelty(passage: Doc | Span) -> Novelty | None:
    """Of the most novel sentence that the passage overlaps."""
    span = passage[:]
    if NOVELTY not in span.doc.spans:
        return None
    group = _aligned(span.doc, NOVELTY)
    first = bisect_right(group, span.start, key=lambda sentence: sentence.end)
    stop = bisect_left(group, span.end, key=lambda sentence: sentence.start)
    rows = (_row(group, i) for i in range(first, stop))
    return most_novel(Novelty(score, verdict, note or None) for (_, verdict, score), note in rows)


def most_novel(sentences: Iterable[Novelty]) -> Novelty:
    return max(sentences, key=lambda novelty: novelty.score, default=Novelty(0.0, "no_event", None))


def to_record(doc: Doc) -> dict[str, Any]:
    """A Doc's results as the dict that `spacy icd predict` writes.

    Args:
        doc: A Doc that has been through the pipeline.

    Returns:
        Its `text` and, from the components that ran, `events`, `suggestions`, `cats` and `novelty`.

    Example:
        >>> spacy_icd.to_record(nlp("The mill laid off 200 workers."))["events"][0]["trigger"]
        'laid off'
    """
    text, sentences = doc.text, sentences_of(doc)
    starts = [sentence.start for sentence in sentences]

    def event(found: Candidate | Event) -> dict[str, Any]:
        span = found.span
        sentence = sentences[bisect_right(starts, span.start) - 1]
        start, words = sentence.start_char, text[sentence.start_char : sentence.end_char]
        return {
            **event_of(text, Trigger(span.start_char, span.end_char, span.label_)),
            "score": round(found.score, 4),
            "sentence": {
                "start": start + len(words) - len(words.lstrip()),
                "end": start + len(words.rstrip()),
            },
        }

    record: dict[str, Any] = {"text": text}
    if SUGGESTIONS in doc.spans:
        record["events"] = list(map(event, get_events(doc)))
        record["suggestions"] = [list(map(event, group)) for group in get_suggestions(doc)]
    if ATTENTION in doc.spans:
        record["cats"] = {label: round(score, 4) for label, score in doc.cats.items()}
    if novelty := get_novelty(doc):
        record["novelty"] = novelty._replace(score=round(novelty.score, 4))._asdict()
    return record


def _set(doc: Doc, name: str, rows: Sequence[tuple[Candidate, str]]) -> None:
    """A score is rounded in `kb_id`, since each value there adds a string to the vocabulary."""
    spans = [
        Span(doc, span.start, span.end, label, kb_id=f"{score:.3f} {note}".rstrip())
        for (span, label, score), note in rows
    ]
    attrs = {"scores": [candidate.score for candidate, _ in rows]}
    doc.spans[name] = AlignedSpans(doc, name=name, spans=spans, attrs=attrs)


def _get(doc: Doc, name: str) -> list[tuple[Candidate, str]]:
    if name not in doc.spans:
        return []
    group = _aligned(doc, name)
    return [_row(group, i) for i in range(len(group))]


def _aligned(doc: Doc, name: str) -> AlignedSpans:
    """A Doc that was copied or sent between processes has plain groups."""
    if not isinstance(group := doc.spans[name], AlignedSpans):
        spans = list(realign(group))
        group = doc.spans[name] = AlignedSpans(doc, name=name, spans=spans, attrs=group.attrs)
    return group


def _row(group: AlignedSpans, i: int) -> tuple[Candidate, str]:
    span, exact = group[i], group.attrs.get("scores", ())
    rounded, _, note = ("1", "", "") if group.name == EVENTS else span.kb_id_.partition(" ")
    score = exact[i] if len(exact) == len(group) else rounded
    return Candidate(
        Span(span.doc, span.start, span.end, span.label), span.label_, float(score)
    ), note
