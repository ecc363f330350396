"""Bytes as text: in the encoding that the user states, or else the one that chardet finds."""

import gzip
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import chardet

from ..batching import batch_by_length
from .notes import Notes

PIECE_LENGTH = 2**20
_READ_UNASKED = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
# Too easily confused with those to be read on a guess, but worth naming in a message.
_READ_IF_STATED = ("big5hkscs", "cp932", "cp949", "cp1250", "cp1251", "mac-roman", "utf-32")
_UNDECODED = re.compile("[\udc80-\udcff]")
# Other encodings' bytes may be valid UTF-8 by chance, but then give stray letters of other ranges.
_REAL_UTF8 = re.compile(r"[\x80-\xff\u0800-\U0010ffff]|[^\0-\x7f]{4}")


def open_file(path: Path, mode: str, **options: Any) -> IO[Any]:
    """As `open`, and through gzip if the name ends in .gz."""
    opener: Callable[..., IO[Any]] = gzip.open if path.suffix.lower() == ".gz" else open  # type: ignore[assignment]
    return opener(path, mode, **options)


def pieces(path: Path, encoding: str | None, notes: Notes) -> Iterator[tuple[int, str]]:
    """Each line with its number and its own line end. A very long one comes in several pieces."""
    try:
        if encoding:
            yield from _decoded(path, encoding)
            return
        # ASCII reads alike in all of them, so only the first other bytes call for a choice.
        raw = _numbered(path, "latin-1")
        for done, (number, piece) in enumerate(raw):
            if piece.isascii() and "\0" not in piece:
                yield number, piece
                continue
            ahead = (text for _, text in chain([(number, piece)], raw))
            sample = "".join(next(batch_by_length(ahead, PIECE_LENGTH))) + next(ahead, "")
            guess = _detected(sample.encode("latin-1"), path, number, notes)
            yield from islice(_decoded(path, guess, first_foreign=number), done, None)
            return
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path}: the gzip file is damaged ({error}). Copy it again.") from None


def _numbered(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    number = 1
    with open_file(path, "rt", encoding=encoding, errors="surrogateescape", newline="") as file:
        for piece in iter(partial(file.readline, PIECE_LENGTH), ""):
            yield number, piece
            number += piece.endswith(("\n", "\r"))


def _decoded(path: Path, encoding: str, first_foreign: int = 0) -> Iterator[tuple[int, str]]:
    """`first_foreign` is the line that the encoding was guessed from, if it was."""
    number, may_be_mixed = 1, first_foreign and not encoding.startswith("utf")
    try:
        for count, (number, piece) in enumerate(_numbered(path, encoding)):
            if not piece.isascii():
                if _UNDECODED.search(piece):
                    raise UnicodeError
                if may_be_mixed and _is_utf8(piece.encode(encoding)):
                    raise _mixed(path, first_foreign, number)
            yield number, piece if count else piece.removeprefix("\ufeff")
    except UnicodeError:
        cause = "the lines before it are" if first_foreign else "was stated"
        raise ValueError(
            f"{path}:{number}: the line is not in the encoding {encoding}, as {cause}. Correct "
            "it, save the file as UTF-8, or state its encoding with --encoding."
        ) from None


def _detected(sample: bytes, path: Path, first: int, notes: Notes) -> str:
    """The encoding of the bytes that start at line `first`."""
    lines = {n: line for n, line in enumerate(sample.splitlines(), first) if not line.isascii()}
    found = chardet.detect(
        sample if b"\0" in sample else b"\n".join(lines.values()),
        include_encodings=_READ_UNASKED + _READ_IF_STATED,
        compat_names=False,
    )
    encoding = found["encoding"] or "utf-8"
    if b"\0" in sample and not encoding.startswith(("utf-16", "utf-32")):
        at = first + sample.count(b"\n", 0, sample.index(b"\0"))
        raise ValueError(f"{path}:{at}: the line holds zero bytes. Save the file as text in UTF-8.")
    if encoding.startswith("utf"):
        return encoding
    in_utf8 = [number for number, line in lines.items() if _is_utf8(line)]
    if in_utf8 and (others := [n for n, line in lines.items() if not _as_utf8(line)]):
        raise _mixed(path, others[0], in_utf8[0])
    if encoding not in _READ_UNASKED:
        for number, line in lines.items():
            theirs, western = line.decode(encoding, "replace"), line.decode("cp1252", "replace")
            if theirs != western:
                raise ValueError(
                    f"{path}:{number}: the encoding is in doubt. The line has {_shown(theirs)} in "
                    f"{encoding}, the likeliest, but {_shown(western)} in cp1252. State it, as in "
                    f"--encoding {encoding}, or save the file as UTF-8."
                )
        encoding = "cp1252"
    words = _shown(lines[first].decode(encoding, "replace"))
    guess = f"Guessed the encoding {encoding}; if these words look wrong, state --encoding"
    notes.add(guess, f"{path}:{first}: {words}")
    return encoding


def _as_utf8(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeError:
        return ""


def _is_utf8(line: bytes) -> bool:
    return bool(_REAL_UTF8.search(_as_utf8(line)))


def _mixed(path: Path, other: int, utf8: int) -> ValueError:
    return ValueError(
        f"{path}:{other}: the file mixes encodings: this line is not UTF-8, but line {utf8} is. "
        "Save all of it as UTF-8."
    )


def _shown(line: str) -> str:
    """The words around its first character that is not ASCII."""
    at = next((place for place, character in enumerate(line) if not character.isascii()), 0)
    return repr(line[max(0, at - 15) : at + 20])
