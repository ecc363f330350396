"""Give a command the variables of `spacy project run` as they were typed."""

import json
import os
import sys
from collections.abc import Sequence
from typing import Any

from typer.core import TyperGroup
from weasel.util import commands

# How the project's process tells its commands what was typed.
_TYPED_VERSION = "SPACY_ICD_TYPED_VERSION"


def note_typed_version(argv: Sequence[str] = sys.argv) -> None:
    """weasel reads `--vars.version 1.10` as the number 1.1. spaCy imports us before it does."""
    words = [word for argument in argv for word in argument.split("=", 1)]
    if words[1:3] == ["project", "run"] and "--vars.version" in words[:-1]:
        os.environ[_TYPED_VERSION] = words[words.index("--vars.version") + 1]


def as_typed(version: str) -> str:
    """The version as it was typed, if it came here as a number."""
    typed = os.environ.get(_TYPED_VERSION, version)
    try:
        return typed if str(json.loads(typed)) == version else version
    except ValueError:
        return version


class Unquoting(TyperGroup):
    """On Windows, weasel leaves a script's quotes in the arguments. No path there can have one."""

    def parse_args(self, context: Any, arguments: list[str]) -> list[str]:
        if commands.is_windows:
            arguments = [
                word[1:-1] if word[1:] and word[0] == word[-1] == '"' else word
                for word in arguments
            ]
        return super().parse_args(context, arguments)
