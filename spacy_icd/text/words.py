"""Word sources: a passage's words and their parts of speech, whatever the Doc's tokens are."""

from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

import spacy
from cachetools import LRUCache
from spacy.attrs import IS_STOP
from spacy.language import Language
from spacy.tokens import Doc, Span

from .normalising import Units


class Word(NamedTuple):
    """Offsets count from the passage's start. The tag is empty where there is no tagger."""

    start: int
    end: int
    tag: str


WordSource = Callable[[Span], list[Word]]


def token_words(passage: Span) -> list[Word]:
    shift = passage.start_char
    return [Word(t.idx - shift, t.idx + len(t) - shift, t.pos_ or t.tag_) for t in passage]


def jieba_words(passage: Span) -> list[Word]:
    return jieba_tagged(passage.text)


def jieba_tagged(text: str) -> list[Word]:
    import rjieba  # Loads its dictionary, which only Chinese needs.

    tagged = rjieba.tag(text)
    ends = accumulate(len(word) for word, _ in tagged)
    return [Word(end - len(word), end, tag) for (word, tag), end in zip(tagged, ends, strict=True)]


def default_words(passage: Span) -> list[Word]:
    return jieba_words(passage) if passage.doc.lang_ == "zh" else token_words(passage)


def normalised_words(passage: Span, units: Units, source: WordSource) -> list[Word]:
    """The words of the passage's normalised text, with offsets into that text."""
    text = units.mapped.text
    if text == passage.text:
        return source(passage)
    spaces = [text[end : end + 1] == " " for end in units.ends.tolist()]
    doc = Doc(passage.doc.vocab, units.texts, spaces)
    if passage.doc.has_annotation("TAG") or passage.doc.has_annotation("POS"):
        for token, first in zip(doc, units.first_tokens.tolist(), strict=True):
            token.pos, token.tag = passage[first].pos, passage[first].tag
    return source(doc[:]) if len(doc) else []


def stop_word_test(doc: Doc) -> Callable[[str], bool]:
    """Unlike looking a word up in the vocabulary, it adds nothing to the string store."""
    return doc.vocab.lex_attr_getters[IS_STOP]  # type: ignore[attr-defined]


class PkusegWords:
    """Words and tags from a spaCy pipeline that segments with pkuseg, such as zh_core_web_sm."""

    def __init__(self, pipeline: str) -> None:
        self._nlp = _load_pkuseg(pipeline)
        # Training asks for the same texts in every epoch.
        self._seen: LRUCache[str, list[Word]] = LRUCache(20_000)

    def __call__(self, passage: Span) -> list[Word]:
        text = passage.text
        if text not in self._seen:
            self._seen[text] = token_words(self._nlp(text)[:])
        return self._seen[text]


def _load_pkuseg(pipeline: str) -> Language:
    try:
        nlp = spacy.load(pipeline, exclude=["parser", "ner", "senter"])
    except OSError as error:
        raise ValueError(
            f"can't load {pipeline!r} for its pkuseg model. Install it, for example with "
            "`python -m spacy download zh_core_web_sm`, or choose another word source."
        ) from error
    if getattr(nlp.tokenizer, "segmenter", None) != "pkuseg":
        raise ValueError(f"{pipeline!r} doesn't segment with pkuseg. Name a pipeline that does.")
    return nlp
