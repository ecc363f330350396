"""The English lexicon: a sentence embedder's word vectors, drawn towards their WordNet senses."""

import re
from dataclasses import replace

import numpy as np
from lemminflect import getAllInflections, getAllInflectionsOOV
from wordfreq import word_frequency

from spacy_icd.triggers.definitions.lexicon import Form, Lexicon, unit

from .common import Entry, assemble, embed, matrix, reduced
from .wordnet import WordNet

EMBEDDERS = ["sentence-transformers/all-mpnet-base-v2", "sentence-transformers/all-MiniLM-L12-v2"]
LEMMA = re.compile("[a-z]{2,}( (up|out|off|down|over|in|on|away|back|through|into))?")
MIN_FREQUENCY = 3e-7
VERB_TAGS = {"VB": Form.VERB, "VBZ": Form.THIRD_PERSON, "VBD": Form.PAST}
VERB_TAGS |= {"VBN": Form.PARTICIPLE, "VBG": Form.GERUND}
# About this share of a verb's uses are in the past tense, and of its uses with a given particle.
PAST_SHARE, PARTICLE_SHARE = 0.3, 0.03
# What a sense takes from its neighbours, and a lemma from its senses, beside 1 for itself.
HYPERNYMS, DERIVATIONS, ANTONYMS, SENSES = 0.5, 0.8, -0.15, 3


def build(wordnet: WordNet) -> Lexicon:
    lemmas: list[str] = []
    entries: list[Entry] = []
    senses = []
    for lemma in filter(LEMMA.fullmatch, wordnet.entries):
        own, shares = _entries(wordnet, lemma, len(lemmas))
        if sum(entry.frequency for entry in own) > MIN_FREQUENCY:
            lemmas.append(lemma)
            entries += own
            senses.append(shares)
    shares = matrix(senses, len(wordnet.synsets))
    words = reduced(np.hstack([embed(lemmas, name) for name in EMBEDDERS]))
    draft = assemble(entries, np.zeros((0, 3)), words)

    def neighbours(links: list[set[int]], vectors: np.ndarray) -> np.ndarray:
        return unit(matrix([[(row, 1) for row in rows] for rows in links], len(links)) @ vectors)

    glosses = [draft.embed(synset["definition"][0]) for synset in wordnet.synsets.values()]
    own = unit(unit(shares.T @ words) + unit(np.float32([w @ vectors for vectors, w in glosses])))
    own = unit(own + ANTONYMS * neighbours(wordnet.linked("antonym"), own))
    synsets = unit(
        own
        + HYPERNYMS * neighbours(wordnet.hypernyms(), own)
        + DERIVATIONS * neighbours(wordnet.linked("derivation"), own)
    )
    words = unit(words + SENSES * unit(shares @ synsets))

    # A lemma with one sense already has that sense's vector.
    cells = shares.tocoo()
    kept = (
        (np.array(wordnet.eventness)[cells.col] > 0.5) & (cells.data >= 0.01) & (cells.data < 0.9)
    )
    used, rows = np.unique(cells.col[kept], return_inverse=True)
    table = np.stack([cells.row[kept], len(words) + rows, np.rint(100 * cells.data[kept])], 1)
    vectors = unit(np.vstack([words, synsets[used]]) - words.mean(0))
    return replace(draft, senses=table.astype(int), vectors=vectors)


def _entries(wordnet: WordNet, lemma: str, row: int) -> tuple[list[Entry], list[tuple[int, float]]]:
    """The lemma's forms, and the likely shares of its senses.

    Frequencies are known only by spelling. How often the past tense occurs shows how many of
    the uses of "ship" or "attack" are verbs.
    """
    head, _, particle = lemma.partition(" ")
    verb_senses, noun_senses = wordnet.senses(lemma, "v"), wordnet.senses(lemma, "n")
    other_senses = [] if particle else wordnet.senses(lemma, "nas")
    verbs = _inflections(head, "VERB") if verb_senses else {}
    nouns = _inflections(head, "NOUN") if noun_senses and not particle else {}
    if verbs.get("VBN") == verbs.get("VBD"):
        verbs.pop("VBN", None)

    verb_share = float(bool(verbs))
    if verbs and other_senses:
        past = verbs.get("VBD", head)
        total = sum(map(_frequency, {head, *verbs.values(), *nouns.values()}))
        share = _frequency(past) / total / PAST_SHARE if past != head else 0.5
        verb_share = float(np.clip(share, 0.02, 0.9))

    entries = []
    for tag, form in VERB_TAGS.items():
        if word := verbs.get(tag):
            share = verb_share if form in (Form.VERB, Form.THIRD_PERSON) or word == head else 1
            frequency = _frequency(word) * share * (PARTICLE_SHARE if particle else 1)
            entries.append(Entry(f"{word} {particle}".strip(), form, frequency, 1, row))
    if other_senses:
        eventness = sum(wordnet.eventness[synset] * share for synset, share in other_senses)
        forms = {nouns.get("NNS", head): Form.PLURAL, head: Form.NOUN if nouns else Form.OTHER}
        # "Fired" and "killing" are listed on their own too, but are mostly their verbs' forms.
        scale = (1 - verb_share) * (0.3 if head.endswith(("ed", "ing")) else 1)
        for word, form in forms.items():
            entries.append(Entry(word, form, _frequency(word) * scale, eventness, row))
    senses = [(synset, share * verb_share) for synset, share in verb_senses]
    senses += [(synset, share * (1 - verb_share)) for synset, share in other_senses]
    return entries, senses


def _inflections(word: str, part: str) -> dict[str, str]:
    found = getAllInflections(word, part) or getAllInflectionsOOV(word, part)
    return {tag: spellings[0] for tag, spellings in found.items()}


def _frequency(word: str) -> float:
    return word_frequency(word, "en", minimum=1e-9)
