"""A Doc's events and suggestions as HTML."""

from bisect import bisect_right
from collections.abc import Iterator
from html import escape
from itertools import groupby
from zlib import crc32

from spacy.tokens import Doc

from .results import (
    Argument,
    Candidate,
    Event,
    get_attention,
    get_events,
    get_novelty,
    get_suggestions,
)
from .sentences import split_sentences

_NOTES: dict[str | None, str] = {"negated": " (negated)", "possible": " (possible)"}


class Html(str):
    """A string that notebooks show as HTML."""

    def _repr_html_(self) -> str:
        return str(self)


def render(doc: Doc) -> Html:
    """Show a Doc's results as HTML, which notebooks display.

    Accepted events are highlighted and other suggestions underlined; hover for candidates. Below
    the text come the events' status and arguments, the words behind each of the classifier's
    types, and the novelty verdict.

    Args:
        doc: A Doc that has been through the pipeline.

    Example:
        >>> html = spacy_icd.render(nlp("The mill laid off 200 workers."))
    """
    parts = [_triggers(doc), _details(get_events(doc)), *_attention(doc)]
    if novelty := get_novelty(doc):
        verdict = " ".join(filter(None, [novelty.verdict, novelty.label]))
        parts.append(f"<div><small>Novelty {novelty.score:.2f}: {escape(verdict)}</small></div>")
    style = "line-height:2.2;white-space:pre-wrap"
    return Html(f'<div lang="{escape(doc.lang_)}" style="{style}">{"".join(parts)}</div>')


def _triggers(doc: Doc) -> str:
    suggestions = get_suggestions(doc)
    alternatives = {i: group for group in suggestions for i in _tokens(group[0])}
    events = (Candidate(event.span, event.type, event.score) for event in get_events(doc))
    statuses = {(event.span.start, event.type): event.status for event in get_events(doc)}
    accepted = sorted(events, key=lambda event: (event.span.start, -event.span.end))
    marks = [(True, list(same)) for _, same in groupby(accepted, key=_tokens)]
    taken = {i for event in accepted for i in _tokens(event)}
    marks += [(False, group[:1]) for group in suggestions if taken.isdisjoint(_tokens(group[0]))]

    text, position, parts = doc.text, 0, []
    for is_accepted, shown in sorted(marks, key=lambda mark: mark[1][0].span.start):
        span = shown[0].span
        # Where marks overlap, the later one shows what is left of its words.
        start = max(position, span.start_char)
        end = max(start, span.end_char)
        details = alternatives.get(span.start, shown)
        notes = [_NOTES.get(statuses.get((span.start, own.label)), "") for own in shown]
        mark = _mark(text[start:end], shown, details, notes if is_accepted else None)
        parts += [escape(text[position:start]), mark]
        position = end
    return "".join([*parts, escape(text[position:])])


def _details(events: list[Event]) -> str:
    """A table, since the arguments of different events overlap in the text."""
    if not any(event.status or event.arguments for event in events):
        return ""
    rows = [
        {
            "Event": escape(event.type),
            "Trigger": escape(event.span.text),
            "Status": escape(event.status or ""),
            "Incident": "" if event.incident is None else str(event.incident),
            "Arguments": "<br>".join(map(_argument, event.arguments)),
        }
        for event in events
    ]
    titles = [title for title in rows[0] if any(row[title] for row in rows)]
    style = "text-align:left;vertical-align:top;padding:.2em 1.2em .2em 0"
    head = "".join(f'<th style="{style}">{title}</th>' for title in titles)
    body = ("".join(f'<td style="{style}">{row[title]}</td>' for title in titles) for row in rows)
    lines = "".join(f"<tr>{cells}</tr>" for cells in (head, *body))
    return f'<table style="line-height:1.4;margin:.6em 0">{lines}</table>'


def _argument(argument: Argument) -> str:
    role, words = escape(argument.role), escape(argument.span.text)
    return f'<span title="{argument.score:.2f}"><small>{role}</small> {words}</span>'


def _attention(doc: Doc) -> Iterator[str]:
    """For each predicted type, its sentences with the words shaded that it attended to."""
    words = sorted(
        get_attention(doc), key=lambda word: (-doc.cats[word.label], word.label, word.span.start)
    )
    sentences = split_sentences(doc) if words else []
    starts = [sentence.start for sentence in sentences]
    for (label, number), own in groupby(
        words, key=lambda word: (word.label, bisect_right(starts, word.span.start) - 1)
    ):
        sentence, parts = sentences[number], []
        text, position = sentence.text, 0
        for span, _, weight in own:
            start = max(position, span.start_char - sentence.start_char)
            end = max(start, span.end_char - sentence.start_char)
            look = (
                f"background:hsl({_hue(label)} 80% 55% / {0.15 + 0.7 * weight:.2f});color:inherit"
            )
            shaded = f'<mark style="{look}" title="{weight:.2f}">{escape(text[start:end])}</mark>'
            parts += [escape(text[position:start]), shaded]
            position = end
        heading = f"<b>{escape(label)}</b> {doc.cats[label]:.2f}"
        yield f"<div>{heading}: {''.join(parts)}{escape(text[position:].rstrip())}</div>"


def _hue(label: str) -> int:
    return crc32(label.encode()) % 360


def _tokens(candidate: Candidate) -> range:
    return range(candidate.span.start, candidate.span.end)


def _mark(
    words: str, shown: list[Candidate], details: list[Candidate], notes: list[str] | None
) -> str:
    """Accepted events have `notes`, one after each label."""
    hue = _hue(shown[0].label)
    look = (
        f"background:hsl({hue} 80% 85%);color:#111;border-radius:.3em;padding:.15em .3em"
        if notes
        else f"background:none;color:inherit;border-bottom:2px dotted hsl({hue} 60% 45%)"
    )
    title = "\n".join(
        f"{option.span.text}: {option.label} {option.score:.2f}" for option in details
    )
    labels = ", ".join(
        f"{option.label}{note} {option.score:.2f}"
        for option, note in zip(shown, notes or ["?"], strict=True)
    )
    return (
        f'<mark style="{look}" title="{escape(title)}">{escape(words)}'
        f'<small style="margin-left:.4em;opacity:.75">{escape(labels)}</small></mark>'
    )
