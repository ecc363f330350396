"""What the components share that learn from bags of words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ...data.docs import from_doc
from ...data.records import Record, event_types
from ...encoder.component import Encoder
from ...storage.checksums import digest
from ..base import Component
from .reading import Words, read_documents


class BagComponent(Component):
    def __init__(self, encoder: Encoder, name: str, make_doc: Callable[[str], Doc]) -> None:
        super().__init__(encoder, name)
        self.make_doc = make_doc
        # What `initialize` was given, for the first update if no round takes it up.
        self.pending: list[Record] = []

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.model.labels, *event_types(self.pending)]))

    def read(self, records: Iterable[Record]) -> Iterator[list[Words]]:
        return read_documents(self.encoder, (self.make_doc(record.text) for record in records))

    def with_records(self, records: Sequence[Record]) -> Any:
        """The model, fitted to these records too. Nothing is changed."""
        raise NotImplementedError

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
    ) -> None:
        if get_examples:
            self.pending = [from_doc(example.reference) for example in get_examples()]

    def catch_up(self, records: Sequence[Record]) -> list[Record]:
        """Outside a round, learn the batch and what is pending, and return both."""
        offered = [*self.checked(self.pending, self.model.labels), *records]
        if unseen := [one for one in offered if digest(one.text) not in self.model.bags.texts]:
            self.model = self.with_records(unseen)
        self.pending = []
        return offered
