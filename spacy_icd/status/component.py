"""The `event_status` pipe."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example as TrainingExample

from ..components.base import Component
from ..components.concealing import Concealer
from ..components.reader import Reader
from ..data.batching import batch_by_length
from ..data.changes import Change
from ..data.examples import Example
from ..data.records import STATUSES, Record
from ..encoder.component import Encoder
from ..storage.state import State
from ..text.incidents import with_incidents
from ..text.results import Event, get_events, register_extensions, update_events
from ..text.sentences import CHUNK_TOKENS
from .corrections import Statuses
from .reading import Triggers
from .weights import Weights


@dataclass(frozen=True, eq=False)
class StatusModel:
    # None in a language for which none are shipped.
    weights: Weights | None
    # The statuses in each example that has some, in the store's order.
    taught: Mapping[str, Statuses] = field(default_factory=dict)
    # Those of examples that the pipeline no longer has.
    inherited: Statuses = field(default_factory=lambda: Statuses.join([]))
    # It knows no event types.
    labels = ()

    @cached_property
    def corrections(self) -> Statuses:
        return self.inherited.followed_by(Statuses.join(self.taught.values())).decisive()


class EventStatus(Component):
    """Gives each span of `doc.spans["events"]` its status and its incident, in `doc._.events`."""

    model: StatusModel
    hide_labels = True

    def __init__(self, nlp: Language, encoder: Encoder, name: str) -> None:
        super().__init__(nlp, encoder, name)
        self.model = StatusModel(Weights.shipped(encoder.lang))
        register_extensions()

    def initialize(
        self,
        get_examples: Callable[[], Iterable[TrainingExample]] | None = None,
        *,
        nlp: Language | None = None,
    ) -> None:
        self._share_pass()

    def predict(self, docs: Sequence[Doc]) -> list[list[Event]]:
        model, by_doc = self.model, list(map(get_events, docs))
        places = [[(e.span.start_char, e.span.end_char) for e in events] for events in by_doc]
        if not any(places) or not (model.weights or model.corrections.size):
            return by_doc
        triggers = Triggers(self.encoder, docs, places)
        found = model.corrections.overrule(
            *triggers.read(model.weights, model.corrections.size > 0)
        )
        statuses = (STATUSES[number] for number in found.tolist())
        return [[event._replace(status=next(statuses)) for event in events] for events in by_doc]

    def set_annotations(self, docs: Sequence[Doc], results: Sequence[list[Event]]) -> None:
        for doc, events in zip(docs, results, strict=True):
            if events:
                update_events(doc, with_incidents(events))

    def fit(self, model: StatusModel, change: Change, reader: Reader) -> StatusModel:
        changed = set(change.texts)
        known = {text: own for text, own in model.taught.items() if text not in changed}
        known.update(
            self._read_examples(model.weights, filter(_with_status, change.examples), reader)
        )
        return replace(model, taught={t: known[t] for t in change.after.examples if t in known})

    def unfitted(self, keep_trained: bool) -> StatusModel:
        return StatusModel(self.model.weights)

    def audit(self, records: Sequence[Record], reader: Reader) -> list[str]:
        return [
            f"{record.origin}: {event['type']} has no trigger, so its status is not learned"
            for record in records
            for event in record.get("events", ())
            if "start" not in event and event.get("status", "actual") != "actual"
        ]

    def public_state(self, concealer: Concealer) -> State:
        weights = self.model.weights
        return State(
            weights=weights and dict(weights.arrays), corrections=self.model.corrections.to_arrays()
        )

    def load_public_state(self, state: State) -> None:
        weights = Weights(state["weights"]) if state["weights"] else None
        self.model = StatusModel(weights, inherited=Statuses.from_arrays(state["corrections"]))
        self._share_pass()

    def private_state(self) -> State:
        taught = self.model.taught
        return State(
            texts=list(taught),
            sizes=[own.size for own in taught.values()],
            taught=Statuses.join(taught.values()).to_arrays(),
            inherited=self.model.inherited.to_arrays(),
        )

    def load_private_state(self, state: State) -> None:
        parts = _split(Statuses.from_arrays(state["taught"]), state["sizes"])
        taught = dict(zip(state["texts"], parts, strict=True))
        self.model = StatusModel(
            self.model.weights, taught, Statuses.from_arrays(state["inherited"])
        )

    def _share_pass(self) -> None:
        """Have the pass that finds the triggers keep the layer that the network reads."""
        weights = self.model.weights
        if weights and self.encoder.is_ready and weights.suit(self.encoder):
            self.encoder.network.sense_layer = weights.layer

    def _read_examples(
        self, weights: Weights | None, examples: Iterable[Example], reader: Reader
    ) -> Iterator[tuple[str, Statuses]]:
        for chunk in batch_by_length(examples, 8 * CHUNK_TOKENS, lambda example: len(example.text)):
            events = list(map(_with_status, chunk))
            docs = [reader.make_doc(example.text) for example in chunk]
            places = [[(event["start"], event["end"]) for event in own] for own in events]
            contexts, guessed = Triggers(self.encoder, docs, places).read(weights, True)
            true = guessed.new_tensor([STATUSES.index(e["status"]) for own in events for e in own])
            parts = _split(Statuses(contexts, guessed, true), map(len, events))
            yield from zip((example.text for example in chunk), parts, strict=True)


def _with_status(example: Example) -> list[Mapping]:
    return [event for event in example.events if "start" in event and "status" in event]


def _split(statuses: Statuses, sizes: Iterable[int]) -> list[Statuses]:
    return [statuses.select(slice(*edges)) for edges in pairwise(accumulate(sizes, initial=0))]
