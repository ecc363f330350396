"""What web pages, PDFs and headlines do to text, done to records without losing their offsets."""

import re
import textwrap
from collections.abc import Callable
from itertools import accumulate

from spacy_icd.data.records import Record

# Takes a text, and a trigger's offsets. Gives what each character turns into.
type Damage = Callable[[str, list[tuple[int, int]]], list[str]]

LINE_WIDTH = {"en": 30, "zh": 8}
HAN = re.compile(r"[\u4e00-\u9fff]")
MINOR_WORDS = {"a", "an", "and", "as", "at", "by", "for", "in", "of", "on", "or", "the", "to"}


def damaged(record: Record, damage: Damage) -> Record:
    """The record with its text damaged, and each trigger from its first to its last character."""
    pieces = damage(record.text, sorted({(start, end) for start, end, _ in record.triggers}))
    text, starts = "".join(pieces), [0, *accumulate(map(len, pieces))]
    events = []
    for start, end, name in record.triggers:
        words = text[starts[start] : starts[end]]
        own = re.fullmatch(r"(?s)(?:<b>|\W)*(.+?)(?:\[12\]|</b>|\W)*", words)
        first, last = (starts[start] + edge for edge in own.span(1))
        events.append({"type": name, "start": first, "end": last, "trigger": text[first:last]})
    return record.changed(text=text, events=events)


def _each(change: Callable[[str], str]) -> Damage:
    return lambda text, _: list(map(change, text))


def _around(opening: str, closing: str) -> Damage:
    """Marks around every trigger, which is where they can do the most harm."""

    def damage(text: str, triggers: list[tuple[int, int]]) -> list[str]:
        pieces = list(text)
        for start, end in triggers:
            pieces[start] = opening + pieces[start]
            pieces[end - 1] += closing
        return pieces

    return damage


def _inside(mark: str) -> Damage:
    """A mark in the middle of every trigger."""

    def damage(text: str, triggers: list[tuple[int, int]]) -> list[str]:
        pieces = list(text)
        for middle in {(start + end) // 2 for start, end in triggers if end - start > 1}:
            if text[middle - 1 : middle + 1].isalpha():
                pieces[middle - 1] += mark
        return pieces

    return damage


def _wrapped(line_end: str) -> Damage:
    def damage(text: str, _: object) -> list[str]:
        pieces = list(text)
        if HAN.search(text):
            for i in range(LINE_WIDTH["zh"], len(text), LINE_WIDTH["zh"]):
                pieces[i] = line_end + pieces[i]
        else:
            options = {"break_long_words": False, "break_on_hyphens": False}
            lines = textwrap.wrap(text, LINE_WIDTH["en"], drop_whitespace=False, **options)
            for end in accumulate(map(len, lines[:-1])):
                pieces[end if text[end] == " " else end - 1] = line_end
        return pieces

    return damage


def _title_case(text: str, _: object) -> list[str]:
    pieces = list(text)
    for word in re.finditer(r"(?<![\w'’])[a-z]+", text):
        if word[0] not in MINOR_WORDS:
            pieces[word.start()] = word[0][0].upper()
    return pieces


def _ligatures(text: str, _: object) -> list[str]:
    pieces = list(text)
    for pair in re.finditer("f[fil]", text):
        pieces[pair.start() : pair.end()] = {"ff": "ﬀ", "fi": "ﬁ", "fl": "ﬂ"}[pair[0]], ""
    return pieces


def _full_width(character: str) -> str:
    return (
        chr(ord(character) + 0xFEE0) if character.isascii() and character.isalnum() else character
    )


BOTH: dict[str, Damage] = {
    "capitals": _each(str.upper),
    "wrapped lines": _wrapped("\n"),
    "wrapped lines, CRLF": _wrapped("\r\n"),
    "full-width letters": _each(_full_width),
    "zero-width spaces": _inside("\u200b"),
    "quotation marks": _around("“", "”"),
    "brackets": _around("(", ")"),
    "Markdown emphasis": _around("**", "**"),
    "HTML tags": _around("<b>", "</b>"),
    "footnote marks": _around("", "[12]"),
}
DAMAGES = {
    "en": {
        **BOTH,
        "Title Case": _title_case,
        "hyphenation": _inside("-\n"),
        "soft hyphens": _inside("\xad"),
        "no-break spaces": _each(lambda character: character.replace(" ", "\xa0")),
        "doubled spaces": _each(lambda character: character.replace(" ", "  ")),
        "ligatures": _ligatures,
    },
    "zh": {**BOTH, "spaces inside words": _inside(" ")},
}
