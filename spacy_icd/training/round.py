"""One round of `spacy train`: the callbacks that start, distil, replay and finish it."""

from collections.abc import Mapping, Sequence
from math import ceil
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import logger, registry, resolve_dot_names
from tqdm import tqdm

from ..components.base import Component, components_of, learn, refit
from ..components.names import ENCODER
from ..components.reader import Reader
from ..components.rounds import Distillation, Round
from ..data.docs import from_doc
from ..data.labels import infer_checked, require_labels, with_checked
from ..data.records import Record, event_types, trigger_types
from ..data.types import check_types
from ..data.versions import Source
from ..pipelines import find_pipe, known_types, needs_triggers, our_components
from ..text.vocabulary import needed_strings, with_strings
from .auditing import audit
from .corpus import ORIGIN, make_example


def start_round(nlp: Language, cache: str | None = None) -> Language:
    """Check the data, add it to the store, and make each component ready to train."""
    known, components, encoder = known_types(nlp), components_of(nlp), find_pipe(nlp, ENCODER)
    reader = Reader(nlp, encoder)
    if cache:
        encoder.cache.file = Path(cache)
        reader.examples.note_copy(Path(cache))
    if components[0].round:
        return nlp

    given, round = _read(nlp, known)
    for note in audit(nlp, given, reader):
        logger.warning(note)
    is_encoder_trained = encoder.trainable_layers and (encoder.train_every_round or not known)
    store = reader.examples.store
    if is_encoder_trained:
        at_hand = {*store.by_type, *event_types([*(old.record for old in store.excerpts), *given])}
        _check_refittable(components, at_hand)

    # The round's own texts are trained on anyway, with their newest labels.
    earlier = store.without(Record(text=record.text) for record in given)
    chosen: list[Record] = []
    is_wanted = any(component.replays_sentences for component in components)
    for component in components:
        own = component.choose_replay(earlier, chosen, reader) if is_wanted else []
        component.replayed = [make_example(nlp, record) for record in own]
        component.round, component.pending, chosen = round, [], own or chosen
    models = [component.model for component in components]
    _encode(nlp, given, reader)
    learn(nlp, store.with_records(given, known, Source.ROUND), reader)
    _schedule(nlp, round)
    if is_encoder_trained:
        encoder.network.unfreeze(encoder.trainable_layers)
    for component, before in zip(components, models, strict=True):
        component.start_round(round, before)
        component.new_labels = [name for name in event_types(given) if name not in known]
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


def distil(nlp: Language, distillation: Distillation) -> Language:
    for component in _training(nlp):
        component.distil(distillation)
    return nlp


def replay(nlp: Language, progress: Mapping[str, Any], batch_size: int) -> None:
    for component in _training(nlp):
        component.replay(batch_size)


def finish_round(nlp: Language, remember: Sequence[str]) -> Language:
    """Returns the pipeline to save, whose vocabulary has none of the data's words."""
    components = _training(nlp)
    if components[0].encoder.network.is_training:
        refit(nlp, keep_trained=True)
    for component in components:
        component.finish_round(remember)
    return with_strings(nlp, needed_strings(nlp))


def round_notes(nlp: Language) -> list[str]:
    """What the components have to say of the round that they were trained in."""
    round = components_of(nlp)[0].round
    return list(round.notes.values()) if round else []


def count_batches(training: Mapping[str, Any], examples: Sequence[Any]) -> int:
    """In one epoch, for the interpolated `[training]` section."""
    return sum(1 for _ in registry.resolve({"batcher": training["batcher"]})["batcher"](examples))


def count_steps(training: Mapping[str, Any], batches: int) -> int | None:
    """In all, with so many batches an epoch. None if there is no limit."""
    limits = (training["max_steps"], training["max_epochs"] * batches)
    return min((limit for limit in limits if limit > 0), default=None)


def _training(nlp: Language) -> list[Component]:
    """The first callback to ask starts the round."""
    if not next(iter(our_components(nlp).values())).round:
        start_round(nlp)
    return components_of(nlp)


def _read(nlp: Language, known: Sequence[str]) -> tuple[list[Record], Round]:
    config = nlp.config.interpolate()
    training = config["training"]
    (corpus,) = resolve_dot_names(config, [training["train_corpus"]])
    examples: list[Example] = list(corpus(nlp))
    given = [
        from_doc(example.reference, example.reference.user_data.get(ORIGIN, f"example {number}"))
        for number, example in enumerate(examples, 1)
    ]
    check_round(given, known, "the training corpus", needs_triggers(our_components(nlp)))
    batches = count_batches(training, examples)
    dropout = training["dropout"] if isinstance(training["dropout"], float) else 0.0
    assumed, steps = infer_checked(given, known), count_steps(training, batches)
    records, check_every = with_checked(given, assumed), training["eval_frequency"]
    return given, Round(records, assumed, examples, dropout, batches, steps, check_every)


def _encode(nlp: Language, records: Sequence[Record], reader: Reader) -> None:
    """Most of a round's time goes here, so it is done first, with a progress bar."""
    # Fitting what there is tells the encoder which layers the components will ask for.
    learn(nlp, reader.examples.store, reader)
    texts = {record.text for record in records if record.is_labelled}
    size = sum(map(len, texts))
    with tqdm(desc="Reading", total=size, unit=" characters", leave=False, disable=None) as bar:
        for text, *_ in reader.encode(sorted(texts)):
            bar.update(len(text))


def _schedule(nlp: Language, round: Round) -> None:
    """spaCy's loop reads its limits from the pipeline's config, after this callback."""
    if round.steps is None and not nlp.config.interpolate()["training"]["patience"]:
        needed = max(1, *(component.steps_needed(round) for component in components_of(nlp)))
        # The loop scores only at multiples of a step count, so it must end on one.
        n_checks = ceil(needed / round.check_every)
        round.check_every = ceil(needed / n_checks)
        nlp.config["training"]["max_steps"] = round.steps = n_checks * round.check_every
    elif round.steps:
        round.check_every = max(1, min(round.check_every, round.steps - 1))
    nlp.config["training"]["eval_frequency"] = round.check_every


def _check_refittable(components: Sequence[Component], at_hand: set[str]) -> None:
    if lost := {name for component in components for name in component.inherited_labels} - at_hand:
        raise ValueError(
            f"training the encoder would lose {', '.join(sorted(lost))}, of which the pipeline "
            "has no example. Add examples of them, or set train_every_round = false."
        )
