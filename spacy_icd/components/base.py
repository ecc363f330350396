"""The protocol that every component follows, as a spaCy pipe and as a learner."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import load_config
from torch import Tensor

from ..data.batching import batch_by_length
from ..data.changes import Change
from ..data.docs import from_doc
from ..data.labels import infer_checked, with_checked
from ..data.records import Record, event_types, type_name
from ..data.store import Store
from ..data.types import Renaming, check_names
from ..data.versions import Source, Version
from ..encoder.component import Encoder
from ..storage.saving import Stored
from ..storage.state import State
from ..text.results import mark_sentences
from ..text.sentences import USUAL_TOKENS
from .concealing import Concealer
from .examples import Examples, ExamplesPipe, pipes_of
from .names import ENCODER
from .reader import Reader
from .rounds import Distillation, Round

# Held from reading a store to replacing it, so that two threads' lessons are both kept.
LEARNING = RLock()


class Assessment(NamedTuple):
    """How well a component has learned one type."""

    confused_with: list[str]
    # The number of its triggers, if the component learns from those.
    triggers: int | None = None
    # Whether its examples, each left out in turn, are mostly missed.
    is_weak: bool = False


class Component(Stored, Pipe):
    """All that it has learned is in `model`, which has `labels` and is replaced whole.

    A new component implements the methods under "Predicting", "Learning" and "Saving". Those under
    "Rounds" matter only if it has weights to train.
    """

    model: Any

    def __init__(self, nlp: Language, encoder: Encoder, name: str) -> None:
        self.nlp = nlp
        self.encoder = encoder
        self.name = name
        # The store that the model is the fit of. What it knows beyond that, it has inherited.
        self.fitted_on = Store()
        # The types that the last round or teaching added.
        self.new_labels: list[str] = []
        self.round: Round | None = None
        # The sentences that it replays in the round.
        self.replayed: list[Example] = []
        # What `initialize` was given, for the first update if no round takes it up.
        self.pending: list[Record] = []
        # The store that a saved model was fitted on, until its examples have been read too.
        self._saved_revision: str | None = None

    # Predicting

    def predict(self, docs: Sequence[Doc]) -> Any:
        raise NotImplementedError

    def set_annotations(self, docs: Sequence[Doc], results: Any) -> None:
        raise NotImplementedError

    # Learning

    def fit(self, model: Any, change: Change, reader: Reader) -> Any:
        """`model`, which fits `change.before`, made to fit `change.after`. It is left as it is."""
        raise NotImplementedError

    def unfitted(self, keep_trained: bool) -> Any:
        """A model with nothing fitted or inherited, with or without what rounds trained."""
        return type(self.model)()

    @property
    def inherited_labels(self) -> list[str]:
        """The types that rest on examples which the store doesn't have."""
        return []

    @property
    def roles(self) -> Mapping[str, Sequence[str]]:
        """The roles that it fills, by type."""
        return {}

    @property
    def owes_gain_to_rounds(self) -> bool:
        """Whether fitting it afresh would lose a gain that a round measured."""
        return False

    def assess(self, labels: Sequence[str], reader: Reader) -> dict[str, Assessment]:
        return {}

    def audit(self, records: Sequence[Record], reader: Reader) -> list[str]:
        """A note on whatever it won't learn exactly as given."""
        return []

    def overruled(self, change: Change, reader: Reader) -> list[str]:
        """A note on each result that it gives now, and that the changed examples deny."""
        return []

    def prototypes(self) -> Mapping[str, Tensor]:
        """For components that are added later: vectors of each inherited type's triggers."""
        return {}

    # Saving

    def public_state(self, concealer: Concealer) -> State:
        """A model that predicts the same, and gives away no more than trigger words."""
        raise NotImplementedError

    def load_public_state(self, state: State) -> None:
        raise NotImplementedError

    def private_state(self) -> State:
        """What the exact fit has beyond that. It is saved with the examples."""
        return State()

    def load_private_state(self, state: State) -> None:
        """Called after `load_public_state`, if the examples are there."""

    # Rounds

    @property
    def replays_sentences(self) -> bool:
        """Whether a round trains it on what `choose_replay` gives."""
        return False

    def choose_replay(
        self, earlier: Store, chosen: Sequence[Record], reader: Reader
    ) -> list[Record]:
        """Sentences of earlier examples to train on. Earlier components have `chosen` some."""
        return []

    def steps_needed(self, round: Round) -> int:
        """Where the config sets no limit, the round takes as many as any component asks for."""
        return 0

    def start_round(self, round: Round, before: Any) -> None:
        """The round's examples are fitted by now. `before` is the model that it began with."""

    def distil(self, distillation: Distillation) -> None:
        """Attach the model that the round began with as the teacher."""

    def backpropagate(
        self, examples: Sequence[Example], records: Sequence[Record], drop: float
    ) -> float:
        """Add the gradients of a batch, and return its loss."""
        return 0.0

    def finish_update(self, sgd: Any) -> None:
        """Apply the gradients."""

    def finish_round(self, remember: Sequence[str]) -> None:
        """Make the model whole for saving. Training may go on, and call this again."""

    # The rest is the same for all components.

    @property
    def is_trainable(self) -> bool:
        return True

    @property
    def examples(self) -> Examples:
        return Examples.of(self.encoder)

    @property
    def is_current(self) -> bool:
        """Whether the model has been fitted to all of the store's examples."""
        store = self.examples.store
        return self.fitted_on is store or not (self.fitted_on.examples or store.examples)

    @property
    def labels(self) -> tuple[str, ...]:
        declared = [*self.fitted_on.definitions, *event_types(self.pending)]
        return tuple(dict.fromkeys([*self.model.labels, *declared]))

    def add_label(self, label: str) -> int:
        """Declare a type by its name, for the whole pipeline. Returns 0 if it was known."""
        with LEARNING:
            if (label := type_name(label)) in self.labels:
                return 0
            check_names([("add_label", [label])], self.labels)
            learn(self.nlp, self.examples.store.with_definitions({label: ""}))
        return 1

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]), doc)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        handle: Callable[..., Any] = self.get_error_handler()
        has_splitter = self._has_later_sentence_splitter()
        for batch in batch_by_length(stream, batch_size * USUAL_TOKENS):
            try:
                self.set_annotations(batch, self.predict(batch))
                for doc in () if has_splitter else batch:
                    mark_sentences(doc, self.encoder.normalises)
            except Exception as error:
                handle(self.name, self, batch, error)
            else:
                yield from batch

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
    ) -> None:
        if get_examples:
            self.pending = [from_doc(example.reference) for example in get_examples()]

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Any = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses, examples = {} if losses is None else losses, list(examples)
        records = [from_doc(example.reference) for example in examples]
        assumed = self.round.assumed if self.round else infer_checked(records, self.model.labels)
        if not self.round:
            self._store_unseen(records)
        loss = self.backpropagate(examples, with_checked(records, assumed), drop)
        self.pending = []
        losses[self.name] = losses.get(self.name, 0.0) + loss
        if sgd:
            self.finish_update(sgd)
        return losses

    def replay(self, batch_size: int) -> None:
        """Add the gradients of some earlier sentences to those of the coming step."""
        batch = random.sample(self.replayed, min(batch_size, len(self.replayed)))
        if batch and self.round:
            self.update(batch, drop=self.round.dropout)

    def rehearse(self, examples: Iterable[Example], **options: Any) -> None:
        raise ValueError(
            f"{self.name} doesn't learn through nlp.rehearse. To add types and keep the old ones, "
            "call spacy_icd.teach, or train a round with the replay and distillation callbacks."
        )

    def take_up_private_state(self) -> None:
        """Once both halves of a saved pipeline are read, in whichever order."""
        for pipe in pipes_of(self.nlp, ExamplesPipe).values():
            if self._saved_revision and self.name in pipe.fits:
                state, store = State(pipe.fits.pop(self.name)), self.examples.store
                revision, self._saved_revision = self._saved_revision, None
                if revision == store.revision:
                    self.load_private_state(state)
                    self.fitted_on = store
                else:
                    # The pipeline was saved without its examples, over one that had some.
                    self.examples.replace_store(self.fitted_on)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        # Sourcing tells a pipe nothing of its new pipeline, whose config is saved before it.
        if (file := Path(path).with_name("config.cfg")).is_file():
            sections = load_config(file, interpolate=False)["components"].values()
            if not any(section.get("factory") == ENCODER for section in sections):
                raise ValueError(self.encoder.not_shared(self.name))
        super().to_disk(path, exclude=exclude)

    def _write(self, folder: Path) -> State:
        return State(
            encoder=self.encoder.fingerprint,
            revision=self.examples.store.revision if self.is_current else None,
            definitions=self.fitted_on.definitions,
            new_labels=self.new_labels,
            model=self.public_state(Concealer(self.encoder)),
        )

    def _read(self, folder: Path, state: State) -> None:
        if self.encoder.is_ready and state["encoder"] not in (None, self.encoder.fingerprint):
            raise ValueError("it was fitted on another encoder")
        self.load_public_state(State(state["model"]))
        self.new_labels, self._saved_revision = state["new_labels"], state["revision"]
        self.fitted_on = Store(definitions=state["definitions"])
        store = self.examples.store
        if state["definitions"].keys() - store.definitions.keys():
            store = store.with_definitions(state["definitions"])
        if "excerpts" in state:
            # It predates the store, so its config names no pipe to save one.
            excerpts = tuple(map(Version.from_json, state["excerpts"]))
            store = replace(store, excerpts=store.excerpts + excerpts)
            ExamplesPipe.add_to(self.nlp)
        self.examples.store = store
        self.take_up_private_state()

    def _has_later_sentence_splitter(self) -> bool:
        """Boundaries that we had set would bind it."""
        names = self.nlp.pipe_names
        later = names[names.index(self.name) :] if self.name in names else ()
        return any("token.is_sent_start" in self.nlp.get_pipe_meta(name).assigns for name in later)

    def _store_unseen(self, records: Sequence[Record]) -> None:
        """Outside a round, the examples reach the store batch by batch."""
        with LEARNING:
            for given in (self.pending, records):
                store, known = self.examples.store, self.model.labels
                if unseen := [record for record in given if record.text not in store.examples]:
                    checked = with_checked(unseen, infer_checked(given, known))
                    store = store.with_records(checked, known, Source.ROUND)
                    ExamplesPipe.add_to(self.nlp)
                if store is not self.fitted_on:
                    change = Change(self.fitted_on, store)
                    self.model = self.fit(self.model, change, Reader(self.nlp, self.encoder))
                    self.fitted_on = self.examples.store = store


