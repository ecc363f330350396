"""What is saved of a model: nested dicts and lists of plain values and arrays."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self
from zlib import crc32

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

ARRAYS = "arrays.safetensors"
# In JSON, an array is an object with this one key, which holds the array's number.
_ARRAY = "\0array"
_VALUES = "values"


class State(dict[str, Any]):
    """Arrays go to safetensors, and the rest to JSON."""

    def write_arrays(self, folder: Path) -> dict[str, Any]:
        """Returns the rest, for the caller to write."""
        arrays: dict[str, np.ndarray] = {}
        values = _without_arrays(self, arrays)
        if arrays:
            save_file(arrays, folder / ARRAYS)
        return values

    @classmethod
    def read_arrays(cls, folder: Path, values: Mapping[str, Any]) -> Self:
        arrays = load_file(folder / ARRAYS) if (folder / ARRAYS).exists() else {}
        return cls(_with_arrays(values, arrays))

    def write_private(self, file: Path) -> None:
        """All in one file, which only its owner can read."""
        arrays: dict[str, np.ndarray] = {}
        values = json.dumps(_without_arrays(self, arrays), ensure_ascii=False).encode()
        arrays[_VALUES] = np.frombuffer(values, np.uint8)
        os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))
        save_file(arrays, file, {"checksum": str(_checksum(arrays))})
        file.chmod(0o600)

    @classmethod
    def read_private(cls, file: Path) -> Self:
        with safe_open(file, "numpy") as content:
            names: Iterable[str] = content.keys()
            arrays = {name: content.get_tensor(name) for name in names}
            if content.metadata()["checksum"] != str(_checksum(arrays)):
                raise ValueError("it is not as it was saved")
        return cls(_with_arrays(json.loads(arrays.pop(_VALUES).tobytes()), arrays))


def _without_arrays(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name := str(len(arrays))] = np.asarray(value, order="C")
        return {_ARRAY: name}
    if isinstance(value, Mapping):
        return {key: _without_arrays(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_arrays(item, arrays) for item in value]
    return value


def _with_arrays(value: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    if isinstance(value, dict):
        if _ARRAY in value:
            return arrays[value[_ARRAY]]
        return {key: _with_arrays(item, arrays) for key, item in value.items()}
    return [_with_arrays(item, arrays) for item in value] if isinstance(value, list) else value


def _checksum(arrays: Mapping[str, np.ndarray]) -> int:
    total = 0
    for name in sorted(arrays):
        total = crc32(arrays[name].reshape(-1).view(np.uint8).data, total)
    return total
