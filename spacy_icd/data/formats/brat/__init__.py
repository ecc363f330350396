"""brat's standoff format: a .txt file for each text, and its annotations in an .ann beside it."""

from .reading import read
from .writing import is_own, write

__all__ = ["is_own", "read", "write"]
