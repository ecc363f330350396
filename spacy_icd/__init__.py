"""Event detection for spaCy that learns new event types without forgetting the old ones."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .discovery.search import discover
    from .formats import read
    from .learning.teaching import forget, relabel, teach
    from .pipelines import add_to, blank
    from .rendering import render

__all__ = ["add_to", "blank", "discover", "forget", "read", "relabel", "render", "teach"]

# spaCy imports this package for every user who has it installed, so nothing loads until used.
_HOMES = {
    "add_to": ".pipelines",
    "blank": ".pipelines",
    "discover": ".discovery.search",
    "forget": ".learning.teaching",
    "read": ".formats",
    "relabel": ".learning.teaching",
    "render": ".rendering",
    "teach": ".learning.teaching",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
