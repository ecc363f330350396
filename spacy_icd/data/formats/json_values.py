"""The values in a JSON file, one at a time and each with its place."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from .source import MAX_LINE_LENGTH, Source

# Files that were joined end to end have a byte order mark at each seam.
_FILLED = re.compile(r"[^\s\ufeff]")
_DECODER = json.JSONDecoder()


def json_objects(source: Source) -> Iterator[tuple[str, Any]]:
    """From JSON Lines, from arrays, or from objects that take several lines each."""
    starts = (piece.lstrip("\ufeff").strip() for _, piece in source.quiet().pieces())
    start = next(filter(None, starts), "")
    if start.startswith("[") or start == "{" or (start.startswith("{") and start[-1] in ",[{"):
        for number, value in enumerate(_Scanner(source).values(), 1):
            yield f"{source.path}: item {number}", value
    else:
        for number, line in source.lines():
            if text := line.strip().lstrip("\ufeff"):
                yield f"{source.path}:{number}", parse_json(text, source.path, number)


def parse_json(text: str, path: Path, line: int) -> Any:
    with _explained(path, line):
        return json.loads(text)


class _Scanner:
    """Gives the decoder an array's items in turn, so that memory holds one and not the file."""

    def __init__(self, source: Source) -> None:
        self.path, self.pieces = source.path, source.pieces()
        # The text that is held, how far it was read, and the line that it starts in.
        self.text, self.at, self.line = "", 0, 1

    def values(self) -> Iterator[Any]:
        while first := self._peek():
            if first != "[":
                yield self._value()
                continue
            self.at += 1
            for number in count():
                if (mark := self._peek()) == "]":
                    break
                if number and mark != ",":
                    with _explained(self.path, self.line):
                        raise json.JSONDecodeError("Expecting ',' or ']'", self.text, self.at)
                self.at += bool(number)
                yield self._value()
            self.at += 1

    def _peek(self) -> str:
        """The next character that isn't white space, or nothing at the end."""
        while not (found := _FILLED.search(self.text, self.at)):
            self.at = len(self.text)
            if not self._read_more():
                return ""
        self.at = found.start()
        return found[0]

    def _value(self) -> Any:
        self._peek()
        while True:
            with _explained(self.path, self.line):
                try:
                    value, self.at = _DECODER.raw_decode(self.text, self.at)
                    return value
                except json.JSONDecodeError as error:
                    # The longest token that the text's end may have cut is an escaped emoji.
                    if len(self.text) - error.pos > 12 and "Unterminated" not in error.msg:
                        raise
                    failure, line = error, self.line
            if not self._read_more():
                with _explained(self.path, line):
                    raise failure

    def _read_more(self) -> bool:
        self.line += self.text.count("\n", 0, self.at)
        parts = [self.text[self.at :]]
        if (length := len(parts[0])) >= MAX_LINE_LENGTH:
            raise ValueError(
                f"{self.path}:{self.line}: one JSON value is over {MAX_LINE_LENGTH:,} characters "
                "long. Write one record a line."
            )
        wanted = min(2 * length + 2**16, MAX_LINE_LENGTH)
        for _, piece in self.pieces:
            parts.append(piece)
            if (length := length + len(piece)) >= wanted:
                break
        self.text, self.at = "".join(parts), 0
        return len(parts) > 1


@contextmanager
def _explained(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise ValueError(
            f"{path}:{line + error.lineno - 1}: broken JSON at column {error.colno} "
            f"({error.msg}). Write one whole JSON object a line."
        ) from None
    except RecursionError, ValueError:
        raise ValueError(
            f"{path}:{line}: the JSON is nested too deeply or holds a huge number. Simplify it."
        ) from None
