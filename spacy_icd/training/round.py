"""One round of `spacy train`: the callbacks that start, distil, replay and finish it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast
from weakref import WeakKeyDictionary, proxy

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry, resolve_dot_names

from ..components.names import ENCODER
from ..data.docs import from_doc
from ..data.labels import check_types, infer_checked, require_labels
from ..data.records import Record, event_types, trigger_types
from ..pipelines import find_pipe, known_types, needs_triggers, our_components
from .corpus import ORIGIN
from .distillation import Weights
from .learners import Learner, learners_of
from .learners.base import Lessons, Plan
from .memory import Strategy

_ROUNDS: WeakKeyDictionary[Language, list[Learner]] = WeakKeyDictionary()


def start_round(nlp: Language, cache: str | None = None) -> Language:
    """Check the data, and let each component take it in."""
    # Through a proxy, so that the round doesn't keep its pipeline alive.
    learners, encoder = learners_of(cast(Language, proxy(nlp))), find_pipe(nlp, ENCODER)
    for learner in learners:
        if learner.component.encoder is not encoder:
            raise ValueError(
                f"source {ENCODER} from the same pipeline as {learner.component.name}."
            )
    if cache:
        encoder.cache.file = Path(cache)
    if nlp in _ROUNDS:
        return nlp

    plan = _plan(nlp)
    remembered: list[Record] = []
    for learner in learners:
        learner.component.assumed_checked = plan.lessons.assumed
        learner.start_round(plan, remembered)
        remembered = [*remembered, *learner.component.memory]
    _ROUNDS[nlp] = learners
    return nlp


def check_round(
    records: Sequence[Record], known: Sequence[str], source: object, needs_triggers: bool
) -> None:
    require_labels(records, source, needs_triggers)
    if not known and not (trigger_types if needs_triggers else event_types)(records):
        raise ValueError(
            f"{source}: no record has a trigger. Mark some for the first types."
            if needs_triggers
            else f"{source}: no record has a trigger or a type. Add examples of the first types."
        )
    check_types(records, known)


def distil(nlp: Language, weights: Weights) -> Language:
    for learner in _learners(nlp):
        learner.distil(weights)
    return nlp


def replay(nlp: Language, progress: Mapping[str, Any], batch_size: int) -> None:
    for learner in _learners(nlp):
        learner.replay(batch_size)


def finish_round(nlp: Language, remember: Sequence[Strategy]) -> Language:
    remembered: list[Record] = []
    for learner in _learners(nlp):
        learner.finish_round(remember, remembered)
        remembered = [*remembered, *learner.component.memory]
    return nlp


def count_batches(training: Mapping[str, Any], examples: Sequence[Any]) -> int:
    """In one epoch, for the interpolated `[training]` section."""
    return sum(1 for _ in registry.resolve({"batcher": training["batcher"]})["batcher"](examples))


def count_steps(training: Mapping[str, Any], batches: int) -> int | None:
    """In all, with so many batches an epoch. None if there is no limit."""
    limits = (training["max_steps"], training["max_epochs"] * batches)
    return min((limit for limit in limits if limit > 0), default=None)


def _learners(nlp: Language) -> list[Learner]:
    """The first callback to ask starts the round."""
    if nlp not in _ROUNDS:
        start_round(nlp)
    return _ROUNDS[nlp]


def _plan(nlp: Language) -> Plan:
    config = nlp.config.interpolate()
    training = config["training"]
    (corpus,) = resolve_dot_names(config, [training["train_corpus"]])
    examples: list[Example] = list(corpus(nlp))
    given = [
        from_doc(example.reference, example.reference.user_data.get(ORIGIN, f"example {number}"))
        for number, example in enumerate(examples, 1)
    ]
    known = known_types(nlp)
    check_round(given, known, "the training corpus", needs_triggers(our_components(nlp)))
    steps = count_steps(training, count_batches(training, examples))
    dropout = training["dropout"] if isinstance(training["dropout"], float) else 0.0
    return Plan(Lessons(given, infer_checked(given, known), {}), examples, dropout, steps)
