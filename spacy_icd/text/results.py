"""Our results on a Doc, and as a record.

They are span groups with each score in its span's `kb_id`, so they survive whatever spans survive.
`doc._.events`, `doc._.suggestions` and `doc._.novelty` are views on them.
"""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import SENT_START
from spacy.tokens import Doc, Span

from ..data.docs import EVENTS
from ..data.records import Trigger, event_of
from .sentences import sentences_of, split_sentences
from .span_groups import AlignedSpans, Candidate, aligned, get_rows, row, set_rows

# The events again, with their scores: `doc.spans["events"]` has plain labelled spans.
SCORED_EVENTS = "icd_events"
# Each event's trigger, with its status and incident in a note, followed by its arguments.
DETAILS = "icd_details"
SUGGESTIONS = "icd_suggestions"
ATTENTION = "icd_attention"
NOVELTY = "icd_novelty"
# The note on a suggestion's first candidate.
_FIRST = "first"


class Argument(NamedTuple):
    """A span that fills a role of an event, with a score from 0 to 1.

    Example:
        >>> [(argument.role, argument.span.text) for argument in doc._.events[0].arguments]
        [('employer', 'The mill'), ('people', '200 workers')]
    """

    role: str
    span: Span
    score: float


class _NotSought(tuple[Argument, ...]):
    """Empty, so that callers can loop over it, but not the finding that an event has none."""


NOT_SOUGHT = _NotSought()


class Event(NamedTuple):
    """An accepted event.

    Where no component has said, `status` and `incident` are None and `arguments` is empty.

    Example:
        >>> [(event.span.text, event.type) for event in doc._.events]
        [('laid off', 'Layoff')]
    """

    span: Span
    type: str
    score: float
    status: str | None = None
    incident: int | None = None
    arguments: Sequence[Argument] = NOT_SOUGHT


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
    doc.spans.pop(DETAILS, None)
    attrs = {"scores": [event.score for event in events]}
    doc.spans[EVENTS] = AlignedSpans(doc, name=EVENTS, spans=[e.span for e in events], attrs=attrs)
    set_rows(doc, SCORED_EVENTS, [(event, "") for event in events])
    ranked = (pair for group in suggestions for pair in enumerate(group))
    set_rows(doc, SUGGESTIONS, [(candidate, "" if rank else _FIRST) for rank, candidate in ranked])


def update_events(doc: Doc, events: Iterable[Event]) -> None:
    """Store the status, incident and arguments of `doc._.events`, in place of any earlier ones.

    Incidents count from 1.

    Example:
        >>> update_events(doc, [event._replace(status="actual") for event in doc._.events])
    """
    rows = []
    for number, event in enumerate(events):
        note = [number == 0, event.status, event.incident, event.arguments is not NOT_SOUGHT]
        rows.append((Candidate(event.span, event.type, 1), json.dumps(note)))
        rows += [(Candidate(span, role, score), "") for role, span, score in event.arguments]
    set_rows(doc, DETAILS, rows)


def get_events(doc: Doc) -> list[Event]:
    """They follow `doc.spans["events"]`. A span that someone else put there scores 1."""
    scores = {_key(span): score for (span, _, score), _ in get_rows(doc, SCORED_EVENTS)}
    # Several events may share a trigger and a type.
    detailed: defaultdict[tuple[int, int, str], deque[Event]] = defaultdict(deque)
    for event in _detailed_events(doc):
        detailed[_key(event.span)].append(event)
    events = []
    for span, score in _plain_events(doc):
        same = detailed[_key(span)]
        event = same.popleft() if same else Event(span, span.label_, score)
        events.append(event._replace(score=scores.get(_key(span), score)))
    return events


def _plain_events(doc: Doc) -> Iterator[tuple[Span, float]]:
    if EVENTS in doc.spans:
        group = aligned(doc, EVENTS)
        scores = group.attrs.get("scores", ())
        for i, span in enumerate(group):
            score = scores[i] if len(scores) == len(group) else 1.0
            yield Span(doc, span.start, span.end, span.label), score


