"""The versioned folders that components are saved in, and fingerprints of files."""

import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import srsly
from safetensors import SafetensorError

from .atomic import replacing, restore, write_json

FORMAT_VERSION = 1
STATE = "state.json"


class Stored:
    """spaCy's four serialisation methods, for a component that writes JSON and safetensors."""

    def _write(self, folder: Path) -> Mapping[str, Any]:
        """Write any files into `folder`, and return the state that JSON can hold."""
        raise NotImplementedError

    def _read(self, folder: Path, state: Mapping[str, Any]) -> None:
        raise NotImplementedError

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        with replacing(Path(path)) as folder:
            folder.mkdir()
            write_json(folder / STATE, {"format_version": FORMAT_VERSION, **self._write(folder)})
            # safetensors writes for its owner alone, and a service may run as someone else.
            for file in folder.iterdir():
                shutil.copymode(folder / STATE, file)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        folder = Path(path)
        restore(folder)
        try:
            state = json.loads((folder / STATE).read_bytes())
            version = state["format_version"]
            if version <= FORMAT_VERSION:
                self._read(folder, state)
                return self
        except (OSError, ValueError, LookupError, RuntimeError, SafetensorError) as error:
            raise ValueError(
                f"{folder} is damaged or incomplete ({error}). Copy or save the pipeline again."
            ) from error
        raise ValueError(
            f"{folder} has format version {version}, and this spacy_icd reads up to "
            f"{FORMAT_VERSION}. Upgrade spacy_icd."
        )

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch) / "component"
            self.to_disk(folder)
            return srsly.msgpack_dumps({file.name: file.read_bytes() for file in folder.iterdir()})

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            for name, content in srsly.msgpack_loads(data).items():
                (Path(scratch) / Path(name).name).write_bytes(content)
            return self.from_disk(scratch)
