"""Writing that is all or nothing, and the versioned folders that components are saved in."""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self
from zlib import crc32

import srsly
from filelock import FileLock, Timeout
from safetensors import SafetensorError

from .records import digest

FORMAT_VERSION = 2
STATE = "state.json"


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at; it replaces `target` if the block ends well."""
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=f".{target.name}.") as scratch:
        draft = Path(scratch) / target.name
        yield draft
        if draft.is_dir() and target.is_dir():
            # Folders can't be swapped in one step: the old one waits where a reader finds it.
            shutil.rmtree(_displaced(target), ignore_errors=True)
            target.rename(_displaced(target))
        draft.replace(target)
    shutil.rmtree(_displaced(target), ignore_errors=True)


def restore(target: Path) -> None:
    """Put a folder back if its writer was killed between the two steps of replacing it."""
    if not target.exists() and _displaced(target).is_dir():
        _displaced(target).rename(target)


def exclusive(folder: Path) -> AbstractContextManager[None]:
    return locked(folder / ".lock", folder)


@contextmanager
def locked(lock: Path, output: Path) -> Iterator[None]:
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(lock, blocking=False):
            yield
            with suppress(OSError):
                lock.unlink()
    except Timeout:
        raise ValueError(f"another run is writing to {output}. Wait, or name another.") from None


def contents(folder: str | Path | None) -> int | None:
    """A fingerprint of a folder's files, which survives copying it."""
    if not folder or not Path(folder).is_dir():
        return None
    files = sorted(filter(Path.is_file, Path(folder).rglob("*")))
    return digest([(path.relative_to(folder).as_posix(), checksum(path)) for path in files])


def checksum(path: Path) -> int:
    with path.open("rb") as file:
        return reduce(
            lambda total, block: crc32(block, total), iter(lambda: file.read(2**20), b""), 0
        )


def write_json(path: Path, data: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(data, ensure_ascii=False, indent=1), encoding="utf-8")


def _displaced(target: Path) -> Path:
    return target.parent / f".{target.name}.replaced"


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
