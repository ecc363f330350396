"""Take markup and odd characters out of a text, and remember where the rest stood."""

import html
import re
import unicodedata
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

# The scripts that put no spaces between words, with their punctuation.
CJK = r"\u3001-\u30ff\u3400-\u9fff\U00020000-\U0003ffff，：；！？（）"
HAS_CJK = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
ENTITY = r"&(?:[a-zA-Z]{2,8}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});"
FOOTNOTE = (
    r"\[(?:\^\w{1,20}|\d{1,3}(?:[,–-]\s?\d{1,3})*|(?i:note\s\d+|citation\sneeded))\]"
    r"|\[[a-z]\](?![a-z])|[⁰¹²³⁴-⁹†‡®™]+"
)
# What follows the words of a Markdown link: ](address)
LINK_END = r"\]\((?:https?:|www\.|[/#.])(?:[^\s()]|\([^\s()]*\))*\)"
_INLINE_TAGS = "a|abbr|b|cite|code|del|em|font|i|ins|mark|s|small|span|strong|sub|sup|u|wbr"
_BLOCK_TAGS = "p|div|li|ul|ol|h[1-6]|tr|td|th|table|blockquote"
_ATTRIBUTES = r"(?:\s+[\w-]+=[^<>]{0,2000})?\s?/?>"

_MARKUP = re.compile(
    rf"(?P<paragraph>(?i:</?(?:{_BLOCK_TAGS}){_ATTRIBUTES}))|(?P<line>(?i:<br{_ATTRIBUTES}))"
    rf"|(?i:<sup>[\d\[\],]{{1,12}}</sup>|</?(?:{_INLINE_TAGS}){_ATTRIBUTES})"
    rf"|\[(?=[^\[\]]{{1,300}}{LINK_END})|{LINK_END}|{FOOTNOTE}"
    # Emphasis, but not the underscore of snake_case or the star of 3*4.
    r"|(?<![a-zA-Z0-9*])\*+|\*+(?![a-zA-Z0-9*])|(?<![a-zA-Z0-9_])_+|_+(?![a-zA-Z0-9_])|~~|`+"
    # What starts a line of a heading, a list or a quoted mail.
    r"|(?m:^[ \t]*(?:>[ >]*|#{1,6} |[•◦▪‣]))"
)
_MARKUP_HINT = re.compile(r"[<>\[\]*_~`#•◦▪‣⁰¹²³⁴-⁹†‡®™]")
_ENTITY = re.compile(ENTITY)
# Any character but the commonest of Latin and Chinese text. A combining mark takes its letter.
_ODD = re.compile(
    r"(?s:.[\u0300-\u036f\u3099\u309a]+)|\r\n|[^\n -~\u4e00-\u9fff。、，：；！？（）《》“”⁰¹²³⁴-⁹™]"
)
_ODD_HINT = re.compile(r"[^\n -~\u4e00-\u9fff。、，：；！？（）《》“”]")
_WIDE_PUNCTUATION = re.compile("[，：；！？（）]")
_REPLACEMENTS = {
    **dict.fromkeys(["\r\n", *"\r\v\f\x85\u2028"], "\n"),
    "\u2029": "\n\n",
    **dict.fromkeys("‐‑−", "-"),
    # Variation selectors, and what stands for a lost character or an image.
    **dict.fromkeys("\ufe0e\ufe0f\ufffc\ufffd", ""),
    # PDFs give these radicals for the characters that look the same. NFKC folds only the others.
    **dict(
        zip(
            "⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻨⻩⻬⻮⻰⻳",
            "民西见角贝车长门青韦页风飞食马骨鬼鱼鸟麦黄齐齿龙龟",
            strict=True,
        )
    ),
}
_SOFT_BREAK = re.compile(r"\xad[ \t]*(?:\r\n?|\n)[ \t]*")
_BREAK_IN_ASCII = re.compile(r"(?<=[!-~])\n(?=[!-~])")
_ASCII_IN_CJK = re.compile(rf"[{CJK}][!-~]+\n[!-~]+[{CJK}]")


class MappedText(NamedTuple):
    """A rewritten text. Its character `i` stands for `original[starts[i] : ends[i]]`."""

    text: str
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def unchanged(cls, text: str) -> MappedText:
        edges = np.arange(len(text) + 1)
        return cls(text, edges[:-1], edges[1:])

    def sub(self, pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str]) -> MappedText:
        """As `re.sub`, for a pattern that matches at least one character."""
        parts, firsts, lasts, position = [], [], [], 0
        for match in pattern.finditer(self.text):
            if (new := replace(match)) != match[0]:
                start, end = match.span()
                parts += [self.text[position:start], new]
                firsts += [*range(position, start), *[start] * len(new)]
                lasts += [*range(position, start), *[end - 1] * len(new)]
                position = end
        if not parts:
            return self
        rest = range(position, len(self.text))
        text = "".join([*parts, self.text[position:]])
        return MappedText(text, self.starts[[*firsts, *rest]], self.ends[[*lasts, *rest]])

    def without(self, places: list[int]) -> MappedText:
        """Without the characters at these places, which are in order."""
        edges = pairwise([-1, *places, len(self.text)])
        text = "".join(self.text[before + 1 : place] for before, place in edges)
        return MappedText(text, np.delete(self.starts, places), np.delete(self.ends, places))


def clean(text: str) -> MappedText:
    """The text without markup and invisible marks, and with each character in its usual form.

    Lines and paragraphs stay, and every line ends in a line feed.

    >>> clean("**ﬁned**[1]").text
    'fined'
    """
    mapped = MappedText.unchanged(text)
    if "&" in text:
        mapped = mapped.sub(_ENTITY, lambda match: html.unescape(match[0]))
    if _ODD_HINT.search(mapped.text):
        mapped = mapped.sub(_SOFT_BREAK, lambda _: "").sub(_ODD, lambda match: _fold(match[0]))
    if HAS_CJK.search(mapped.text):
        mapped = mapped.sub(_BREAK_IN_ASCII, _break_in_ascii)
    elif not mapped.text.isascii():
        mapped = mapped.sub(_WIDE_PUNCTUATION, lambda match: _fold(match[0]))
    if _MARKUP_HINT.search(mapped.text):
        mapped = mapped.sub(_MARKUP, _in_place_of_markup)
    return mapped


def _break_in_ascii(match: re.Match[str]) -> str:
    """Chinese is wrapped anywhere, even inside the "IPO" or "3.5" between two of its words."""
    around = _ASCII_IN_CJK.finditer(match.string, max(0, match.start() - 20), match.end() + 20)
    return "" if any(run.start() < match.start() < run.end() for run in around) else "\n"


def _in_place_of_markup(match: re.Match[str]) -> str:
    return "\n\n" if match["paragraph"] else "\n" if match["line"] else ""


def _fold(characters: str) -> str:
    if characters in _REPLACEMENTS:
        return _REPLACEMENTS[characters]
    return "".join(map(_visible, unicodedata.normalize("NFKC", characters)))


def _visible(character: str) -> str:
    if character.isspace():
        return character if character == "\n" else " "
    # A mark that NFKC joined to no letter is an underline or a stroke.
    is_stray_mark = "\u0300" <= character <= "\u036f"
    is_invisible = unicodedata.category(character) in ("Cc", "Cf", "Co")
    return "" if is_stray_mark or is_invisible else character
