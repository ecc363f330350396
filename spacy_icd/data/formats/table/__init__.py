"""Tables as people keep them: CSV, TSV, spreadsheets and Parquet."""

from .reading import read
from .sheets import WORKBOOKS, is_table
from .writing import write

__all__ = ["WORKBOOKS", "is_table", "read", "write"]
