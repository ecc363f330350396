"""Event detection for spaCy that learns new event types without forgetting the old ones."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .data.formats import read
    from .discovery.search import discover
    from .pipelines import add_to, blank, table
    from .text.rendering import render
    from .text.results import to_record
    from .training.teaching import forget, relabel, teach

__all__ = [
    "add_to",
    "blank",
    "discover",
    "forget",
    "read",
    "relabel",
    "render",
    "table",
    "teach",
    "to_record",
]

# spaCy imports this package for every user who has it installed, so nothing loads until used.
_HOMES = {
    "add_to": ".pipelines",
    "blank": ".pipelines",
    "discover": ".discovery.search",
    "forget": ".training.teaching",
    "read": ".data.formats",
    "relabel": ".training.teaching",
    "render": ".text.rendering",
    "table": ".pipelines",
    "teach": ".training.teaching",
    "to_record": ".text.results",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
