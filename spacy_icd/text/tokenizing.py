"""Tokens that results can stand on: of the text as given, and free of markup."""

import re
from typing import Any

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from .cleaning import ENTITY, FOOTNOTE, LINK_END

_INVISIBLE = r"[\x00-\x08\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffc\ufffd]"
_TAG = r"</?[a-zA-Z]\w*/?>"
_WIDE_PUNCTUATION = r"[\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff5e]"
_ANYWHERE = rf"{_TAG}|{ENTITY}|{_WIDE_PUNCTUATION}|~~|\*+"
# spaCy cuts at white space first, so the last attribute of a tag is stuck to the next word.
_PREFIX = rf"{_ANYWHERE}|{_INVISIBLE}+|[\w-]+=[^<>]*>|[•◦▪‣]"
# spaCy splits a full stop only from the letters that it knows.
_ODD_LETTER = r"[\u0300-\u036f\ufb00-\ufb06\uff10-\uff5a\U0001d400-\U0001d7ff¹²³⁰-⁹™]"
_FULL_STOP = rf"(?<={_ODD_LETTER}|{_INVISIBLE})\."
_SUFFIX = rf"{_ANYWHERE}|{_INVISIBLE}+|{FOOTNOTE}|{LINK_END}|{_FULL_STOP}"
_DASH, _MARK = "[-–—/]", r"""["“”()\[\]*]"""
_INFIX = (
    rf"{_ANYWHERE}|{FOOTNOTE}|[.,;:!?](?={_TAG}|{ENTITY})"
    # As in: drug-“induced”
    rf"|{_DASH}(?={_MARK})|(?<={_DASH}){_MARK}|{_MARK}(?={_DASH})|(?<={_MARK}){_DASH}"
)


def make_doc(nlp: Language, text: str) -> Doc:
    """As `nlp.make_doc`, but refuses a tokenizer that changes the text and so moves offsets."""
    return faithful(nlp.make_doc(text), text)


def faithful(doc: Doc, text: str) -> Doc:
    if doc.text != text:
        raise ValueError(
            f"the pipeline's tokenizer turned {text[:80]!r} into {doc.text[:80]!r}, so offsets "
            "wouldn't refer to the text as given. Use a tokenizer that keeps every character, "
            "white space included: spacy.util.get_words_and_spaces aligns words with a text."
        )
    return doc


def split_off_markup(nlp: Language) -> None:
    """Have spaCy's tokenizer cut "fined[1]" and "<b>fined</b>", so that an event is the word alone.

    The rules are saved with the tokenizer. Other kinds of tokenizer have no such rules.
    """
    tokenizer = nlp.tokenizer
    if isinstance(tokenizer, Tokenizer):
        tokenizer.prefix_search = _extended(tokenizer.prefix_search, f"^(?:{_PREFIX})").search
        tokenizer.suffix_search = _extended(tokenizer.suffix_search, f"(?:{_SUFFIX})$").search
        tokenizer.infix_finditer = _extended(tokenizer.infix_finditer, _INFIX).finditer


def _extended(method: Any, pattern: str) -> re.Pattern[str]:
    """`method` is a bound method of a compiled pattern, as the tokenizer keeps its rules."""
    return re.compile(f"{pattern}|{method.__self__.pattern}" if method else pattern)
