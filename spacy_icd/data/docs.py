"""Records as spaCy's Docs, and back."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, cast

from spacy.tokens import Doc, Span, SpanGroup

from .records import EVENT_KEYS, Record, Trigger, event_of

EVENTS = "events"
# What a record holds beside its text and triggers, in `doc.user_data`.
REST = "spacy_icd"


def to_doc(record: Record, tokenized: Doc) -> Doc:
    """The whole record as a Doc. Tokens are split where a trigger cuts them."""
    doc = _split_for(tokenized, record.triggers)
    rest = {key: value for key, value in record.items() if key not in ("text", "events")}
    if record.is_labelled:
        located = [event for event in record["events"] if "start" in event]
        spans = [cast(Span, doc.char_span(e["start"], e["end"], e["type"])) for e in located]
        details = [{k: v for k, v in e.items() if k not in EVENT_KEYS} for e in located]
        doc.spans[EVENTS] = SpanGroup(doc, name=EVENTS, spans=spans, attrs={"details": details})
        rest["events"] = [event for event in record["events"] if "start" not in event]
    doc.user_data[REST] = rest
    return doc


def from_doc(doc: Doc, origin: str = "document") -> Record:
    """The record of a Doc whose triggers are in `doc.spans["events"]`."""
    data = {"text": doc.text, **_with_lists(doc.user_data.get(REST, {}))}
    if EVENTS in doc.spans:
        group = doc.spans[EVENTS]
        details = group.attrs.get("details", ())
        if len(details) != len(group):
            details = [{}] * len(group)
        events = [
            event_of(data["text"], Trigger(span.start_char, span.end_char, span.label_)) | detail
            for span, detail in zip(group, details, strict=True)
        ]
        data["events"] = [*events, *data.get("events", ())]
    return Record.parse(data, origin)


def _with_lists(value: Any) -> Any:
    """A DocBin gives back the lists in `user_data` as tuples."""
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return list(map(_with_lists, value)) if isinstance(value, list | tuple) else value


def _split_for(doc: Doc, triggers: Sequence[Trigger]) -> Doc:
    text = doc.text
    firsts, lasts = {trigger.start for trigger in triggers}, {trigger.end for trigger in triggers}
    trailing_spaces = {token.idx + len(token) for token in doc if token.whitespace_}
    cuts = {token.idx for token in doc} | trailing_spaces | firsts | lasts | {len(text)}
    words: list[str] = []
    spaces: list[bool] = []
    for start, end in pairwise(sorted(cuts)):
        if start in trailing_spaces and start not in firsts and end not in lasts:
            spaces[-1] = True
        else:
            words.append(text[start:end])
            spaces.append(False)
    return Doc(doc.vocab, words=words, spaces=spaces)
