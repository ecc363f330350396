"""Fit the recommender's model to a change of the store."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from spacy.tokens import Span

from ..components.concealing import Concealer
from ..components.reader import Reader
from ..data.changes import Change
from ..data.examples import Example
from ..data.types import Renaming, name_words
from ..storage.checksums import digest
from . import rivals
from .adapter.corrections import updated_corrections
from .adapter.lessons import Passages
from .adapter.model import Adapter
from .candidates import Candidates
from .concealing import concealed, concealed_adapter, tokens_of, trained_on
from .definitions.prior import definition_rows
from .exemplars.detectors import Detectors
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
    detectors, passages = fitting(model.detectors), Passages(reader, rescorer, find_candidates)
    renamed = model.with_heads_renamed(change.renaming)
    heads, adapter = renamed.heads, _standing(model, change, detectors)
    if change.forgotten:
        gone = [old for old in trained_on(change.before) if old.text not in change.after.examples]
        conceal = Concealer(reader.encoder)
        heads = heads and concealed(heads, *tokens_of(gone, reader), conceal)
        adapter = adapter and concealed_adapter(adapter, gone, passages, conceal)
    vetoes = _vetoes(model.vetoes, renamed.head_types(HeadUse.SCORE), fitting)
    if adapter:
        vetoes |= updated_corrections(model.vetoes, adapter, change, passages)
    return replace(
        renamed,
        detectors=detectors,
        adapter=adapter,
        heads=heads,
        rescorer=rescorer and fit_profiles(rescorer, change, is_used, reader, find_candidates),
        choices=rivals.choices_in(filter(is_used, change.after)),
        inherited_choices=rivals.renamed(model.inherited_choices, change.renaming),
        vetoes=vetoes,
    )


def _standing(model: TriggerModel, change: Change, detectors: Detectors) -> Adapter | None:
    """The adapter under the new names, without the types that have no trigger left."""
    adapter = model.adapter and model.adapter.renamed(change.renaming, model.labels)
    if not adapter:
        return None
    learned = {label for label, own in detectors.by_type.items() if own.held_out.n_triggers}
    return adapter.renamed(Renaming(dict.fromkeys(set(adapter.labels) - learned)), ())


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
