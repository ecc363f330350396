"""Make, open, run and save pipelines that have our components."""

from .building import (
    COMPONENTS,
    add_to,
    blank,
    check_components,
    check_language,
    check_output,
    exists,
    find_pipe,
    known_types,
    load,
    load_to_teach,
    needs_triggers,
    optional_pipe,
    our_components,
    predict,
    save,
)

__all__ = [
    "COMPONENTS",
    "add_to",
    "blank",
    "check_components",
    "check_language",
    "check_output",
    "exists",
    "find_pipe",
    "known_types",
    "load",
    "load_to_teach",
    "needs_triggers",
    "optional_pipe",
    "our_components",
    "predict",
    "save",
]
