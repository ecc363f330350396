"""Text files as people save them: lines and JSON objects, each with its place in the file."""

import gzip
import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from io import StringIO
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import IO, Any

import chardet

from ..batching import batch_by_length
from ..records import MAX_TEXT_LENGTH, Record, Refusal

MAX_LINE_LENGTH, MAX_JSON_LENGTH = 200_000_000, 500_000_000
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252")
_SAMPLE_BYTES = 200_000


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_file(path: Path, mode: str, **options: Any) -> IO[Any]:
    opener: Callable[..., IO[Any]] = gzip.open if path.suffix.lower() == ".gz" else open  # type: ignore[assignment]
    return opener(path, mode, **options)


def lines(path: Path, newline: str | None = None) -> Iterator[tuple[int, str]]:
    number = 0
    try:
        with open_file(path, "rt", encoding=_encoding(path), newline=newline) as file:
            for number, line in enumerate(_bounded_lines(file), 1):
                if len(line) == MAX_LINE_LENGTH:
                    raise ValueError(
                        f"{path}:{number}: the line reaches {MAX_LINE_LENGTH:,} characters. "
                        "Write one record a line."
                    )
                yield number, line
    except UnicodeError as error:
        raise ValueError(
            f"{path}: after line {number}, the bytes are not text in one encoding ({error}). "
            "Save the file as UTF-8."
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path}: the gzip file is damaged ({error}). Copy it again.") from None


def document_text(path: Path) -> str:
    """The file with its own line ends, so offsets fit it; reading stops past the limit."""
    text = ""
    for _, line in lines(path, newline=""):
        text += line
        if len(text) > MAX_TEXT_LENGTH:
            break
    return text


def visible_files(folder: Path) -> list[Path]:
    """The files in and below a folder, relative to it, without the hidden ones."""
    names = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    return [name for name in names if not any(part.startswith(".") for part in name.parts)]


def json_objects(path: Path) -> Iterator[tuple[str, Any]]:
    """The values of a JSON Lines file, or of a file that is one JSON array or object."""
    numbered = lines(path)
    # Files that were joined end to end have a byte order mark at each seam.
    filled = ((n, text) for n, line in numbered if (text := line.strip().lstrip("\ufeff")))
    for first, start in islice(filled, 1):
        if start.startswith("[") or start == "{":
            rest = (line for _, line in numbered)
            whole = parse_json(_joined(chain([start, "\n"], rest), path), path, first)
            for number, value in enumerate(whole if isinstance(whole, list) else [whole], 1):
                yield f"{path}: item {number}", value
        else:
            for number, text in chain([(first, start)], filled):
                yield f"{path}:{number}", parse_json(text, path, number)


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


def converted(path: Path, format: str, convert: Callable[[Any], Any]) -> Iterator[Record]:
    """The records that `convert` makes of another format's objects."""
    for origin, data in json_objects(path):
        with layout(origin, format):
            record = convert(data)
        yield Record.parse(record, origin)


def objects_in(value: Any) -> list[dict[str, Any]]:
    """The objects in what may be a list, for looking at data of unknown shape."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def without(data: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key not in keys}


def to_json(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False)


def write_text(parts: Iterable[str], path: Path) -> None:
    # A lone surrogate in a key that passes through is written as its JSON escape.
    with open_file(path, "wt", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(parts)


def write_json_lines(objects: Iterable[Any], path: Path) -> None:
    write_text((to_json(data) + "\n" for data in objects), path)


def _joined(parts: Iterable[str], path: Path) -> str:
    whole = StringIO()
    for part in parts:
        if whole.tell() + whole.write(part) > MAX_JSON_LENGTH:
            raise ValueError(
                f"{path}: one JSON value is over {MAX_JSON_LENGTH:,} characters long. "
                "Write one record a line."
            )
    return whole.getvalue()


def _bounded_lines(file: IO[Any]) -> Iterator[Any]:
    return iter(partial(file.readline, MAX_LINE_LENGTH), file.read(0))


def _encoding(path: Path) -> str:
    with open_file(path, "rb") as file:
        early = takewhile(lambda _: file.tell() <= MAX_LINE_LENGTH, _bounded_lines(file))
        telling = (line for line in early if not line.isascii())
        sample = b"".join(next(batch_by_length(telling, _SAMPLE_BYTES), []))
    return chardet.detect(sample, include_encodings=ENCODINGS)["encoding"] or "utf-8"


def parse_json(text: str, path: Path, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"{path}:{line + error.lineno - 1}: broken JSON at column {error.colno} "
            f"({error.msg}). Write one whole JSON object a line."
        ) from None
    except RecursionError, ValueError:
        raise ValueError(
            f"{path}:{line}: the JSON is nested too deeply or holds a huge number. Simplify it."
        ) from None
