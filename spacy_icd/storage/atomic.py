"""Writing that is all or nothing, by one run at a time."""

import json
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from .checksums import digest

# In a folder that is replaced where it stands: the draft, and the draft once it is whole.
_DRAFT, _READY = ".spacy_icd.draft", ".spacy_icd.ready"
# In a folder that a command wrote, the note of what that was.
MARKER = ".written"


class NotWritten(OSError):
    """Its cause says why."""


@contextmanager
def replacing(target: Path, is_own: Callable[[str], bool] | None = None) -> Iterator[Path]:
    """Yield a path to write a file or folder at; it replaces `target` if the block ends well.

    What is replaced keeps its permissions, but a file written for its owner alone stays so.
    Of a folder's old entries, those stay whose name isn't `is_own` and isn't written anew.
    """
    target = target.resolve()
    with claimed(target), _explained(target):
        restore(target)
        old = [entry.name for entry in target.iterdir()] if target.is_dir() else []
        stale = [name for name in old if name in (MARKER, _DRAFT) or not is_own or is_own(name)]
        stays = target.is_dir() and (len(stale) < len(old) or not _is_movable(target))
        scratch = target / _DRAFT if stays else beside(target, "draft")
        # A killed run may have left one.
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(mode=0o700)
        try:
            yield (draft := scratch / ("new" if stays else target.name))
            if target.is_dir() and not draft.is_dir():
                raise IsADirectoryError("a file can't take a folder's place")
            for path in (*draft.rglob("*"), draft):
                _keep_permissions(target / path.relative_to(draft), path)
                _sync(path)
            if stays:
                _swap_entries(target, stale)
            elif os.access(target.parent, os.W_OK):
                _swap(draft, target)
            else:
                # No new name can be made beside it, so this one write is not all or nothing.
                _sync(shutil.copyfile(draft, target))
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def restore(target: Path) -> None:
    """Make a folder whole if its writer was killed between the steps of replacing it."""
    if not target.exists() and (displaced := beside(target.resolve(), "replaced")).exists():
        displaced.rename(target)
    if (target / _READY).is_dir():
        with claimed(target):
            _finish_swap(target)


def write_json(path: Path, data: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(data, ensure_ascii=False, indent=1), encoding="utf-8")


@contextmanager
def claimed(target: Path) -> Iterator[None]:
    """Keep other runs from replacing `target`, as while it is read and changed."""
    path = beside(target.resolve(), "lock")
    # One object for each path, so that a thread may take the lock that it already holds.
    lock = FileLock(path, blocking=False, is_singleton=True)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise ValueError(f"another run is writing to {target}. Wait, or name another.") from None
    except OSError as error:
        raise OSError(
            f"{target} can't be written ({error.strerror}). Name another place."
        ) from None
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):
                path.unlink()
        lock.release()


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # safetensors and tokenizers pass on Rust's errors, which are no OSError.
        if not isinstance(error, OSError) and "(os error" not in str(error):
            raise
        cause = error.__cause__ if isinstance(error, NotWritten) else error
        raise NotWritten(
            f"{target} is as it was, since writing failed ({cause}). "
            "Check the disk's space and permissions."
        ) from cause


def _is_movable(folder: Path) -> bool:
    """Not the shell's own folder, a mounted volume, or one in a folder that is read-only."""
    is_current = folder.samefile(os.curdir)
    return not is_current and not folder.is_mount() and os.access(folder.parent, os.W_OK)


def _swap(draft: Path, target: Path) -> None:
    displaced = beside(target, "replaced")
    if draft.is_dir() and target.exists():
        # Folders can't be swapped in one step: the old one waits where a reader finds it.
        _remove(displaced)
        target.rename(displaced)
    draft.replace(target)
    _sync(target.parent)
    with suppress(OSError):
        _remove(displaced)


def _swap_entries(folder: Path, stale: list[str]) -> None:
    """One rename says that the draft is whole. From then on, anyone can finish the swap."""
    gone = [name for name in stale if not (folder / _DRAFT / "new" / name).exists()]
    (listed := folder / _DRAFT / "gone.json").write_text(json.dumps(gone))
    for path in (listed, folder / _DRAFT):
        _sync(path)
    (folder / _DRAFT).rename(folder / _READY)
    _sync(folder)
    _finish_swap(folder)


def _finish_swap(folder: Path) -> None:
    ready = folder / _READY
    gone = set(json.loads((ready / "gone.json").read_bytes()))
    for entry in [entry for entry in folder.iterdir() if entry.name in gone]:
        _remove(entry)
    for entry in list((ready / "new").iterdir()):
        _remove(folder / entry.name)
        entry.rename(folder / entry.name)
    _sync(folder)
    shutil.rmtree(ready.rename(folder / _DRAFT))


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _keep_permissions(old: Path, new: Path) -> None:
    if new.is_symlink() or not old.exists() or old.is_dir() != new.is_dir():
        return
    if stat.S_IMODE(new.stat().st_mode) != 0o600:
        # Its owner must be able to move a folder.
        new.chmod(stat.S_IMODE(old.stat().st_mode) | (0o700 if new.is_dir() else 0))


def _sync(path: Path) -> None:
    """Wait until it is on the disk. Windows and some network drives can't, for a folder."""
    with suppress(OSError) if path.is_dir() or path.is_symlink() else nullcontext():
        descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def beside(target: Path, role: str) -> Path:
    """A hidden name for work on `target`; among the temporary files if its folder is read-only."""
    if target.exists() and not os.access(target.parent, os.W_OK):
        return Path(tempfile.gettempdir()) / f".spacy_icd.{digest(str(target)):x}.{role}"
    return target.parent / f".{target.name}.{role}"
