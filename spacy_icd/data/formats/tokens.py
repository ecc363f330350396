"""Formats that count tokens: where each token is in the text."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from ..records import Refusal, whole
from .offsets import Event, Span

JOINED = "Took the joined tokens as the text, since they don't spell the one that is given"
# Scripts and punctuation that are written without spaces.
UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef\U00020000-\U0003ffff"
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_SPACE = re.compile(r"\s*")
# What Treebank tokenizers write in place of the text's own characters.
_ORIGINALS = {
    **dict.fromkeys(("``", "''"), ('"', "“", "”", "``", "''")),
    **dict(zip(("-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"), "()[]{}", strict=True)),
}


class Tokenized(NamedTuple):
    tokens: Sequence[str]
    text: str
    spans: list[Span]

    @classmethod
    def of(cls, tokens: Sequence[str], text: str | None = None) -> Self:
        """The tokens in `text` or, if they don't spell it, in a text made of them."""
        if text is not None and (spans := _aligned(tokens, text)) is not None:
            return cls(tokens, text, spans)
        text, spans = "", []
        # Chinese comes a character a token, its numbers and Latin words too.
        by_character = all(len(t) == 1 for t in tokens) and _IS_UNSPACED.search("".join(tokens))
        for token in tokens:
            if text and not by_character and not _IS_UNSPACED.search(text[-1] + token[:1]):
                text += " "
            spans.append((len(text), len(text) + len(token)))
            text += token
        return cls(tokens, text, spans)

    def event(self, name: Any, first: Any, stop: Any, words: str | None = None) -> Event:
        first, stop = whole(first), whole(stop)
        if not 0 <= first < stop <= len(self.tokens):
            raise Refusal(
                f"the offsets {first}-{stop} are no span of these {len(self.tokens)} tokens. "
                "Count tokens from 0, with the end excluded."
            )
        start, end = self.spans[first][0], self.spans[stop - 1][1]
        found = self.text[start:end]
        spellings = (_letters(found), _letters("".join(self.tokens[first:stop])))
        if words is not None and _letters(words) not in spellings:
            raise Refusal(
                f"the tokens {first}-{stop} give {found!r}, not {words!r}. "
                "Correct the offsets (tokens from 0, end excluded)."
            )
        return {"type": name, "start": start, "end": end}


def _aligned(tokens: Sequence[str], text: str) -> list[Span] | None:
    spans, end = [], 0
    for token in map(str.strip, tokens):
        start = _SPACE.match(text, end).end()  # type: ignore[union-attr]
        forms = (token, *_ORIGINALS.get(token, ()))
        found = next((form for form in forms if text.startswith(form, start)), None)
        if found is None:
            return None
        end = start + len(found)
        spans.append((start, end))
    return None if text[end:].strip() else spans


def _letters(words: str) -> str:
    return "".join(words.split()).casefold()
