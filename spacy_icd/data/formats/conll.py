"""CoNLL: a token a line with its BIO tag last, and an empty line after each text."""

import re
import string
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from ..records import Record, Refusal
from .extras import packed, unpacked
from .files import layout, to_json, write_text
from .json_values import parse_json
from .source import Source
from .tokens import UNSPACED, Tokenized

# A comment with what tokens and tags can't say: the exact text, and the other keys.
_RECORD = "# record = "
_COMMENT = re.compile(r"# ?\S+ = |# new(doc|par)|-DOCSTART-")
_TAG = re.compile(r"O|[BIESLUM][-_].+")
_TOKEN = re.compile(rf"[^\s{UNSPACED}\u2010-\u2027{re.escape(string.punctuation)}]+|\S")


class _Block(NamedTuple):
    origin: str
    rows: list[list[str]]
    extras: dict[str, Any] | None


def read(source: Source) -> Iterator[Record]:
    is_numbered = all(_is_numbered(block.rows) for block in _blocks(source.quiet()))
    for block in _blocks(source):
        with layout(block.origin, "CoNLL"):
            record = _to_record(block, token_column=int(is_numbered))
        yield Record.parse(record, block.origin)


def write(records: Iterable[Record], path: Path) -> None:
    write_text(map(_from_record, records), path)


def _blocks(source: Source) -> Iterator[_Block]:
    path = source.path
    for is_filled, group in groupby(source.lines(), lambda line: bool(line[1].strip())):
        numbered = list(group)
        rows: list[list[str]] = []
        extras = None
        for number, line in numbered if is_filled else ():
            if line.startswith(_RECORD):
                extras = parse_json(line.removeprefix(_RECORD), path, number)
            elif not _COMMENT.match(line):
                rows.append(_row(line, f"{path}:{number}"))
        if rows or extras is not None:
            yield _Block(f"{path}:{numbered[0][0]}", rows, extras)


def _row(line: str, origin: str) -> list[str]:
    row = re.split(" *\t[ \t]*" if "\t" in line.strip() else "[ \t]+", line.strip(" \t\r\n"))
    if len(row) == 1 and line[0] in " \t":
        row.insert(0, " ")  # Files with a character a line have lines for spaces too.
    if len(row) < 2 or not _TAG.fullmatch(row[-1]):
        raise ValueError(
            f"{origin}: expected a token and, last, a tag such as O, B-Hire or I-Hire, not "
            f"{line.strip()!r:.60}. Correct it, or name the file's format with --from."
        )
    return row


def _is_numbered(rows: list[list[str]]) -> bool:
    first = [row[0] if len(row) > 2 else "" for row in rows]
    return any(first == [str(n + base) for n in range(len(rows))] for base in (0, 1))


def _to_record(block: _Block, token_column: int) -> dict[str, Any]:
    extras = block.extras or {}
    if not block.rows:
        return unpacked(extras, [] if "events" in extras else None)
    tokenized = Tokenized.of([row[token_column] for row in block.rows], extras.get("text"))
    if extras.get("text", tokenized.text) != tokenized.text:
        raise Refusal("the tokens don't spell the text in the comment. Correct or remove that.")
    events = [tokenized.event(*span) for span in _spans(row[-1] for row in block.rows)]
    return unpacked({"text": tokenized.text, **extras}, events)


def _spans(tags: Iterable[str]) -> list[tuple[str, int, int]]:
    """Type, first token and end of each span, in BIO, IOB1, BIOES or BILOU."""
    spans: list[tuple[str, int, int]] = []
    for number, (previous, tag) in enumerate(pairwise(["O", *tags])):
        if tag[0] in "IMEL" and previous[0] in "BIM" and tag[2:] == previous[2:]:
            spans[-1] = (*spans[-1][:2], number + 1)
        elif tag != "O":
            spans.append((tag[2:], number, number + 1))
    return spans


def _from_record(record: Record) -> str:
    if record.is_labelled:
        record = record.changed(events=list(map(_trimmed, record["events"])))
    with layout(record.origin, "CoNLL"):
        # An O would say that someone had looked, so unlabelled text has only its comment.
        rows = list(_tagged(record)) if record.is_labelled else []
    extras: dict[str, Any] = packed(record) | (
        {"events": []} if record.is_labelled and not rows else {}
    )
    is_plain = rows and extras == {"text": Tokenized.of([token for token, _ in rows]).text}
    comment = "" if is_plain and record.text[0] != "\ufeff" else f"{_RECORD}{to_json(extras)}\n"
    return comment + "".join(f"{token}\t{tag}\n" for token, tag in rows) + "\n"


def _trimmed(event: dict[str, Any]) -> dict[str, Any]:
    """Tokens can't hold the white space around a trigger."""
    if "start" not in event:
        return event
    words = event["trigger"].strip()
    start = event["start"] + event["trigger"].index(words)
    return event | {"start": start, "end": start + len(words), "trigger": words}


def _tagged(record: Record) -> Iterator[tuple[str, str]]:
    text, done = record.text, 0
    for start, end, name in record.triggers:
        if start < done:
            raise Refusal(
                f"{text[start:end]!r:.60} ({name}) overlaps another trigger or has two types, and "
                "CoNLL has one tag a token. Keep one of them, or write another format."
            )
        if len(name.split()) > 1:
            raise Refusal(f"a CoNLL tag can't hold the white space in {name!r}. Rename the type.")
        yield from ((token, "O") for token in _TOKEN.findall(text, done, start))
        for number, token in enumerate(_TOKEN.findall(text, start, end)):
            yield token, f"{'I' if number else 'B'}-{name}"
        done = end
    yield from ((token, "O") for token in _TOKEN.findall(text, done))
