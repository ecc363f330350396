"""The folders that pipes are saved in: JSON and safetensors, with a version and checksums."""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import srsly
from safetensors import SafetensorError

from .atomic import replacing, restore, write_json
from .checksums import checksum
from .migration import migrated
from .state import State

FORMAT_VERSION = 2
STATE = "state.json"


def check_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise NewerFormat(
            f"{path} has format version {version}, and this spacy_icd reads up to "
            f"{FORMAT_VERSION}. Upgrade spacy_icd."
        )


class NewerFormat(ValueError):
    """It was saved by a later release."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever goes wrong in reading what we saved means that it is damaged."""
    try:
        yield
    except NewerFormat:
        raise
    except (OSError, ValueError, LookupError, RuntimeError, SafetensorError) as error:
        raise ValueError(
            f"{path} is damaged or incomplete ({error}). Copy or save the pipeline again."
        ) from error


class Serializable:
    """spaCy's methods for bytes, in terms of those for a folder."""

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        raise NotImplementedError

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        raise NotImplementedError

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch) / "pipe"
            self.to_disk(folder, exclude=exclude)
            files = sorted(folder.glob("*"))
            return srsly.msgpack_dumps({file.name: file.read_bytes() for file in files})

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            for name, content in srsly.msgpack_loads(data).items():
                (Path(scratch) / Path(name).name).write_bytes(content)
            return self.from_disk(scratch, exclude=exclude)


class Stored(Serializable):
    """A pipe whose folder may be shipped: it holds nothing of the examples but trigger words."""

    def _write(self, folder: Path) -> State:
        """Return the pipe's state. Files of another library's format go into `folder`."""
        raise NotImplementedError

    def _read(self, folder: Path, state: State) -> None:
        raise NotImplementedError

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        with replacing(Path(path)) as folder:
            folder.mkdir()
            values = self._write(folder).write_arrays(folder)
            checksums = {file.name: checksum(file) for file in sorted(folder.iterdir())}
            header = {"format_version": FORMAT_VERSION, "checksums": checksums}
            write_json(folder / STATE, header | values)
            # safetensors writes for its owner alone, and a service may run as someone else.
            for file in folder.iterdir():
                shutil.copymode(folder / STATE, file)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        folder = Path(path)
        restore(folder)
        with reading(folder):
            values = json.loads((folder / STATE).read_bytes())
            check_version(values["format_version"], folder)
            is_current = values["format_version"] == FORMAT_VERSION
            self._read(
                folder, _verified(folder, values) if is_current else migrated(folder, values)
            )
        return self


def _verified(folder: Path, values: Mapping[str, Any]) -> State:
    for name, expected in values["checksums"].items():
        if checksum(folder / name) != expected:
            raise ValueError(f"{name} is not as it was saved")
    return State.read_arrays(folder, values)
