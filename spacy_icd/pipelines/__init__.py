"""Make, open, run and save pipelines that have our components."""

from .building import add_to, blank, check_components, check_language
from .finding import find_pipe, known_types, needs_triggers, our_components
from .folders import check_output, exists, learned_pipes, load, load_to_teach, save
from .predicting import predict

__all__ = [
    "add_to",
    "blank",
    "check_components",
    "check_language",
    "check_output",
    "exists",
    "find_pipe",
    "known_types",
    "learned_pipes",
    "load",
    "load_to_teach",
    "needs_triggers",
    "our_components",
    "predict",
    "save",
]
