"""Text as the encoder reads it, with the way back to the user's tokens and offsets."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from spacy.tokens import Span

from .cleaning import CJK, MappedText, clean
from .sentences import token_offsets

_LETTER = rf"[^\W\d_{CJK}]"
_WORD = re.compile(rf"{_LETTER}+")
_LAST_WORD = re.compile(rf"{_LETTER}+$")
_SAME_WORD = re.compile(rf"{_LETTER}{{2}}|\d{{2}}")
_LINE_END_HYPHEN = re.compile(r"(?<=\w)- *\n\s*")
_SPACES = re.compile(r"\s{2,}|\n")
_NEEDLESS_SPACE = re.compile(rf"^ | $|(?<=[{CJK}]) | (?=[{CJK}])")

_DOUBLE_QUOTES = re.compile("[“”„‟«»「」『』]")
_SINGLE_QUOTES = re.compile("[‘’‚‛ʼ]")
_SPACED_WORD = rf"""[^\s{CJK}"()\[\]]{{1,40}}"""
_FEW_WORDS = rf"(?:\w{{1,8}}|{_SPACED_WORD}(?: {_SPACED_WORD}){{0,3}}?)"
_PAIRS = ['""', "''", "()", "[]", "（）", "【】", "《》"]
_ENCLOSED = re.compile(
    rf"(?<!{_LETTER})(?:{'|'.join(_FEW_WORDS.join(map(re.escape, pair)) for pair in _PAIRS)})"
    rf"(?!{_LETTER})"
)
_ATTACHED_MARK = re.compile(rf"""(?:(?<![^ "'(\[])'|["(\[{{<#–—,;:!?]|(?<=\.)\.)(?={_LETTER})""")


class Normaliser:
    """Cleans a text and puts it on one line.

    Args:
        vocabulary: The encoder's word pieces. They tell "lay-offs" at a line's end, which is one
            word, from "drug-induced".

    >>> Normaliser(["layoffs"])("More  **lay-\\noffs**").text
    'More layoffs'
    """

    def __init__(self, vocabulary: Collection[str]) -> None:
        # Byte-level and SentencePiece vocabularies mark the pieces that start a word.
        mark = next((mark for mark in "Ġ▁" if f"{mark}a" in vocabulary), "")
        self._words = {piece[len(mark) :].lower() for piece in vocabulary if piece.startswith(mark)}

    def __call__(self, text: str) -> MappedText:
        mapped = clean(text)
        if "\n" in mapped.text:
            mapped = mapped.sub(_LINE_END_HYPHEN, self._hyphen)
        return mapped.sub(_SPACES, lambda _: " ").sub(_NEEDLESS_SPACE, lambda _: "")

    def _hyphen(self, match: re.Match[str]) -> str:
        before = _LAST_WORD.search(match.string, max(0, match.start() - 30), match.start())
        after = _WORD.match(match.string, match.end())
        if not (before and after):
            return "-"
        left, right = before[0].lower(), after[0].lower()
        if left + right in self._words or min(len(left), len(right)) < 3:
            return ""
        # Short endings, such as "ting", are often pieces of the vocabulary too.
        return "-" if right in self._words and (len(right) > 4 or left in self._words) else ""


def for_encoder(normalised: str) -> MappedText:
    """In lower case, and without quotation marks or brackets around a few words.

    An encoder takes "FINED" or "(fined)" for quite another word than "fined".
    """
    # İ is the one capital whose small letter is two characters.
    text = normalised.replace("İ", "i").lower()
    text = _SINGLE_QUOTES.sub("'", _DOUBLE_QUOTES.sub('"', text))
    mapped = MappedText.unchanged(text)
    if marks := [i for match in _ENCLOSED.finditer(text) for i in (match.start(), match.end() - 1)]:
        mapped = mapped.without(marks)
    # After a mark, a word would be cut into other pieces than after a space.
    return mapped.sub(_ATTACHED_MARK, lambda match: f"{match[0]} ")


class Units(NamedTuple):
    """A passage's tokens, as they lie in its normalised text.

    A unit is a token, or the tokens that make up one word: "lay-" and "offs" around a line break,
    or the letters of "IPO" in Chinese. White space and markup are in no unit.
    """

    mapped: MappedText
    starts: np.ndarray  # In the normalised text.
    ends: np.ndarray
    first_tokens: np.ndarray  # Counted from the passage's start.
    end_tokens: np.ndarray

    @classmethod
    def find(cls, passage: Span, normaliser: Normaliser | None) -> Units:
        """Without a normaliser, the text stays as it is and every token is a unit."""
        starts, ends = (offsets - passage.start_char for offsets in token_offsets(passage))
        tokens = np.arange(len(passage))
        if normaliser is None:
            return cls(MappedText.unchanged(passage.text), starts, ends, tokens, tokens + 1)
        mapped = normaliser(passage.text)
        text = mapped.text
        visible = np.flatnonzero(np.array(list(text), "U1") != " ")
        if not len(visible):
            return cls(mapped, *[visible] * 4)
        # The first and last token that each visible character comes from.
        firsts = np.searchsorted(ends, mapped.starts[visible], side="right")
        lasts = np.searchsorted(starts, mapped.ends[visible]) - 1
        is_start = np.append(True, firsts[1:] > lasts[:-1])
        is_attached = np.diff(visible) == 1
        may_join = is_start[1:] & is_attached
        if passage.doc.lang_ != "zh":
            # The tokenizer has its reasons to cut "cannot". It is overruled only in a mended word.
            is_mended = is_attached & (mapped.starts[visible[1:]] > mapped.ends[visible[:-1]])
            words = np.cumsum(~is_attached)
            may_join &= np.isin(words, words[is_mended])
        for i in np.flatnonzero(may_join).tolist():
            is_start[i + 1] = not _SAME_WORD.match(text, int(visible[i]))
        is_end = np.append(is_start[1:], True)
        return cls(
            mapped, visible[is_start], visible[is_end] + 1, firsts[is_start], lasts[is_end] + 1
        )

    def original(self, start: int, end: int) -> tuple[int, int]:
        """Where these characters of the normalised text stand in the passage."""
        return int(self.mapped.starts[start]), int(self.mapped.ends[end - 1])

    @property
    def texts(self) -> list[str]:
        ranges = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [self.mapped.text[start:end] for start, end in ranges]
