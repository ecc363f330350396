"""Fit the recommender's model to a change of the store."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from spacy.tokens import Span

from ..components.concealing import Concealer
from ..components.reader import Reader
from ..data.changes import Change
from ..data.examples import Example
from ..data.types import name_words
from ..storage.checksums import digest
from . import rivals
from .candidates import Candidates
from .concealing import concealed, tokens_of, trained_on
from .definitions.prior import definition_rows
from .exemplars.fitting import Fitting
from .exemplars.labelling import LabelledSpans, label_spans
from .exemplars.rows import Role, concatenate, make_name, select
from .model import HeadUse, TriggerModel
from .rescoring.fitting import fit_profiles
from .rescoring.rescorer import Rescorer
from .rescoring.weights import find_weights


def fit_model(
    model: TriggerModel,
    change: Change,
    reader: Reader,
    find_candidates: Callable[[Span], Candidates],
    uses_rounds: bool,
) -> TriggerModel:
    """`uses_rounds` says whether the detectors learn from the examples that rounds brought."""

    rescorer = model.rescorer
    # A pipeline that was fitted without the shipped weights keeps its results.
    if not (rescorer or model.detectors.labels) and (weights := find_weights(reader.encoder)):
        rescorer = Rescorer(weights)
    if rescorer:
        reader.encoder.network.sense_layer = int(rescorer.weights.layer)

    def is_used(example: Example) -> bool:
        is_informative = example.checked or example.triggers or example.rejected
        return bool(is_informative) and (uses_rounds or not example.is_from_rounds)

    def spans_of(examples: Sequence[Example]) -> list[LabelledSpans]:
        return reader.derive(
            find_candidates,
            examples,
            lambda example, doc, states: label_spans(example, find_candidates(doc[:]), states),
        )

    def seeds_of(labels: Sequence[str]) -> list[np.ndarray]:
        words = list(map(name_words, labels))
        vectors = reader.encoder.encode_names(words) if words else ()
        return list(map(make_name, words, vectors, strict=True))

    def define(label: str) -> np.ndarray:
        return definition_rows(label, change.after.definitions[label], reader)

    fitting = Fitting(change, is_used, spans_of, seeds_of, define)
    renamed = model.with_heads_renamed(change.renaming)
    if renamed.heads and change.forgotten:
        gone = [old for old in trained_on(change.before) if old.text not in change.after.examples]
        heads = concealed(renamed.heads, *tokens_of(gone, reader), Concealer(reader.encoder))
        renamed = replace(renamed, heads=heads)
    return replace(
        renamed,
        detectors=fitting(model.detectors),
        rescorer=rescorer and fit_profiles(rescorer, change, is_used, reader, find_candidates),
        choices=rivals.choices_in(filter(is_used, change.after)),
        inherited_choices=rivals.renamed(model.inherited_choices, change.renaming),
        vetoes=_vetoes(model.vetoes, renamed.head_types(HeadUse.SCORE), fitting),
    )


def _vetoes(
    old: Mapping[str, np.ndarray], labels: Sequence[str], fitting: Fitting
) -> dict[str, np.ndarray]:
    change = fitting.change
    groups, forgotten = change.renaming.groups(old), list(map(digest, change.forgotten))
    vetoes = {}
    for label in labels:
        earlier = (old[name] for name in groups.get(label, ()))
        parts = [
            select(rows, (rows["inherited"] != 0) & ~np.isin(rows["text"], forgotten))
            for rows in earlier
        ]
        for spans in fitting.concerning(change.after, [label]):
            rows = spans.evidence(label)
            parts.append(
                select(rows, np.isin(rows["role"], [Role.NEAR, Role.OTHER_TYPE, Role.REJECTED]))
            )
        if parts:
            vetoes[label] = concatenate(parts)
    return vetoes
