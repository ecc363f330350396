"""Sentences as the encoder reads them, found without annotating the Doc."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from spacy.attrs import IDX, LENGTH
from spacy.tokens import Doc, Span

MAX_TOKENS = 2_000
# Sentences are scored this many tokens at a time, which bounds memory for any text.
CHUNK_TOKENS = 1_024
# A batch of long documents is cut to the tokens that as many sentences would have.
USUAL_TOKENS = 40
_CLOSERS = "\"'”’)）」』】]"
_END = re.compile(
    rf"(?:[。！？]+|[.!?]+(?=[{re.escape(_CLOSERS)}]*(?:\s|$)))[{re.escape(_CLOSERS)}]*\s*"
    r"|\n[ \t\r]*\n\s*"
)


def token_offsets(span: Span) -> tuple[np.ndarray, np.ndarray]:
    """Where each token starts and ends in the Doc's text."""
    # A Doc gives its array thirty times faster, token for token, than a Span does.
    source: Any = span.doc if len(span.doc) < 30 * len(span) else span
    first = 0 if source is span else span.start
    starts, lengths = source.to_array([IDX, LENGTH])[first : first + len(span)].T.astype(np.int64)
    return starts, starts + lengths


def split_sentences(passage: Doc | Span) -> list[Span]:
    """Cover the passage with sentences of at most MAX_TOKENS tokens."""
    span = passage[:]
    if not len(span):
        return []
    starts = token_offsets(span)[0] - span.start_char
    cuts = [0]
    for end in _END.finditer(span.text):
        mark, following = np.searchsorted(starts, end.span())
        # The full stop of "Inc." is inside its token, and ends nothing.
        is_own_token = mark < len(starts) and starts[mark] == end.start()
        if (is_own_token or end[0][0] != "." or "\n" in end[0]) and following < len(starts):
            cuts.append(int(following))
    ranges = zip(cuts, [*cuts[1:], len(span)], strict=True)
    return [part for start, end in ranges if start < end for part in _bounded(span[start:end])]


def split_documents(docs: Iterable[Doc]) -> list[list[Span]]:
    return [split_sentences(doc) for doc in docs]


def by_sentence[Result](
    docs: Iterable[Doc], judge: Callable[[Sequence[Span]], Iterable[Result]]
) -> list[list[Result]]:
    """A result for each sentence of each Doc. `judge` gets all of them, shortest first."""
    by_doc = split_documents(docs)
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
