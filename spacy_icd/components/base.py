"""What the three components share as spaCy pipes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from ..data.batching import batch_by_length
from ..data.labels import infer_checked, with_checked
from ..data.records import Record
from ..encoder.component import Encoder
from ..storage.saving import Stored
from ..text.sentences import USUAL_TOKENS


class Component(Stored):
    """All that it has learned is in `model`, which is replaced whole and can write itself."""

    is_trainable = True
    model: Any

    def __init__(self, encoder: Encoder, name: str) -> None:
        self.encoder = encoder
        self.name = name
        # The replay memory: the only text that a pipeline keeps.
        self.memory: list[Record] = []
        # The types that the last round or teaching added.
        self.new_labels: list[str] = []
        # What a round takes its records to be checked for, where they don't say.
        self.assumed_checked: list[str] | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.model.labels)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for batch in batch_by_length(docs, batch_size * USUAL_TOKENS):
            self.set_annotations(batch, self.predict(batch))
            yield from batch

    def predict(self, docs: Sequence[Doc]) -> Any:
        raise NotImplementedError

    def set_annotations(self, docs: Sequence[Doc], results: Any) -> None:
        raise NotImplementedError

    def rehearse(self, examples: Iterable[Example], **options: Any) -> None:
        raise ValueError(
            f"{self.name} doesn't learn through nlp.rehearse. To add types and keep the old ones, "
            "call spacy_icd.teach, or train a round with the replay and distillation callbacks."
        )

    def checked(self, records: Sequence[Record], known: Collection[str]) -> list[Record]:
        """A batch's records, each saying what it was checked for."""
        assumed = self.assumed_checked
        return with_checked(records, infer_checked(records, known) if assumed is None else assumed)

    def _write(self, folder: Path) -> Mapping[str, Any]:
        model = self.model.write(folder)
        return {"new_labels": self.new_labels, "memory": self.memory, "model": model}

    def _read(self, folder: Path, state: Mapping[str, Any]) -> None:
        self.model = type(self.model).read(folder, state["model"])
        self.memory = [Record.parse(record, "replay memory") for record in state["memory"]]
        self.new_labels = state["new_labels"]
