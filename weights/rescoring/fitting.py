"""Fit each part of the weights. The three small models are shared by both languages."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from spacy_icd.data.records import Record
from spacy_icd.text.sentences import split_sentences
from spacy_icd.triggers.candidates import Shape
from spacy_icd.triggers.constants import THRESHOLD_STRENGTH
from spacy_icd.triggers.rescoring.boundaries import Options, choose, edge_vectors, find_options
from spacy_icd.triggers.rescoring.rescorer import weigh
from spacy_icd.triggers.rescoring.weights import Weights

from .episodes import Finding, Trainer

# Set on dev seeds of all five benchmark corpora, and on the probes' `tune` part.
SENSE_LAYERS, N_TOPICS = {"en": 8, "zh": 10}, 64
BOUNDARY_PENALTY, EDGE_PENALTY, TRIGGERNESS_PENALTY = 1e-3, 2e-3, 1e-5
EVENT_PENALTY, SENSE_PENALTY = 0.3, 2e-4
# F1 is highest where about a third of the weakest accepted events are right. So a missed event
# counts as this many false ones, which puts that point at a score of 0.5.
MISS_COST = 2.1
# Against 1 for each source's true mentions. It is low since other senses are rare, and since a
# user's examples are often plainer than the text that follows.
OTHER_SENSE_WEIGHT = 0.25


class Source(NamedTuple):
    lang: str
    # Written sentences have other senses, but not the share of events that real text has.
    is_written: bool
    episodes: list[list[Finding]]

    @property
    def findings(self) -> list[Finding]:
        return [finding for episode in self.episodes for finding in episode]


def unsupervised(trainer: Trainer, ordinary: Sequence[str]) -> Weights:
    """What ordinary text shows. The parts that need labels are left empty."""
    encoder, layer = trainer.encoder, SENSE_LAYERS[trainer.lang]
    encoder.network.sense_layer = layer
    sentences = [own for text in ordinary for own in split_sentences(trainer.nlp.make_doc(text))]
    states = encoder.network.sense_states(encoder.cut(sentences).ids)
    pieces = torch.cat([window[1:-1] for window in states]).float()
    moments = torch.stack([pieces.mean(0), pieces.std(0)])
    senses = encoder.encode_senses(sentences, layer, moments).split(list(map(len, sentences)))
    variances, axes = torch.linalg.eigh(torch.stack([own.mean(0) for own in senses]).T.cov())
    topics = (axes / (1 + variances / variances.mean()).sqrt())[:, -N_TOPICS:]
    means, empty = encoder.network.moments[:, 0], [torch.zeros(0)] * 6
    return Weights(means, torch.tensor(layer), moments, topics, *empty)


def supervised(weights: Mapping[str, Weights], sources: Sequence[Source]) -> dict[str, Weights]:
    options = [[(own, found) for own in s.findings if (found := _options(own))] for s in sources]
    boundary, edges = _fit_boundaries(sources, options)
    fitted = {}
    for lang, own in weights.items():
        same = [source for source in sources if source.lang == lang]
        likeness = torch.stack(
            [f.profile.own_likeness for s in same if s.is_written for f in s.findings]
        )
        fitted[lang] = own._replace(
            triggerness=_fit_triggerness(same),
            usual_likeness=likeness.quantile(torch.tensor([0.05, 0.9, 1]), dim=0),
            boundary=boundary,
            edges=edges[lang],
        )

    event, sense = [], []
    for source, pairs in zip(sources, options, strict=True):
        unseen = fitted[source.lang]
        if not source.is_written:
            # On the corpus that it was fitted to, triggerness would look better than it is.
            others = [own for own in sources if own.lang == source.lang and own is not source]
            unseen = unseen._replace(triggerness=_fit_triggerness(others))
        rows = [_peaks(*pair, unseen) for pair in pairs]
        for_event, for_sense, is_event, is_other, is_strong = map(
            torch.cat, zip(*rows, strict=True)
        )
        sense.append(_group(for_sense[is_event & is_strong], True, 1))
        if source.is_written:
            sense.append(_group(for_sense[is_other & is_strong], False, OTHER_SENSE_WEIGHT))
        else:
            costs = torch.where(is_event, MISS_COST, 1) / is_event.sum()
            event.append((for_event, is_event, costs))
    # The detector's strength is trusted. Whatever else moves a score has to earn it.
    shared = {"event": _logistic(event, EVENT_PENALTY, 3), "sense": _logistic(sense, SENSE_PENALTY)}
    return {lang: own._replace(**shared) for lang, own in fitted.items()}


def _options(finding: Finding) -> Options | None:
    _, profile, chunk, strengths = finding
    return find_options(chunk.tokens, chunk.spans, strengths.float().numpy(), profile)


def _peaks(finding: Finding, options: Options, weights: Weights) -> tuple[Tensor, ...]:
    label, profile, chunk, strengths = finding
    rows = options.rows[choose(options, chunk.tokens, chunk.spans, profile, weights)[0]]
    peaks = strengths[options.peaks].float()
    evidence = weigh(chunk.tokens, chunk.spans.take(rows), peaks, profile, weights)

    def is_other_sense(record: Record) -> bool:
        return record.get("about") == label and not record.triggers

    is_other = torch.tensor([is_other_sense(chunk.records[n]) for n in chunk.owners[rows]])
    is_event = torch.from_numpy(chunk.marked(label)[1][rows])
    return evidence.event, evidence.sense, is_event, is_other, peaks >= THRESHOLD_STRENGTH


def _fit_boundaries(
    sources: Sequence[Source],
    options: Sequence[Sequence[tuple[Finding, Options]]],
) -> tuple[Tensor, dict[str, Tensor]]:
    """A softmax over the spans around each peak. Only the written sentences train the edges."""
    parts = []
    for source, pairs in zip(sources, options, strict=True):
        features, vectors, owners, is_right, n_peaks = [], [], [], [], 0
        for (label, profile, chunk, _), own in pairs:
            right = chunk.marked(label)[0][own.rows]
            if (keep := np.isin(own.owners, own.owners[right])).any():
                features.append(own.features[keep])
                owners.append(n_peaks + own.owners[keep])
                is_right.append(right[keep])
                n_peaks += len(own.peaks)
                if source.is_written:
                    spans = chunk.spans.take(own.rows[keep])
                    vectors.append(profile.phrase_share * edge_vectors(chunk.tokens, spans))
        numbers = torch.from_numpy(np.unique(np.concatenate(owners), return_inverse=True)[1])
        stacked = torch.cat(vectors) if vectors else None
        parts.append((source.lang, torch.cat(features), stacked, numbers, np.concatenate(is_right)))

    boundary = torch.zeros(parts[0][1].shape[1])
    edges = {lang: torch.zeros(own.shape[1]) for lang, _, own, *_ in parts if own is not None}

    def loss() -> Tensor:
        total = BOUNDARY_PENALTY * boundary.square().sum()
        for lang, features, vectors, owners, is_right in parts:
            logits = features @ boundary
            if vectors is not None:
                logits = logits + vectors @ edges[lang]
                total = total + EDGE_PENALTY * edges[lang].square().sum()
            odds, empty = logits.double().exp(), torch.zeros(owners[-1] + 1).double()
            shares = empty.index_add(0, owners, odds * torch.from_numpy(is_right))
            total = total - (shares / empty.index_add(0, owners, odds)).log().mean()
        return total

    _minimise(loss, [boundary, *edges.values()])
    return boundary, edges


def _fit_triggerness(sources: Sequence[Source]) -> Tensor:
    """Triggers of any type against the other words."""
    groups = []
    for source in sources:
        vectors, labels = [], []
        for chunk in {id(finding.chunk): finding.chunk for finding in source.findings}.values():
            is_trigger, is_near = chunk.marked()
            rows = np.flatnonzero(is_trigger | (chunk.spans.shapes == Shape.WORD) & ~is_near)
            vectors.append(chunk.spans.take(rows).pooling(chunk.tokens.words).vectors)
            labels.append(torch.from_numpy(is_trigger[rows]))
        inputs, is_trigger = pad(torch.cat(vectors), (1, 0), value=1), torch.cat(labels)
        groups += [_group(inputs[is_trigger], True, 0.2), _group(inputs[~is_trigger], False, 0.8)]
    return _logistic(groups, TRIGGERNESS_PENALTY, is_scaled=False)[1:]


def _group(inputs: Tensor, label: bool, weight: float) -> tuple[Tensor, Tensor, Tensor]:
    return inputs, torch.full([len(inputs)], label), torch.full([len(inputs)], weight / len(inputs))


def _logistic(
    groups: Sequence[tuple[Tensor, Tensor, Tensor]],
    penalty: float,
    n_free: int = 1,
    is_scaled: bool = True,
) -> Tensor:
    """Groups have inputs, labels and costs. The first input is 1, and `n_free` have no penalty."""
    inputs, labels, costs = map(torch.cat, zip(*groups, strict=True))
    scales = inputs.std(0) if is_scaled else torch.ones(inputs.shape[1])
    scales[0] = 1
    inputs, coefficients = inputs / scales, torch.zeros(len(scales))

    def loss() -> Tensor:
        logits = inputs @ coefficients
        fit = binary_cross_entropy_with_logits(logits, labels.float(), costs, reduction="sum")
        return fit / len(groups) + penalty * coefficients[n_free:].square().sum()

    _minimise(loss, [coefficients])
    return coefficients / scales


def _minimise(loss: Callable[[], Tensor], parameters: Sequence[Tensor]) -> None:
    optimizer = torch.optim.LBFGS(parameters, max_iter=80, line_search_fn="strong_wolfe")

    def step() -> Tensor:
        optimizer.zero_grad()
        (value := loss()).backward()
        return value

    for parameter in parameters:
        parameter.requires_grad_(True)
    optimizer.step(step)
    for parameter in parameters:
        parameter.requires_grad_(False)
