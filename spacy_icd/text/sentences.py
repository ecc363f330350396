"""Sentences as the encoder reads them, found without annotating the Doc."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, pairwise
from typing import Any

import numpy as np
from spacy.attrs import IDX, LENGTH
from spacy.tokens import Doc, Span
from spacy.util import get_lang_class

from .cleaning import FOOTNOTE, clean

MAX_TOKENS = 2_000
# Sentences are scored this many tokens at a time, which bounds memory for any text.
CHUNK_TOKENS = 1_024
# A batch of long documents is cut to the tokens that as many sentences would have.
USUAL_TOKENS = 40
_CLOSERS = re.escape("\"'”’)）」』】]")
_END = re.compile(rf"(?:[。！？]+|[.!?]+(?=[{_CLOSERS}]*(?:\s|$)))[{_CLOSERS}]*\s*|\n[ \t\r]*\n\s*")
# A page break or double spacing in mid-sentence, and a closing mark that was wrapped.
_FALSE_BREAK = re.compile(r"(?<=[a-z,-]) *\n\s*\n *(?=[a-z])|(?<=[。！？])\n(?=[”’）」』】])")
_TRAILER = re.compile(rf"(?:(?<!\s)(?:{FOOTNOTE})|\s)+")
_LAST_WORD = re.compile(r"(?:\w+\.)+$")


def token_offsets(span: Span) -> tuple[np.ndarray, np.ndarray]:
    """Where each token starts and ends in the Doc's text."""
    # A Doc gives its array thirty times faster, token for token, than a Span does.
    source: Any = span.doc if len(span.doc) < 30 * len(span) else span
    first = 0 if source is span else span.start
    starts, lengths = source.to_array([IDX, LENGTH])[first : first + len(span)].T.astype(np.int64)
    return starts, starts + lengths


def split_sentences(passage: Doc | Span, normalise: bool = True) -> list[Span]:
    """Cover the passage with sentences of at most MAX_TOKENS tokens.

    Args:
        passage: The text to split.
        normalise: Look through markup, capitals and wrapped lines. Follows the encoder's setting.
    """
    span = passage[:]
    if not len(span):
        return []
    starts, ends = (offsets - span.start_char for offsets in token_offsets(span))
    places = _ends(span, starts, ends) if normalise else _literal_ends(span.text, starts)
    cuts = [0, *np.searchsorted(starts, list(places)).tolist(), len(span)]
    return [
        part for start, end in pairwise(cuts) if start < end for part in _bounded(span[start:end])
    ]


def _ends(span: Span, token_starts: np.ndarray, token_ends: np.ndarray) -> Iterator[int]:
    text, abbreviations = span.text, _abbreviations(span.doc.lang_)
    mapped = clean(text).sub(_FALSE_BREAK, lambda match: " " if match[0] != "\n" else "")
    for end in _END.finditer(mapped.text):
        if end.start() == 0 or end.end() == len(mapped.text):
            continue
        if end[0][0] == "." and end[0].count("\n") < 2:
            stop = mapped.starts[end.start()]
            token = np.searchsorted(token_ends, stop, side="right")
            # The full stop of "Inc." is inside its token. That of "INC." is not.
            if token_starts[token] < stop == token_ends[token] - 1:
                continue
            word = _LAST_WORD.search(mapped.text, max(0, end.start() - 12), end.start() + 1)
            if word and word[0] in abbreviations:
                continue
        # Markup after the first space opens the next sentence.
        last = min(end.start() + len(end[0].rstrip()), end.end() - 1)
        place = int(mapped.ends[last])
        yield rest.end() if (rest := _TRAILER.match(text, place)) else place


def _literal_ends(text: str, token_starts: np.ndarray) -> Iterator[int]:
    for end in _END.finditer(text):
        mark = np.searchsorted(token_starts, end.start())
        is_own_token = mark < len(token_starts) and token_starts[mark] == end.start()
        if is_own_token or end[0][0] != "." or "\n" in end[0]:
            yield end.end()


@cache
def _abbreviations(lang: str) -> frozenset[str]:
    """Those that the language's tokenizer knows, also in capitals and in Title Case."""
    exceptions = get_lang_class(lang or "xx").Defaults.tokenizer_exceptions
    known = [word for word in exceptions if word.endswith(".") and len(word) > 2]
    return frozenset(form for word in known for form in (word, word.upper(), word.title()))


def split_documents(docs: Iterable[Doc]) -> list[list[Span]]:
    return [split_sentences(doc) for doc in docs]


def by_sentence[Result](
    docs: Iterable[Doc], judge: Callable[[Sequence[Span]], Iterable[Result]], normalise: bool = True
) -> list[list[Result]]:
    """A result for each sentence of each Doc. `judge` gets all of them, shortest first."""
    by_doc = [split_sentences(doc, normalise) for doc in docs]
    sentences = [sentence for own in by_doc for sentence in own]
    order = sorted(range(len(sentences)), key=lambda i: len(sentences[i]))
    found = dict(zip(order, judge([sentences[i] for i in order]), strict=True))
    results = (found[i] for i in range(len(sentences)))
    return [list(islice(results, len(own))) for own in by_doc]


def sentences_of(doc: Doc) -> list[Span]:
    """The pipeline's own sentences if it finds any, or else ours."""
    return list(doc.sents) if doc.has_annotation("SENT_START") else split_sentences(doc)


def _bounded(sentence: Span) -> Iterator[Span]:
    while len(sentence) > MAX_TOKENS:
        places = range(MAX_TOKENS, MAX_TOKENS // 2, -1)
        pauses = (i for i in places if sentence[i - 1].is_punct or sentence[i - 1].is_space)
        cut = next(pauses, MAX_TOKENS)
        yield sentence[:cut]
        sentence = sentence[cut:]
    yield sentence
