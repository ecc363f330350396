"""The parts that need an optional extra."""

import sys
from importlib import import_module
from typing import Any


def extra(module: str, name: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if error.name == "ray" and sys.version_info >= (3, 15):
            raise ValueError(
                "Ray has no build for Python 3.15. Install spacy_icd with its extra [ray] on "
                "Python 3.14, or run without Ray."
            ) from error
        raise ValueError(
            f"{error.name} is not installed. Install spacy_icd with its extra [{name}]."
        ) from error
