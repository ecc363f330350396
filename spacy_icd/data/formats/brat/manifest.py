"""The file that holds what brat has no place for."""

from pathlib import Path
from typing import Any, NamedTuple, Self

from ..files import layout
from ..json_values import json_objects
from ..source import Source

MANIFEST, UNLABELLED = "spacy_icd.json", "unlabelled"
SHOWN = ("arguments", "status")


class Manifest(NamedTuple):
    """The true name behind each of brat's ASCII ones, and each document's other keys."""

    types: dict[str, str]
    roles: dict[str, str]
    documents: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, folder: Path) -> Self:
        if (folder / MANIFEST).is_file():
            for origin, data in json_objects(Source(folder / MANIFEST)):
                with layout(origin, "spacy_icd"):
                    roles = dict(data.get("roles", {}))
                    return cls(dict(data["types"]), roles, dict(data["documents"]))
        return cls({}, {}, {})
