"""The examples of a loaded pipeline, and the `examples` pipe that saves them."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..data.examples import Example
from ..data.store import Store
from ..encoder.component import Encoder
from ..storage.atomic import replacing, restore
from ..storage.saving import FORMAT_VERSION, Serializable, check_version, reading
from ..storage.state import State
from .names import EXAMPLES

# `nlp.to_disk(path, exclude=["examples"])` leaves out the pipe of that name.
PIPE_NAME = "examples"
# `spacy package` leaves out files whose names start with a dot.
PRIVATE_FILE, SHIPPED_FILE = ".examples.safetensors", "examples.safetensors"


class Examples:
    """The store, and what is kept beside it to save work. All of it is private."""

    def __init__(self) -> None:
        self.store = Store()
        # The encoder's vectors for each text's tokens, in a byte for each dimension.
        self.vectors: dict[str, np.ndarray] = {}
        # Caches and folders of rounds that we wrote, which `forget` has to reach.
        self.copies: list[str] = []
        # What components made of each example.
        self.derived: WeakKeyDictionary[Example, dict[Any, Any]] = WeakKeyDictionary()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "derived"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, derived=WeakKeyDictionary())

    @classmethod
    def of(cls, encoder: Encoder) -> Examples:
        if encoder.examples is None:
            encoder.examples = cls()
        return encoder.examples

    @property
    def n_bytes(self) -> int:
        return sum(len(text.encode()) + codes.nbytes for text, codes in self.vectors.items())

    def replace_store(self, store: Store) -> None:
        self.store = store
        self.vectors = {
            text: codes for text, codes in self.vectors.items() if text in store.examples
        }

    def note_copy(self, place: Path) -> None:
        self.copies = list(dict.fromkeys([*self.copies, str(place.resolve())]))

    def drop_vectors(self) -> None:
        """For when the encoder has changed."""
        self.vectors, self.derived = {}, WeakKeyDictionary()


class ExamplesPipe(Serializable):
    """Saves the examples and each component's exact fit of them. It does nothing to a Doc."""

    def __init__(self, nlp: Language) -> None:
        self.nlp = nlp
        # By name: what was read for components that haven't taken it up yet.
        self.fits: dict[str, Any] = {}

    def __call__(self, doc: Doc) -> Doc:
        return doc

    @staticmethod
    def add_to(nlp: Language) -> None:
        """Unless it is there. Configs and pipelines needn't name it."""
        if not pipes_of(nlp, ExamplesPipe):
            (encoder, *_) = pipes_of(nlp, Encoder)
            nlp.add_pipe(EXAMPLES, PIPE_NAME, after=encoder)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        with replacing(Path(path)) as folder:
            folder.mkdir()
            for encoder in pipes_of(self.nlp, Encoder).values():
                self._state(Examples.of(encoder)).write_private(folder / PRIVATE_FILE)
                break

    def ship(self, folder: Path, examples: Examples) -> None:
        """Write the examples where a wheel takes them along, without this machine's paths."""
        state = State(self._state(examples), copies=[])
        for versions in (*state["store"]["examples"], state["store"]["excerpts"]):
            for version in versions:
                version["origin"] = Path(version["origin"]).name
        folder.mkdir()
        state.write_private(folder / SHIPPED_FILE)
        (folder / SHIPPED_FILE).chmod(0o644)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        """A wheel has no such file, and a service may not be allowed to read it."""
        restore(Path(path))
        files = (Path(path) / name for name in (PRIVATE_FILE, SHIPPED_FILE))
        file = next((file for file in files if os.access(file, os.R_OK)), None)
        encoders = pipes_of(self.nlp, Encoder).values()
        if file and encoders:
            with reading(file):
                state = State.read_private(file)
                check_version(state["format_version"], file)
                self._read(Examples.of(next(iter(encoders))), state)
        return self

    def _state(self, examples: Examples) -> State:
        store = examples.store
        texts = [text for text in store.examples if text in examples.vectors]
        codes = [examples.vectors[text] for text in texts]
        return State(
            format_version=FORMAT_VERSION,
            store=store.to_json(),
            copies=examples.copies,
            sizes=[len(examples.vectors.get(text, ())) for text in store.examples],
            vectors=np.concatenate(codes) if codes else np.zeros((0, 0), np.int8),
            fits={
                name: pipe.private_state()
                for name, pipe in self._components().items()
                if pipe.is_current and examples is pipe.examples
            },
        )

    def _read(self, examples: Examples, state: State) -> None:
        examples.store, examples.copies = Store.from_json(state["store"]), state["copies"]
        parts = np.split(state["vectors"], np.cumsum(state["sizes"], dtype=int))
        by_text = zip(examples.store.examples, parts, strict=False)
        examples.vectors = {text: codes for text, codes in by_text if len(codes)}
        self.fits = state["fits"]
        for pipe in self._components().values():
            pipe.take_up_private_state()

    def _components(self) -> dict[str, Any]:
        return {name: pipe for name, pipe in self.nlp.components if hasattr(pipe, "fitted_on")}


def pipes_of[Kind](nlp: Language, kind: type[Kind]) -> dict[str, Kind]:
    """By name, whether they are enabled or not."""
    return {name: pipe for name, pipe in nlp.components if isinstance(pipe, kind)}
