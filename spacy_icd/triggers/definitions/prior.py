"""A definition as a kernel expansion, which a type's detector starts from.

Each likely word is encoded in a short phrase. Kernel ridge regression then weights those vectors,
and some ordinary words', so that a span's strength follows the word's lead.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...components.reader import Reader
from ...storage.checksums import digest
from ..candidates import Shape
from ..constants import THRESHOLD_STRENGTH
from ..exemplars import svm
from ..exemplars.expansions import PRIORS
from ..exemplars.rows import Role, make_rows, vectors_of
from .lexicon import LANGUAGES, Form
from .words import Word, choose_words

# A word's strength at lead 0, as a multiple of the threshold, since words in real sentences are
# less like the phrases' than those are like each other. Set on dev sentences.
GAINS = {"en": 1.45, "zh": 2.25}
# How fast strength rises with the lead, as a share of that at lead 0, and that share's range.
SLOPE, SHARES = 4, (-0.45, 1.85)
RIDGE = 0.2
# An English definition of up to this many characters goes before each phrase, to set the word's
# sense. That gained nothing in Chinese.
MAX_CONTEXT = 100
# A phrasal verb is fitted against each of its words alone, which takes this much more strength.
PHRASAL_GAIN = 1.4

_PHRASES = {
    "en": {
        Form.OTHER: "it was {} and",
        Form.VERB: "they agreed to {} the",
        Form.THIRD_PERSON: "it also {} the",
        Form.PAST: "last year they {} the",
        Form.PARTICIPLE: "it had been {} in the",
        Form.GERUND: "they were {} the",
        Form.NOUN: "after the {} of the",
        Form.PLURAL: "after several {} in the",
    },
    "zh": {Form.VERB: "对方已经{}了，", Form.NOUN: "此次{}发生后"},
}


class Target(NamedTuple):
    vector: Tensor
    # Of the strength at lead 0.
    share: float
    shape: Shape = Shape.WORD


def definition_rows(label: str, definition: str, reader: Reader) -> np.ndarray:
    """With their weights. There are none if the lexicons have nothing to go on."""
    lang = reader.encoder.lang
    likely, ordinary = choose_words(label, definition, lang) if lang in LANGUAGES else ([], [])
    if not likely:
        return make_rows(torch.zeros(0, reader.encoder.network.width))
    is_context = lang == "en" and 0 < len(definition) <= MAX_CONTEXT and definition.isascii()
    context = f"{definition.rstrip('.')}. " if is_context else ""
    triggers, neighbours = _targets(likely, context, reader)
    vectors, shares, shapes = zip(
        *triggers, *neighbours, *_targets(ordinary, "", reader)[0], strict=True
    )

    rows = make_rows(normalize(torch.stack(vectors), dim=1), Role.DEFINED)
    rows["span"] = rows["word"] = [digest(row["vector"].tobytes().hex()) for row in rows]
    # What the expansion has to add to the margin that a span of its shape starts with.
    strengths = THRESHOLD_STRENGTH * torch.tensor(shares) + PRIORS[0] - PRIORS[torch.tensor(shapes)]
    targets = GAINS[lang] * strengths - 1 - PRIORS[0]
    gram = svm.kernel(vectors_of(rows) @ vectors_of(rows).T) + RIDGE * torch.eye(len(rows))
    rows["inherited"] = torch.linalg.solve(gram, targets).numpy()
    return rows


@torch.no_grad()
def _targets(
    words: Sequence[Word], context: str, reader: Reader
) -> tuple[list[Target], list[Target]]:
    """For the words, and for the other words of their phrases, which are no triggers."""
    spans: list[Any] = []
    for word in words:
        before, after = _PHRASES[reader.encoder.lang][word.form].split("{}")
        doc, start = reader.make_doc(context + before + word.text + after), len(context + before)
        spans.append(doc.char_span(start, start + len(word.text), alignment_mode="expand"))
    encoded = reader.encoder.encode_sentences([span.doc[:] for span in spans])
    by_phrase = encoded.split([len(span.doc) for span in spans])

    own, others, chosen = [], {}, {word.text for word in words}
    for word, span, states in zip(words, spans, by_phrase, strict=True):
        share = float(np.clip(1 + SLOPE * word.lead, *SHARES))
        vector, (verb, _, particle) = states[span.start : span.end].sum(0), word.text.partition(" ")
        own.append(
            Target(vector, share * PHRASAL_GAIN, Shape.WORDS) if particle else Target(vector, share)
        )
        for token in span.doc:
            is_outside = not span.start <= token.i < span.end
            if is_outside and token.is_alpha and token.lower_ not in chosen:
                others[token.lower_] = Target(states[token.i], SHARES[0])
        if particle and word.lead > 0:
            others[word.text] = Target(states[span.end - 1], 0)
            if verb not in chosen:
                others[verb] = Target(states[span.start], 0)
    return own, list(others.values())
