"""Make, open, run and save pipelines that have our components."""

from .building import add_to, blank, check_components, check_language
from .finding import find_pipe, known_roles, known_types, needs_triggers, our_components
from .folders import exists, learned_pipes, load, load_to_teach, save, saved_names
from .predicting import describe, predict
from .tables import table, table_layout

__all__ = [
    "add_to",
    "blank",
    "check_components",
    "check_language",
    "describe",
    "exists",
    "find_pipe",
    "known_roles",
    "known_types",
    "learned_pipes",
    "load",
    "load_to_teach",
    "needs_triggers",
    "our_components",
    "predict",
    "save",
    "saved_names",
    "table",
    "table_layout",
]