def _detailed_events(doc: Doc) -> list[Event]:
    events: list[Event] = []
    # In Docs that were joined, each text's incidents are numbered after those of the texts before.
    shift = last = 0
    for (span, label, score), note in get_rows(doc, DETAILS):
        if not note:
            arguments = (*events[-1].arguments, Argument(label, span, score))
            events[-1] = events[-1]._replace(arguments=arguments)
            continue
        is_first, status, incident, is_sought = json.loads(note)
        shift = last if is_first else shift
        if incident is not None:
            incident += shift
            last = max(last, incident)
        events.append(Event(span, label, score, status, incident, () if is_sought else NOT_SOUGHT))
    return events


def _key(span: Span) -> tuple[int, int, str]:
    return span.start, span.end, span.label_


def get_suggestions(doc: Doc) -> list[list[Candidate]]:
    groups: list[list[Candidate]] = []
    for candidate, note in get_rows(doc, SUGGESTIONS):
        if note == _FIRST or not groups:
            groups.append([])
        groups[-1].append(candidate)
    return groups


def set_attention(doc: Doc, words: Sequence[Candidate]) -> None:
    set_rows(doc, ATTENTION, [(word, "") for word in words])


def get_attention(doc: Doc) -> list[Candidate]:
    return [word for word, _ in get_rows(doc, ATTENTION)]


def set_novelty(doc: Doc, sentences: Sequence[tuple[Span, Novelty]]) -> None:
    rows = [
        (Candidate(span, verdict, score), label or "")
        for span, (score, verdict, label) in sentences
    ]
    set_rows(doc, NOVELTY, rows)


def get_novelty(passage: Doc | Span) -> Novelty | None:
    """Of the most novel sentence that the passage overlaps."""
    span = passage[:]
    if NOVELTY not in span.doc.spans:
        return None
    group = aligned(span.doc, NOVELTY)
    first = bisect_right(group, span.start, key=lambda sentence: sentence.end)
    stop = bisect_left(group, span.end, key=lambda sentence: sentence.start)
    rows = (row(group, i) for i in range(first, stop))
    return most_novel(Novelty(score, verdict, note or None) for (_, verdict, score), note in rows)


def most_novel(sentences: Iterable[Novelty]) -> Novelty:
    return max(sentences, key=lambda novelty: novelty.score, default=Novelty(0.0, "no_event", None))


def to_record(doc: Doc) -> dict[str, Any]:
    """A Doc's results as the dict that `spacy icd predict` writes.

    Args:
        doc: A Doc that has been through the pipeline.

    Returns:
        Its `text` and, from the components that ran, `events`, `suggestions`, `cats` and `novelty`.
        An event has `status`, `incident` and `arguments` if a component gave them.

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
            **(_details(found, text) if isinstance(found, Event) else {}),
            "sentence": {
                "start": start + len(words) - len(words.lstrip()),
                "end": start + len(words.rstrip()),
            },
        }

    record: dict[str, Any] = {"text": text}
    if EVENTS in doc.spans:
        record["events"] = list(map(event, get_events(doc)))
    if SUGGESTIONS in doc.spans:
        record["suggestions"] = [list(map(event, group)) for group in get_suggestions(doc)]
    if ATTENTION in doc.spans:
        record["cats"] = {label: round(score, 4) for label, score in doc.cats.items()}
    if novelty := get_novelty(doc):
        record["novelty"] = novelty._replace(score=round(novelty.score, 4))._asdict()
    return record


def _details(event: Event, text: str) -> dict[str, Any]:
    said = {"status": event.status, "incident": event.incident}
    details: dict[str, Any] = {key: value for key, value in said.items() if value is not None}
    if event.arguments is not NOT_SOUGHT:
        details["arguments"] = [
            {
                "role": role,
                "start": span.start_char,
                "end": span.end_char,
                "text": text[span.start_char : span.end_char],
                "score": round(score, 4),
            }
            for role, span, score in event.arguments
        ]
    return details
