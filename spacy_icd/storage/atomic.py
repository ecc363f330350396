"""Writing that is all or nothing, by one run at a time."""

import json
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout


class NotWritten(OSError):
    """Its cause says why."""


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at; it replaces `target` if the block ends well.

    What is replaced keeps its permissions, but a file written for its owner alone stays so.
    """
    target = target.resolve()
    scratch, displaced = _beside(target, "draft"), _beside(target, "replaced")
    with claimed(target), _explained(target):
        # A killed run may have left one.
        shutil.rmtree(scratch, ignore_errors=True)
        restore(target)
        scratch.mkdir(mode=0o700)
        try:
            yield (draft := scratch / target.name)
            for path in (*draft.rglob("*"), draft):
                _keep_permissions(target / path.relative_to(draft), path)
                _sync(path)
            if draft.is_dir() and target.is_dir():
                # Folders can't be swapped in one step: the old one waits where a reader finds it.
                shutil.rmtree(displaced, ignore_errors=True)
                target.rename(displaced)
            draft.replace(target)
            _sync(target.parent)
            shutil.rmtree(displaced, ignore_errors=True)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def restore(target: Path) -> None:
    """Put a folder back if its writer was killed between the two steps of replacing it."""
    if not target.exists() and (displaced := _beside(target.resolve(), "replaced")).is_dir():
        displaced.rename(target)


def write_json(path: Path, data: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(data, ensure_ascii=False, indent=1), encoding="utf-8")


@contextmanager
def claimed(target: Path) -> Iterator[None]:
    """Keep other runs from replacing `target`, as while it is read and changed."""
    path = _beside(target.resolve(), "lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    # One object for each path, so that a thread may take the lock that it already holds.
    lock = FileLock(path, blocking=False, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise ValueError(f"another run is writing to {target}. Wait, or name another.") from None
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


def _beside(target: Path, role: str) -> Path:
    return target.parent / f".{target.name}.{role}"
