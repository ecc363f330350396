"""The first events of a run, as a table in the terminal."""

from collections.abc import Iterable
from itertools import islice

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ..data.formats.table import Layout, event_rows
from ..data.formats.table.columns import DETAIL, ROLE, Row
from ..data.records import Record


def show_events(records: Iterable[Record], layout: Layout, limit: int) -> None:
    """Its arguments share one column, since a terminal has no room for one a role."""
    rows = (row for n, record in enumerate(records, 1) for row in event_rows(n, record, layout))
    titles = ("Text", "Type", "Status", "Trigger", "Score", "Arguments")
    table = Table(*(Column(title, overflow="fold") for title in titles), box=box.SIMPLE_HEAD)
    for row in islice((row for row in rows if "record" in row), limit):
        place, status = row.get("id", row["record"]), row.get((DETAIL, "status"), "")
        cells = map(_printable, (place, row["type"], status, row["trigger"], f"{row['score']:.2f}"))
        table.add_row(*map(Text, (*cells, _arguments(row))))
    Console().print(table)


def _arguments(row: Row) -> str:
    roles = [key for key in row if isinstance(key, tuple) and key[0] == ROLE]
    return "\n".join(_printable(f"{key[1]}: {row[key]}") for key in roles)


def _printable(value: object) -> str:
    """A text's control characters would be commands to the terminal."""
    return "".join(character if character.isprintable() else " " for character in str(value))
