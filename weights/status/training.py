"""From labelled sentences to the weights of one language."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import torch
from spacy.language import Language
from spacy.util import minibatch
from torch import Tensor
from torch.nn.functional import cross_entropy

from spacy_icd.data.records import STATUSES
from spacy_icd.status.network import Mention, StatusNetwork, alike
from spacy_icd.status.weights import word_states
from spacy_icd.status.words import Lexicon, Sentence, spelling, split_words

from .grammar import FORMS, inflect, read_cues

BATCH_SIZE = 32
# A word that occurs less often is known only by its classes.
MIN_COUNT = 12
# The share of words that lose one feature, and with the encoder's states, all features. The second
# teaches the network to see in the states a cue that the lexicon lacks.
FEATURE_DROPOUT, WORD_DROPOUT = 0.08, 0.1


class Case(NamedTuple):
    mention: Mention
    status: int

    def without_states(self) -> Case:
        return Case(self.mention._replace(states=None), self.status)


def make_lexicon(nlp: Language, sentences: Iterable[Sentence]) -> Lexicon:
    """It names only cues and stop words, so no status is learned for a name or an event."""
    cues: defaultdict[str, list[str]] = defaultdict(list)
    named = {spelling([word]) for word in nlp.Defaults.stop_words}
    for name, phrases in read_cues(nlp.lang).items():
        for phrase in phrases:
            # "Not" or an adverb may stand between "be" and the rest.
            for text in sorted({inflect(phrase.removeprefix("be* "), form) for form in FORMS}):
                words = [text[word.start : word.end] for word in split_words(text, nlp.lang)]
                named.update(spelling([word]) for word in words)
                cues[spelling(words)] += [name] * (name not in cues[spelling(words)])

    def is_kept(feature: str) -> bool:
        kind, _, value = feature.partition("=")
        return kind not in ("word", "first", "last") or value in named or not value[0].isalnum()

    described = (Lexicon(cues, ()).describe(own.texts, own.tags) for own in sentences)
    counts = Counter(feature for words in described for word in words for feature in word)
    common = (feature for feature, count in counts.items() if count >= MIN_COUNT)
    return Lexicon(dict(cues), sorted(filter(is_kept, common)))


def read_sentences(nlp: Language, records: Iterable[dict]) -> list[Sentence]:
    normaliser = nlp.get_pipe("icd_encoder").normaliser
    return [Sentence.read(nlp.make_doc(record["text"])[:], normaliser) for record in records]


@torch.no_grad()
def encode(
    nlp: Language, sentences: Sequence[Sentence], layer: int, moments: Tensor
) -> Iterator[Tensor]:
    for batch in minibatch(sentences, 512):
        for states in word_states(nlp.get_pipe("icd_encoder"), batch, layer, moments):
            yield states.half()


def make_cases(
    lexicon: Lexicon,
    records: Iterable[dict],
    sentences: Iterable[Sentence],
    states: Iterable[Tensor | None],
) -> list[Case]:
    cases = []
    for record, sentence, own in zip(records, sentences, states, strict=False):
        features = lexicon.number(lexicon.describe(sentence.texts, sentence.tags))
        for event in record["events"]:
            if trigger := sentence.words_at(event["start"], event["end"]):
                mention = Mention.cut(features, own, trigger)
                cases.append(Case(mention, STATUSES.index(event["status"])))
    return cases


def train(network: StatusNetwork, epochs: Iterable[Sequence[Case]], rate: float) -> None:
    batches = [batch for cases in epochs for batch in _batches(cases)]
    optimizer = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, len(batches), pct_start=0.1)
    network.train()
    for batch in batches:
        logits, _ = network(_thinned([case.mention for case in batch]))
        statuses = torch.tensor([case.status for case in batch])
        loss = cross_entropy(logits, statuses, reduction="sum", label_smoothing=0.03) / BATCH_SIZE
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    network.eval()


def _batches(cases: Sequence[Case]) -> list[list[Case]]:
    shuffled = random.sample(cases, len(cases))
    groups = ([shuffled[row] for row in rows] for rows in alike([own.mention for own in shuffled]))
    batches = [batch for group in groups for batch in minibatch(group, BATCH_SIZE)]
    return random.sample(batches, len(batches))


def _thinned(mentions: Sequence[Mention]) -> list[Mention]:
    features = torch.stack([mention.features for mention in mentions])
    # The first feature is the word itself, if it has one of its own.
    features[..., 0] *= torch.rand(features.shape[:2]) > FEATURE_DROPOUT
    if mentions[0].states is not None:
        features *= torch.rand(*features.shape[:2], 1) > WORD_DROPOUT
    return [own._replace(features=rows) for own, rows in zip(mentions, features, strict=True)]
