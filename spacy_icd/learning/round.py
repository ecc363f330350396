"""One round of `spacy train`: its state, and the callbacks that start, replay and finish it."""

import copy
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.training import Example
from spacy.util import logger, resolve_dot_names

from ..documents import from_doc
from ..labels import check_types, infer_checked, require_labels, with_checked
from ..pipelines import find_pipe
from ..records import Record, trigger_types
from ..registry import ENCODER, RECOMMENDER
from ..triggers.component import TriggerRecommender
from ..triggers.model import Say, TriggerModel
from . import memory
from .corpus import ORIGIN, audit, make_example
from .exemplars import with_records


@dataclass(frozen=True)
class Round:
    recommender: TriggerRecommender
    # The model and memory that the round began with.
    before: TriggerModel
    remembered: list[Record]
    replayed: list[Example]
    records: list[Record]
    sentences: list[Record]
    dropout: float


_ROUNDS: WeakKeyDictionary[Language, Round] = WeakKeyDictionary()


def current_round(nlp: Language) -> Round:
    """The round that the pipeline is in; the first callback to ask starts it."""
    if nlp not in _ROUNDS:
        start_round(nlp)
    return _ROUNDS[nlp]


def start_round(nlp: Language, cache: str | None = None) -> Language:
    """Check the data, add its types to the heads, and fit its exemplars."""
    recommender: TriggerRecommender = find_pipe(nlp, RECOMMENDER)
    encoder = recommender.encoder
    if find_pipe(nlp, ENCODER) is not encoder:
        raise ValueError(f"source {ENCODER} from the same pipeline as {recommender.name}.")
    if cache:
        encoder.cache.file = Path(cache)
    if nlp in _ROUNDS:
        return nlp

    config = nlp.config.interpolate()
    (corpus,) = resolve_dot_names(config, [config["training"]["train_corpus"]])
    examples = list(corpus(nlp))
    given = [
        from_doc(example.reference, example.reference.user_data.get(ORIGIN, f"example {number}"))
        for number, example in enumerate(examples, 1)
    ]
    before = replace(recommender.model, heads=copy.deepcopy(recommender.model.heads))
    known = before.labels
    check_round(given, known, "the training corpus")
    for note in audit(given, (recommender.candidates(one.predicted[:]) for one in examples)):
        logger.warning(note)

    assumed = infer_checked(given, known)
    records = with_checked(given, assumed)
    sentences = memory.sentence_records(nlp, records)
    remembered = memory.corrected(recommender.memory, records, sentences)
    if encoder.trainable_layers and (encoder.train_every_round or not known):
        _check_refittable(before, [*remembered, *records])
        encoder.network.unfreeze(encoder.trainable_layers)
    elif recommender.settings.exemplars_in_rounds:
        recommender.model = with_records(nlp, recommender, given, assumed)

    replayed = [make_example(nlp, record) for record in remembered]
    idle = {label: say if say == Say.LEAD else Say.NONE for label, say in before.says.items()}
    recommender.model = replace(recommender.model, says=idle)
    docs = [example.predicted for example in (*replayed, *examples)]
    recommender.prepare_heads([*remembered, *records], docs)
    recommender.assumed_checked = assumed
    recommender.new_labels = [label for label in trigger_types(records) if label not in known]
    dropout = config["training"]["dropout"]
    dropout = dropout if isinstance(dropout, float) else 0.0
    _ROUNDS[nlp] = Round(recommender, before, remembered, replayed, records, sentences, dropout)
    return nlp


def check_round(records: Sequence[Record], known: Sequence[str], source: object) -> None:
    require_labels(records, source)
    check_types(records, known)
    if not known and not trigger_types(records):
        raise ValueError(f"{source}: no record has a trigger. Mark some for the first types.")


def replay(nlp: Language, progress: Mapping[str, Any], batch_size: int) -> None:
    """The gradients of some remembered sentences join those of the coming step."""
    state = current_round(nlp)
    batch = random.sample(state.replayed, min(batch_size, len(state.replayed)))
    state.recommender.update(batch, drop=state.dropout)


def finish_round(nlp: Language, remember: Sequence[memory.Strategy]) -> Language:
    """Make the pipeline whole for saving. Training may go on, and call this again."""
    state = current_round(nlp)
    recommender = state.recommender
    if recommender.encoder.network.is_training and (
        recommender.settings.exemplars_in_rounds or state.before.exemplars.labels
    ):
        recommender.model = recommender.model.without_exemplars()
        model = with_records(nlp, recommender, [*state.remembered, *state.records], [])
        if recommender.settings.exemplars_in_rounds:
            advisers = dict.fromkeys(model.says.keys() & model.exemplars.labels, Say.ADVISE)
            model = replace(model, says={**model.says, **advisers})
        recommender.model = model
    types = trigger_types(state.sentences)
    rivals = [record for record in state.remembered if record.types.intersection(types)]
    kept = memory.released(state.remembered, types)
    offered = [*rivals, *state.sentences]
    recommender.memory = memory.top_up(nlp, recommender, recommender.model, kept, offered, remember)
    return nlp


def _check_refittable(model: TriggerModel, records: Sequence[Record]) -> None:
    if lost := set(model.exemplars.labels) - set(trigger_types(records)):
        raise ValueError(
            f"training the encoder would lose {', '.join(sorted(lost))}, of which the pipeline "
            "remembers no sentence. Add examples of them, or set train_every_round = false."
        )