def components_of(nlp: Language) -> list[Component]:
    """Our components, under whatever names. They must share the pipeline's encoder."""
    components, encoders = pipes_of(nlp, Component), pipes_of(nlp, Encoder).values()
    for name, component in components.items():
        if component.encoder not in encoders:
            raise ValueError(component.encoder.not_shared(name))
        component.nlp = nlp
    return list(components.values())


def learn(
    nlp: Language,
    store: Store,
    reader: Reader | None = None,
    renaming: Renaming | None = None,
    forgotten: Sequence[str] = (),
) -> None:
    """Make `store` the pipeline's. Models are built beside the old, so failing changes nothing."""
    components, renaming = components_of(nlp), renaming or Renaming()
    reader = reader or Reader(nlp, components[0].encoder)
    with LEARNING:
        starts = {component.fitted_on for component in components}
        changes = {before: Change(before, store, renaming, forgotten) for before in starts}
        try:
            models = [own.fit(own.model, changes[own.fitted_on], reader) for own in components]
            ExamplesPipe.add_to(nlp)
        except BaseException:
            reader.examples.replace_store(reader.examples.store)
            raise
        for component, model in zip(components, models, strict=True):
            earlier, newest = component.labels, set(component.new_labels)
            component.model, component.fitted_on = model, store
            groups = renaming.groups(earlier)
            added = [label for label in component.labels if label not in groups]
            kept = [new for new in component.labels if newest.issuperset(groups.get(new, [new]))]
            component.new_labels = added or kept
        reader.examples.replace_store(store)


def refit(nlp: Language, keep_trained: bool) -> None:
    """Fit every component afresh from the store, as after a change of the encoder."""
    components = components_of(nlp)
    examples, newest = components[0].examples, [own.new_labels for own in components]
    with LEARNING:
        examples.drop_vectors()
        for component in components:
            component.model, component.fitted_on = component.unfitted(keep_trained), Store()
        store = examples.store
        learn(nlp, replace(store, excerpts=()).with_versions(store.excerpts))
        for component, labels in zip(components, newest, strict=True):
            component.new_labels = [label for label in labels if label in component.labels]
