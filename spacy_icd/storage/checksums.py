"""Stable hashes of values, files and folders."""

import json
from functools import reduce
from hashlib import blake2b
from pathlib import Path
from typing import Any
from zlib import crc32


def digest(*values: Any) -> int:
    """A stable 63-bit hash of JSON values."""
    return int.from_bytes(blake2b(json.dumps(values).encode(), digest_size=8).digest()) >> 1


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
