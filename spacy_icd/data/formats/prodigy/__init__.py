"""Prodigy's JSONL: `spans`, and an `answer` that says what they are worth."""

from .reading import read, recognises
from .writing import write, write_relations

__all__ = ["read", "recognises", "write", "write_relations"]
