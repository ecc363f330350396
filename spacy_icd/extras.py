"""The parts that need an optional extra."""

from importlib import import_module
from typing import Any


def extra(module: str, name: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ValueError(
            f"{error.name} is not installed. Install spacy_icd with its extra [{name}]."
        ) from error
