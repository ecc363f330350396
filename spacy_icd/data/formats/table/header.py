"""Which row of a table is its header, and what its columns mean."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..offsets import UNIT_KEY

TOP_ROWS = 50
# Each column's names, of which the first that a table has is taken.
_NAMES = {
    "text": ("text", "sentence", "文本", "句子"),
    "type": ("event_type", "type", "事件类型", "类型"),
    "trigger": ("trigger", "trigger_word", "触发词"),
    "start": ("start", "start_offset"),
    "end": ("end", "end_offset"),
    UNIT_KEY: (UNIT_KEY,),
    "checked_types": ("checked_types",),
    "status": ("status",),
    "id": ("id",),
}


class Header(NamedTuple):
    """`names` are as the table has them, and `meanings` gives the place of each of our columns."""

    # Among the top rows; -1 if the table has no header.
    row: int
    names: list[str]
    meanings: dict[str, int]


def find_header(top: Sequence[Sequence[Any]], text_column: str | None) -> Header | None:
    """The row that names the text and most of our other columns, since a title may come first."""
    width = len(next(filter(filled, top), []))
    if text_column and text_column.isdecimal() and 0 < int(text_column) <= width:
        return Header(-1, _unique([""] * width), {"text": int(text_column) - 1})
    candidates = []
    for index, row in enumerate(top):
        meanings = meanings_of(row, text_column)
        if "text" in meanings and (text_column or _opens_table(top[:index], row)):
            candidates.append(Header(index, _unique(row), meanings))
    return max(candidates, key=lambda header: len(header.meanings), default=None)


def meanings_of(row: Sequence[Any], text_column: str | None) -> dict[str, int]:
    cells = list(map(plain_name, row))
    known = _NAMES | ({"text": (plain_name(text_column),)} if text_column else {})
    meanings: dict[str, int] = {}
    for key, names in known.items():
        if key == "id" and "trigger" in meanings and "type" not in meanings and "label" in cells:
            meanings["type"] = cells.index("label")
        places = [cells.index(name) for name in names if name in cells]
        if places and places[0] not in meanings.values():
            meanings[key] = places[0]
    return meanings


def filled(row: Sequence[Any]) -> int:
    return sum(cell is not None and bool(str(cell).strip()) for cell in row)


def first_row(top: Sequence[Sequence[Any]]) -> Sequence[Any]:
    """The first that is as wide as most are, since a title isn't."""
    rows = list(filter(filled, top))
    widths = Counter(map(len, rows))
    return max(rows, key=lambda row: (widths[len(row)], filled(row) > 1), default=[])


def _opens_table(above: Sequence[Sequence[Any]], row: Sequence[Any]) -> bool:
    """A cell that says "text" is a heading only if the rows above are no table already."""
    rivals = [earlier for earlier in above if filled(earlier) >= filled(row)]
    if any(meanings_of(rival, None) for rival in rivals):
        return False
    is_set_off = bool(above) and not filled(above[-1]) and (len(rivals) == 1 or filled(row) == 1)
    return not rivals or is_set_off or len(meanings_of(row, None)) > 1


def plain_name(cell: Any) -> str:
    return re.sub(r"[\s-]+", "_", str(cell).strip().strip('"\ufeff').lower())


def _unique(row: Sequence[Any]) -> list[str]:
    names, seen = [], Counter[str]()
    for number, cell in enumerate(row, 1):
        seen[name := str(cell).strip().strip('"\ufeff') or f"column_{number}"] += 1
        names.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return names
