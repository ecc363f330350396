"""The one rule for a command's output: replace only what it wrote and nobody has changed."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .atomic import MARKER, claimed, restore, write_json
from .checksums import checksum

_SYSTEM_FILES = ("Thumbs.db", "desktop.ini")


@contextmanager
def guarded(
    output: Path,
    command: str | None,
    overwrite: bool = False,
    updates: str | Path | None = None,
    inputs: Iterable[str | Path] = (),
) -> Iterator[None]:
    """Around a command's work: refuse its output at the start, or note at the end what it wrote.

    Args:
        output: The file or folder that the block writes.
        command: Its name, which lets it replace the output in a later run. None is for what can't
            be made again from the command's arguments, such as a pipeline that was taught.
        overwrite: Whether the user said to replace whatever is there.
        updates: The input that the output is a new version of, and so may be.
        inputs: Other inputs, which the output would destroy.
    """
    if output.exists() and not (output.is_file() or output.is_dir()):
        raise ValueError(f"{output} is a pipe or device. Name a file.")
    with claimed(output):
        is_update = updates is not None and Path(updates).resolve() == output.resolve()
        if not (overwrite or is_update):
            check(output, command, inputs if updates is None else [updates, *inputs])
        yield
        if command and not is_update:
            mark(output, command)


def check(output: Path, command: str | None, inputs: Iterable[str | Path] = ()) -> None:
    """Raise ValueError unless `output` is new, empty, or as `command` left it."""
    if reason := objection(output, command, inputs):
        raise ValueError(f"{reason}. Name another output, or give --overwrite to replace it.")


def mark(output: Path, command: str) -> None:
    """Note that `command` wrote `output` as it now is, in a hidden file that no wheel takes."""
    # Without the note the next run is refused, which loses nothing.
    with suppress(OSError):
        write_json(_marker(output), {"command": command, "files": _checksums(output)})


def objection(output: Path, command: str | None, inputs: Iterable[str | Path] = ()) -> str | None:
    """Why `command` may not replace `output`, if it may not."""
    restore(output)
    if not any(file.stat().st_size for file in _files(output)):
        return None
    for path in map(Path, inputs):
        if path.exists() and path.resolve().is_relative_to(output.resolve()):
            return f"{path} is also the input, and would be lost"
    try:
        note = json.loads(_marker(output).read_bytes())
        writer, written = note["command"], dict(note["files"])
    except OSError, ValueError, LookupError, TypeError:
        return f"{output} exists, and would be lost"
    if writer != command:
        return f"{output} was written by `spacy icd {writer}`, and would be lost"
    for name, value in _checksums(output).items():
        if written.get(name) != value:
            deed = "changed" if name in written else "added"
            return f"{output / name} was {deed} since `spacy icd {command}` ran"
    return None


def _marker(output: Path) -> Path:
    output = output.resolve()
    return output / MARKER if output.is_dir() else output.with_name(f".{output.name}{MARKER}")


def _checksums(output: Path) -> dict[str, int]:
    return {file.relative_to(output).as_posix(): checksum(file) for file in _files(output)}


def _files(output: Path) -> Iterator[Path]:
    """Without the hidden ones, so that the note says nothing of a pipeline's private examples."""
    if output.is_file():
        yield output
    for folder, folders, names in output.walk():
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        visible = (name for name in names if not name.startswith(".") and name not in _SYSTEM_FILES)
        yield from filter(Path.is_file, (folder / name for name in sorted(visible)))
