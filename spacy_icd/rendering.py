"""A Doc's events and suggestions as HTML."""

from html import escape
from itertools import groupby
from zlib import crc32

from spacy.tokens import Doc

from .documents import Candidate, get_events, get_suggestions


class Html(str):
    """A string that notebooks show as HTML."""

    def _repr_html_(self) -> str:
        return str(self)


def render(doc: Doc) -> Html:
    """Accepted events are highlighted and other suggestions underlined; hover for candidates."""
    suggestions = get_suggestions(doc)
    alternatives = {i: group for group in suggestions for i in _tokens(group[0])}
    accepted = sorted(get_events(doc), key=lambda one: (one.span.start, -one.span.end))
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
        parts += [escape(text[position:start]), _mark(text[start:end], shown, details, is_accepted)]
        position = end
    body = "".join([*parts, escape(text[position:])])
    style = "line-height:2.2;white-space:pre-wrap"
    return Html(f'<div lang="{escape(doc.lang_)}" style="{style}">{body}</div>')


def _tokens(candidate: Candidate) -> range:
    return range(candidate.span.start, candidate.span.end)


def _mark(words: str, shown: list[Candidate], details: list[Candidate], is_accepted: bool) -> str:
    hue = crc32(shown[0].label.encode()) % 360
    look = (
        f"background:hsl({hue} 80% 85%);color:#111;border-radius:.3em;padding:.15em .3em"
        if is_accepted
        else f"background:none;color:inherit;border-bottom:2px dotted hsl({hue} 60% 45%)"
    )
    title = "\n".join(f"{one.span.text}: {one.label} {one.score:.2f}" for one in details)
    labels = ", ".join(f"{one.label}{'' if is_accepted else '?'} {one.score:.2f}" for one in shown)
    return (
        f'<mark style="{look}" title="{escape(title)}">{escape(words)}'
        f'<small style="margin-left:.4em;opacity:.75">{escape(labels)}</small></mark>'
    )
