"""Tables as people keep them: CSV, TSV, spreadsheets and Parquet."""

from .events import Layout, event_rows, table_rows
from .reading import read
from .sheets import WORKBOOKS, is_table
from .writing import WRITERS, is_whole, write

__all__ = [
    "WORKBOOKS",
    "WRITERS",
    "Layout",
    "event_rows",
    "is_table",
    "is_whole",
    "read",
    "table_rows",
    "write",
]
