"""What the formats' readers and writers share."""

import json
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..records import RECORD_KEYS, Record, Refusal
from .decoding import open_file
from .json_values import json_objects
from .source import Source

type Note = Callable[[str], None]


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def layout(origin: str, format: str) -> Iterator[None]:
    """Turn whatever goes wrong in another format's data into a ValueError that names its place."""
    try:
        yield
    except Refusal as error:
        raise ValueError(f"{origin}: {error}") from None
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(
            f"{origin}: this is not in {format}'s layout ({problem}). "
            "Correct it, or name the file's format with --from."
        ) from None


def converted(source: Source, format: str, convert: Callable[[Any, Note], Any]) -> Iterator[Record]:
    """The records that `convert` makes of another format's objects."""
    for origin, data in json_objects(source):
        with layout(origin, format):
            record = convert(data, noting(source, origin))
        yield Record.parse(record, origin)


def noting(source: Source, origin: str) -> Note:
    return lambda remark: source.notes.add(remark, origin)


def uninterpreted(data: Mapping[str, Any]) -> dict[str, Any]:
    """With the keys that would be taken for labels renamed, so that they only pass through."""
    return {
        spare_name(key, data) if key.strip().lower() in RECORD_KEYS[1:] else key: value
        for key, value in data.items()
    }


def spare_name(name: str, taken: Container[str]) -> str:
    """For a key or column that passes through, but whose name we need."""
    while (name := f"source_{name}") in taken:
        pass
    return name


def objects_in(value: Any) -> list[dict[str, Any]]:
    """The objects in what may be a list, for looking at data of unknown shape."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def without(data: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key not in keys}


def to_json(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False)


def write_text(parts: Iterable[str], path: Path) -> None:
    # A lone surrogate in a key that passes through is written as its JSON escape.
    with open_file(path, "wt", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(parts)


def write_json_lines(objects: Iterable[Any], path: Path) -> None:
    write_text((to_json(data) + "\n" for data in objects), path)
