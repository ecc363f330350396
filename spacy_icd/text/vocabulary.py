"""Keep the examples' words out of a pipeline's vocabulary, which is saved and shipped."""

import copy
from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.vocab import create_vocab

from .tokenizing import faithful

# Copying a tokenizer compiles its special cases, which would be a quarter of a small lesson's time.
_COPIES: WeakKeyDictionary[Language, tuple[Any, Any]] = WeakKeyDictionary()
_MAX_SCRATCH_WORDS = 50_000
_SETTINGS = ("prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match")


def scratch_tokenizer(nlp: Language) -> Callable[[str], Doc]:
    """The pipeline's tokenizer, on a vocabulary of its own.

    A memory zone would also keep the words out, but it frees those of other threads too.
    """
    rules = _rules(nlp.tokenizer)
    copied_rules, tokenizer = _COPIES.get(nlp, (None, None))
    if rules is None or rules != copied_rules or len(tokenizer.vocab) > _MAX_SCRATCH_WORDS:
        vocab = create_vocab(nlp.lang, nlp.Defaults)
        tokenizer = copy.deepcopy(nlp.tokenizer, {id(nlp.vocab): vocab})
        if rules is not None:
            _COPIES[nlp] = rules, tokenizer
    return lambda text: faithful(tokenizer(text), text)


def _rules(tokenizer: Any) -> list[Any] | None:
    """All that spaCy's own tokenizer goes by. There is no telling whether another has changed."""
    if type(tokenizer) is not Tokenizer:
        return None
    return [dict(tokenizer.rules), *(getattr(tokenizer, name) for name in _SETTINGS)]


def needed_strings(nlp: Language) -> list[str]:
    """Those of a blank pipeline, the components' labels, and the words that have vectors."""
    blank = type(nlp)().vocab.strings
    labels = (label for own in nlp.pipe_labels.values() for label in own)
    keys = getattr(nlp.vocab.vectors, "key2row", ())
    return [*blank, *labels, *(nlp.vocab.strings[key] for key in keys if key in nlp.vocab.strings)]


def with_strings(nlp: Language, strings: Iterable[str]) -> Language:
    """For saving only: the same pipeline, with just these strings in its vocabulary."""
    clean, vectors = copy.copy(nlp), copy.copy(nlp.vocab.vectors)
    clean.vocab = create_vocab(nlp.lang, nlp.Defaults)
    # Vectors bring their strings into a vocabulary.
    vectors.strings = clean.vocab.strings
    clean.vocab.lookups, clean.vocab.vectors = nlp.vocab.lookups, vectors
    for string in strings:
        clean.vocab.strings.add(string)
    return clean
