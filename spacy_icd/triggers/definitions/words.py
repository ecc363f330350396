"""The words that are likely to be a type's triggers, going by its name and definition.

The constants were set on model-written definitions, and on dev sentences of GENEVA, MAVEN and
DuEE. Results change little around them.
"""

import re
from typing import NamedTuple

import numpy as np

from .lexicon import HAN, LANGUAGES, MIN_PART, Form, Lexicon, lexicon_of, unit

N_LIKELY, N_ORDINARY = 56, 48
# What a definition weighs beside the name, and the broader class in "Life:Die".
DEFINITION_WEIGHT, CLASS_WEIGHT = 0.75, 0.2
# Long definitions stray into roles and examples, so one of this many words weighs half.
LONG_DEFINITION = 20
# How strongly a definition chooses among the senses of the name.
SENSE_SHARPNESS = 20
# Below this cosine to its definition, a name such as "Type 7" counts for less.
AGREEMENT = 0.5
# What a word's cosine gains for each unit of the logarithm of these, and for being the name.
SENSE_BONUS, EVENTNESS_BONUS, NAME_BONUS = 0.02, 0.1, 0.05
# Of two words with one score, the commoner is more worth encoding.
FREQUENCY_BONUS = 0.04
# A Chinese character is mostly met inside longer words.
CHARACTER_PENALTY = 0.1
# A word is as likely a trigger as not at this score plus a share of the best ten's mean, but the
# best word always leads by a margin. Chinese words lie closer together.
THRESHOLDS, BEST_SHARE, MIN_LEAD = {"en": 0.18, "zh": 0.41}, 0.5, 0.13
# The lead of a word in the name that the lexicon lacks, and what the other words lose if its
# meaning can only be guessed from its parts.
UNKNOWN_LEAD, GUESS_PENALTY = 0.25, 0.15

_CLASS = re.compile(f"[:.]|(?<=[{HAN}])-")
# "Cannot pay its debts" defines no payment.
_NEGATED = re.compile(
    r"(\b(cannot|not|never|no longer|without|(unable|fails?|failed|failure) to)|n['’]t) \w+"
    f"|(无力|无法|未能|不能|不再|没有)[{HAN}]{{1,2}}",
    re.IGNORECASE,
)
_CAMEL_CASE = re.compile("(?<=[a-z])(?=[A-Z])")


class Word(NamedTuple):
    text: str
    form: Form
    # Above 0 for a word that is more likely a trigger than not; about 0.3 for the name itself.
    lead: float


def choose_words(label: str, definition: str, lang: str) -> tuple[list[Word], list[Word]]:
    """The likeliest triggers in the language `lang`, and ordinary words to tell them from.

    The name and the definition may be in another language.
    """
    *classes, name = [*filter(str.strip, _CLASS.split(_CAMEL_CASE.sub(" ", label)))] or [""]
    definition = _NEGATED.sub(" ", definition)
    lexicon, meaning = lexicon_of(lang), _meaning(name, " ".join(classes), definition)
    leads = np.full(len(lexicon.words), -1.0)
    likely = [Word(word, Form.NOUN, UNKNOWN_LEAD) for word in _unknown_words(name, lexicon, lang)]

    def words(rows: np.ndarray) -> list[Word]:
        return [Word(lexicon.words[i], Form(lexicon.forms[i]), float(leads[i])) for i in rows]

    if meaning.any():
        leads = _leads(meaning, name, definition, lang)
        if likely and not definition:
            leads -= GUESS_PENALTY
        worth = leads + FREQUENCY_BONUS * np.log(lexicon.frequencies)
        likely += words(np.argsort(-worth, kind="stable")[:N_LIKELY])
    # Evenly spread from common words to rare ones, and mostly of those that name events.
    mass = np.cumsum(lexicon.frequencies**0.6 * (0.1 + lexicon.eventness), dtype=np.float64)
    return likely, words(mass.searchsorted(mass[-1] * np.arange(N_ORDINARY) / N_ORDINARY))


