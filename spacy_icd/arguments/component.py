"""The `event_arguments` pipe."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..components.base import Component
from ..components.concealing import Concealer
from ..components.reader import Reader
from ..data.changes import Change
from ..data.records import Record, Trigger
from ..data.versions import has_arguments, place_of
from ..encoder.component import Encoder
from ..storage.state import State
from ..text.incidents import with_incidents
from ..text.results import Argument, Event, get_events, register_extensions, update_events
from .features import Context, read_contexts, sentences_at
from .heads import Heads
from .model import Model, fit_model
from .weights import Weights


class EventArguments(Component):
    """Fills the roles of each event in `doc.spans["events"]`, whoever put it there."""

    model: Model

    def __init__(self, nlp: Language, encoder: Encoder, name: str) -> None:
        super().__init__(nlp, encoder, name)
        self.model = Model()
        register_extensions()

    def predict(self, docs: Sequence[Doc]) -> list[list[Event]]:
        """Each Doc's events; or none, if none of them has roles."""
        model, results = self.model, list[list[Event]]()
        owners, triggers = list[tuple[list[Event], int]](), list[tuple[Span, int, int]]()
        for doc in docs:
            events = get_events(doc) if model.heads else []
            spans = {i: event.span for i, event in enumerate(events) if event.type in model.heads}
            starts = [span.start_char for span in spans.values()]
            sentences = sentences_at(doc, starts, self.encoder.normalises)
            for (i, span), sentence in zip(spans.items(), sentences, strict=True):
                events[i] = events[i]._replace(arguments=[])
                owners.append((events, i))
                triggers.append((sentence, span.start_char, span.end_char))
            results.append(events if spans else [])
        for number, context in read_contexts(self.encoder, model.weights, triggers):
            events, i = owners[number]
            arguments = _arguments(events[i].span.doc, context, model.heads[events[i].type])
            events[i] = events[i]._replace(arguments=list(arguments))
        return results

    def set_annotations(self, docs: Sequence[Doc], results: list[list[Event]]) -> None:
        for doc, events in zip(docs, results, strict=True):
            if events:
                update_events(doc, with_incidents(events))

    def fit(self, model: Model, change: Change, reader: Reader) -> Model:
        return fit_model(model, change, reader)

    @property
    def inherited_labels(self) -> list[str]:
        return list(self.model.inherited)

    @property
    def roles(self) -> Mapping[str, Sequence[str]]:
        return {name: heads.roles for name, heads in self.model.heads.items()}

    def audit(self, records: Sequence[Record], reader: Reader) -> list[str]:
        return [f"{own.origin}: {note}" for own in records for note in self._notes(own, reader)]

    def _notes(self, record: Record, reader: Reader) -> Iterator[str]:
        for event in record.get("events", ()):
            if event.get("arguments") and not has_arguments(event):
                yield f"the {event['type']} event has no trigger, so its arguments teach nothing"
        if not (events := list(filter(has_arguments, record.get("events", ())))):
            return
        starts = [event["start"] for event in events]
        sentences = sentences_at(reader.make_doc(record.text), starts, self.encoder.normalises)
        given: dict[Trigger, set[str]] = {}
        for event, sentence in zip(events, sentences, strict=True):
            for argument in event["arguments"]:
                if argument["start"] < sentence.start_char or argument["end"] > sentence.end_char:
                    yield (
                        f"the {argument['role']} {argument['text']!r:.40} is not within the "
                        f"sentence of {event['trigger']!r}, where arguments are sought"
                    )
            roles = given.setdefault(Trigger(*place_of(event)), set())
            roles.update(argument["role"] for argument in event["arguments"])
        earlier = reader.examples.store.examples.get(record.text)
        for trigger, arguments in earlier.arguments.items() if earlier else ():
            roles = {filler.role for filler in arguments.fillers}
            if lost := sorted(roles - given.get(trigger, roles)):
                yield (
                    f"the {trigger.type} event no longer has its {', '.join(lost)}, since new "
                    "arguments replace the earlier ones. List all that are right."
                )

    def public_state(self, concealer: Concealer) -> State:
        """The heads are concealed as they are fitted. With its own copy of the pretrained weights,
        a pipeline keeps its results after an upgrade.
        """
        model = self.model
        weights = model.weights and model.weights.arrays
        return State(labels=model.labels, heads=_to_state(model.heads), weights=weights)

    def load_public_state(self, state: State) -> None:
        heads, weights = _from_state(state["heads"]), state["weights"]
        self.model = Model(state["labels"], heads, heads, weights and Weights(weights))
        if self.model.weights and self.encoder.is_ready:
            # So that the first pass keeps that layer, and `optimize` doesn't drop it.
            self.encoder.network.sense_layer = self.model.weights.sense[0]

    def private_state(self) -> State:
        contexts = [[*mention, *context] for mention, context in self.model.contexts.items()]
        return State(inherited=_to_state(self.model.inherited), contexts=contexts)

    def load_private_state(self, state: State) -> None:
        contexts = {(text, a, b): Context(*rest) for text, a, b, *rest in state["contexts"]}
        inherited = _from_state(state["inherited"])
        self.model = replace(self.model, inherited=inherited, contexts=contexts)


def _arguments(doc: Doc, context: Context, heads: Heads) -> Iterator[Argument]:
    """In the order of the text."""
    for filler in sorted(heads.fill(context.features), key=lambda filler: filler.first):
        start, end = context.offsets[filler.first, 0], context.offsets[filler.stop - 1, 1]
        span = cast(Span, doc.char_span(int(start), int(end)))
        yield Argument(heads.roles[filler.role], span, filler.probability)


def _to_state(heads: Mapping[str, Heads]) -> dict[str, Any]:
    return {name: own._asdict() for name, own in heads.items()}


def _from_state(state: Mapping[str, Any]) -> dict[str, Heads]:
    return {name: Heads(**fields) for name, fields in state.items()}
