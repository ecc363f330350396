"""A table's columns, which are known only once every row has been seen."""

import json
import marshal
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from ..files import to_json

COLUMNS = ("record", "id", "type", "trigger", "start", "end", "score", "sentence")
# The last column of whole records: as JSON, what the others can't say.
REST = "rest_of_record"
# The kinds of column that follow those, in order. One whose name is taken gets its kind as prefix.
DETAIL, ROLE, SOURCE = _KINDS = "event", "role", "source"
_DETAILS = ("status", "incident", "mentions")

type Key = str | tuple[str, str]
type Row = dict[Key, Any]

_USUAL_TYPES: dict[Key, type] = {
    **dict.fromkeys(("record", "start", "end", (DETAIL, "incident"), (DETAIL, "mentions")), int),
    "score": float,
}
# A spreadsheet keeps 15 digits of a number, so a longer id has to be text.
_MAX_NUMBER = 10**15


class Table(NamedTuple):
    # Each one's name and the type of its cells: str, int, float or bool. An empty cell is None.
    columns: dict[str, type]
    rows: Iterator[list[Any]]


@contextmanager
def collected(
    rows: Iterable[Row], declared: Iterable[Key] = (), folder: Path | None = None
) -> Iterator[Table]:
    """The rows wait in a temporary file. One without a "record" only adds its columns."""
    seen: dict[Key, set[type]] = {key: set() for key in (*COLUMNS, *declared)}
    with TemporaryFile(dir=folder) as file:
        count = 0
        for given in rows:
            row = {key: _simple(value) for key, value in given.items() if not _is_empty(value)}
            for key in given:
                seen.setdefault(key, set()).update([type(row[key])] if key in row else ())
            if "record" in row:
                marshal.dump(row, file)
                count += 1
        file.seek(0)
        types = {key: _common_type(key, seen[key]) for key in sorted(seen, key=_rank)}
        yield Table(
            dict(zip(_names(types), types.values(), strict=True)),
            (_typed(marshal.load(file), types) for _ in range(count)),
        )


def cell_of(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else to_json(value)


def _is_empty(value: Any) -> bool:
    # Data frames have NaN for nothing.
    return value is None or (isinstance(value, float) and math.isnan(value))


def _simple(value: Any) -> str | float:
    if type(value) in (bool, int, float) and abs(value) < _MAX_NUMBER:
        return value
    if isinstance(value, list | tuple | dict | float):
        value = json.dumps(value, ensure_ascii=False, default=str)
    # No file can hold a lone surrogate.
    return str(value).encode(errors="backslashreplace").decode()


def _common_type(key: Key, types: set[type]) -> type:
    if len(types) > 1:
        return float if types == {int, float} else str
    return next(iter(types), _USUAL_TYPES.get(key, str))


def _typed(row: Row, types: dict[Key, type]) -> list[Any]:
    return [
        cell_of(row[key]) if kind is str and key in row else row.get(key)
        for key, kind in types.items()
    ]


def _rank(key: Key) -> tuple[int, int]:
    if isinstance(key, str):
        return len(_KINDS) if key == REST else -1, 0
    kind, name = key
    return _KINDS.index(kind), _DETAILS.index(name) if kind == DETAIL else 0


def _names(keys: Iterable[Key]) -> Iterator[str]:
    """Databases and spreadsheets take names that differ only in case for the same."""
    taken = {REST, *_DETAILS[:2]}
    for key in keys:
        if isinstance(key, str):
            name = key
        else:
            kind, name = key
            while kind != DETAIL and name.casefold() in taken:
                name = f"{kind}_{name}"
        taken.add(name.casefold())
        yield name