def _meaning(name: str, classes: str, definition: str) -> np.ndarray:
    """A unit vector, or zeros if no word is known."""
    vectors, weights = _embed(definition)
    trust = 1 / (1 + len(weights) / LONG_DEFINITION)
    early = 1 / (1 + np.arange(len(weights)) / LONG_DEFINITION)
    defined = unit((early * weights) @ vectors)
    # Participants say little about the trigger, and much about the sense.
    context = unit(weights ** (1 / 3) @ vectors)
    vectors, weights = _embed(name, SENSE_SHARPNESS * trust * context)
    named = unit(weights @ vectors)
    if defined.any():
        agreement = np.clip(max(named @ context, named @ defined) / AGREEMENT, 0, 1)
        named *= min(1, 3 * weights.max(initial=0)) * (1 - trust * (1 - agreement))
    vectors, weights = _embed(classes)
    broader = unit(weights @ vectors)
    return unit(named + DEFINITION_WEIGHT * trust * defined + CLASS_WEIGHT * broader)


def _embed(text: str, context: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Vectors and weights of words in any language, in the senses that fit `context`."""
    vectors, weights = [], []
    # Reading a lexicon takes time, so the Chinese one is left alone unless it is needed.
    for lexicon in map(lexicon_of, LANGUAGES if re.search(f"[{HAN}]", text) else ["en"]):
        rows = np.fromiter(lexicon.look_up(text), int)
        own = lexicon.vectors[lexicon.lemmas[rows]]
        if context is not None and context.any():
            for vector, lemma in zip(own, lexicon.lemmas[rows], strict=True):
                _, senses, shares = lexicon.senses[lexicon.senses[:, 0] == lemma].T
                odds = shares / 100 * np.exp((lexicon.vectors[senses] - vector) @ context)
                vector[:] = unit(vector + odds @ lexicon.vectors[senses])
        vectors.append(own)
        weights.append(lexicon.weights[rows] ** 1.5)
    return np.concatenate(vectors), np.concatenate(weights)


def _leads(meaning: np.ndarray, name: str, definition: str, lang: str) -> np.ndarray:
    """For each entry of the lexicon, how far its score is above the threshold."""
    lexicon = lexicon_of(lang)
    cosines = lexicon.vectors @ meaning.astype(np.float32)
    lemmas, senses, shares = lexicon.senses.T
    best_sense = cosines.copy()
    np.maximum.at(best_sense, lemmas, cosines[senses] + SENSE_BONUS * np.log(shares / 100))
    by_lemma = (cosines + best_sense) / 2
    # A word that the user wrote is meant in the sense that fits, however rare that is.
    named, defining = list(lexicon.look_up(name)), list(lexicon.look_up(definition))
    own = lexicon.lemmas[named + defining * (len(defining) < LONG_DEFINITION / 2)]
    by_lemma[own] = best_sense[own]
    # The more a word stands for the whole name, the surer it is to name an event.
    in_name, weights = np.zeros_like(cosines), lexicon.weights[named] ** 2
    in_name[lexicon.lemmas[named]] = weights / weights.sum()
    eventness = np.maximum(lexicon.eventness, in_name[lexicon.lemmas])
    scores = (by_lemma + NAME_BONUS * in_name)[lexicon.lemmas]
    scores += EVENTNESS_BONUS * np.log(0.1 + eventness)
    scores -= CHARACTER_PENALTY * (np.fromiter(map(len, lexicon.words), int) == 1)
    best = np.partition(scores, -10)[-10:].mean()
    return scores - min(THRESHOLDS[lang] + BEST_SHARE * best, scores.max() - MIN_LEAD)


def _unknown_words(name: str, lexicon: Lexicon, lang: str) -> list[str]:
    """A name that the lexicon lacks may be a trigger itself, unless it is two Chinese words."""
    pattern = f"(?<![{HAN}])[{HAN}]{{2,4}}(?![{HAN}])" if lang == "zh" else f"[a-z]{{{MIN_PART},}}"
    return [
        word
        for word in re.findall(pattern, name.lower())
        if word not in lexicon.entries
        and (word.isascii() or sum(len(lexicon.words[i]) > 1 for i in lexicon.look_up(word)) < 2)
    ]
