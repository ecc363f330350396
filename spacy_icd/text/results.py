"""Records as Docs, and results on a Doc as records.

Results are span groups with plain data in their `attrs`, so they survive DocBin and
multiprocessing; `doc._.suggestions` is a view on them.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span, SpanGroup

from ..data.docs import EVENTS
from ..data.records import Trigger, event_of
from .sentences import sentences_of

SUGGESTIONS = "icd_suggestions"
ATTENTION = "icd_attention"
NOVELTY = "icd_novelty"


class Candidate(NamedTuple):
    span: Span
    label: str
    score: float


class Novelty(NamedTuple):
    score: float
    verdict: str  # known, deferred, novel or no_event
    label: str | None  # The type of a known event.


def set_results(
    doc: Doc, events: Sequence[Candidate], suggestions: Sequence[Sequence[Candidate]]
) -> None:
    doc.spans[EVENTS] = _group(doc, EVENTS, events)
    flat = [candidate for group in suggestions for candidate in group]
    doc.spans[SUGGESTIONS] = _group(doc, SUGGESTIONS, flat, sizes=list(map(len, suggestions)))


def set_attention(doc: Doc, words: Sequence[Candidate]) -> None:
    doc.spans[ATTENTION] = _group(doc, ATTENTION, words)


def get_attention(doc: Doc) -> list[Candidate]:
    return list(_candidates(doc, ATTENTION))


def get_events(doc: Doc) -> list[Candidate]:
    return list(_candidates(doc, EVENTS))


def get_suggestions(doc: Doc) -> list[list[Candidate]]:
    if SUGGESTIONS not in doc.spans:
        return []
    candidates = _candidates(doc, SUGGESTIONS)
    return [list(islice(candidates, size)) for size in doc.spans[SUGGESTIONS].attrs["sizes"]]


def set_novelty(doc: Doc, sentences: Sequence[tuple[Span, Novelty]]) -> None:
    judged = [
        Candidate(Span(doc, span.start, span.end, one.verdict), one.verdict, one.score)
        for span, one in sentences
    ]
    labels, ends = [one.label for _, one in sentences], [span.end for span, _ in sentences]
    doc.spans[NOVELTY] = _group(doc, NOVELTY, judged, labels=labels, ends=ends)


def get_novelty(passage: Doc | Span) -> Novelty | None:
    """Of the most novel sentence that the passage overlaps."""
    span = passage[:]
    if (group := span.doc.spans.get(NOVELTY)) is None:
        return None
    scores, labels, ends = (group.attrs[key] for key in ("scores", "labels", "ends"))
    rows = range(bisect_right(ends, span.start), min(len(ends), bisect_left(ends, span.end) + 1))
    return most_novel(Novelty(scores[row], group[row].label_, labels[row]) for row in rows)


def most_novel(sentences: Iterable[Novelty]) -> Novelty:
    return max(sentences, key=lambda one: one.score, default=Novelty(0.0, "no_event", None))


def register_novelty() -> None:
    Doc.set_extension("novelty", getter=get_novelty, force=True)
    Span.set_extension("novelty", getter=get_novelty, force=True)


def register_suggestions() -> None:
    Doc.set_extension("suggestions", getter=get_suggestions, force=True)


def predicted_record(doc: Doc) -> dict[str, Any]:
    """The Doc's results as JSON."""
    text, sentences = doc.text, sentences_of(doc)
    starts = [sentence.start for sentence in sentences]

    def event(candidate: Candidate) -> dict[str, Any]:
        span = candidate.span
        sentence = sentences[bisect_right(starts, span.start) - 1]
        start, words = sentence.start_char, text[sentence.start_char : sentence.end_char]
        return {
            **event_of(text, Trigger(span.start_char, span.end_char, candidate.label)),
            "score": round(candidate.score, 4),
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


def _group(doc: Doc, name: str, candidates: Sequence[Candidate], **attrs: Any) -> SpanGroup:
    attrs["scores"] = [candidate.score for candidate in candidates]
    return SpanGroup(doc, name=name, spans=[one.span for one in candidates], attrs=attrs)


def _candidates(doc: Doc, key: str) -> Iterator[Candidate]:
    if key in doc.spans:
        group = doc.spans[key]
        scores = group.attrs.get("scores", [1.0] * len(group))
        for span, score in zip(group, scores, strict=True):
            yield Candidate(span, span.label_, float(score))
