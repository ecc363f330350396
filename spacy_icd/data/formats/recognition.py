"""Which format a file has, told from its name and from the keys of its first objects."""

from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any

from . import doccano, label_studio, omnievent, prodigy, table
from .files import objects_in, suffix_of
from .json_values import json_objects
from .source import Source

_FIRST_OBJECTS, _FIRST_CHARACTERS = 1_000, 5_000_000
_BY_SUFFIX = {
    **dict.fromkeys((".jsonl", ".json", ".ndjson"), "jsonl"),
    **dict.fromkeys((".conll", ".bio", ".iob"), "conll"),
    ".spacy": "docbin",
    ".txt": "text",
    ".csv": "csv",
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys(table.WORKBOOKS, "xlsx"),
    ".parquet": "parquet",
}
# Documents, whose bytes are not their text, and how to get that.
_DOCUMENTS = {
    **dict.fromkeys(
        (".docx", ".doc", ".odt", ".rtf", ".pages"),
        "Save it as plain text in its program, or with `soffice --convert-to txt`",
    ),
    ".pdf": "Save it as plain text, as with `pdftotext`",
    **dict.fromkeys((".html", ".htm"), "Save it as plain text, as with `pandoc --to plain`"),
    ".numbers": "Export it as .xlsx or .csv",
    ".zip": "Unpack it",
}
# A key that only one corpus format has at the top of an object.
_BY_KEY = {"events": "jsonl", "event_list": "duee", "content": "fewfc", "context": "phee"}
_TOOLS = {"prodigy": prodigy, "label_studio": label_studio, "doccano": doccano}


def format_by_name(path: Path) -> str:
    return _BY_SUFFIX.get(suffix_of(path), suffix_of(path))


def known_name(format: str, known: Collection[str], path: Path, verb: str, option: str) -> str:
    """The format's name as `known` spells it."""
    name = format.lower().replace("-", "_").replace("labelstudio", "label_studio")
    if name not in known:
        raise ValueError(
            f"{path}: can't {verb} the format {format!r}. "
            f"Name one with {option}: {', '.join(known)}."
        )
    return name


def refuse_document(path: Path) -> None:
    if (suffix := suffix_of(path)) in _DOCUMENTS and not path.is_dir():
        raise ValueError(
            f"{path}: {suffix} files can't be read. {_DOCUMENTS[suffix]}. A .txt file is read as "
            "one text a line, and a folder of them as one text a file."
        )


def format_of(source: Source) -> str:
    path, source = source.path, source.quiet()
    if path.is_dir():
        return "brat" if any(name.suffix.lower() == ".ann" for name in source.files()) else "text"
    if path.suffix.lower() == ".ann":
        return "brat"
    format = format_by_name(path)
    if format == "text" and table.is_table(source):
        return "tsv"
    return _json_format(source) if format == "jsonl" else format


def _json_format(source: Source) -> str:
    """Unlabelled objects look alike in several formats, so the first telling one decides.

    A tool's keys may also be passing through our own records, so they count only in a file
    that has no `events`.
    """
    tools: dict[str, str] = {}
    has_events, seen = False, 0
    for origin, data in islice(json_objects(source), _FIRST_OBJECTS):
        if seen > _FIRST_CHARACTERS:
            break
        seen += len(str(data))
        if not isinstance(data, dict):
            continue
        format = _corpus_format(data | {"text": ""} if source.text_column in data else data)
        if format == "jsonl" and not data.get("events", True):
            # OmniEvent's texts without events look the same.
            has_events = True
        elif format:
            return "jsonl" if has_events and format != "omnievent" else format
        elif tool := next((name for name in _TOOLS if _TOOLS[name].recognises(data)), None):
            tools.setdefault(tool, origin)
    if has_events or not tools:
        return "jsonl"
    if len(tools) > 1:
        looks = ", but ".join(f"{origin} looks like {name}" for name, origin in tools.items())
        raise ValueError(f"{looks}. Split the file, or name its format with --from.")
    return next(iter(tools))


def _corpus_format(data: dict[str, Any]) -> str | None:
    keys = {key.strip().lower() for key in data}
    if omnievent.recognises(data):
        return "omnievent"
    if "text" not in keys and isinstance(data.get("content"), list):
        return "maven"
    if "content" in keys and "text" not in keys and data.get("events"):
        is_fewfc = any("mentions" in event for event in objects_in(data["events"]))
        return "fewfc" if is_fewfc else "jsonl"
    for key, format in _BY_KEY.items():
        if key in keys and ("text" in keys) == (format in ("jsonl", "duee")):
            return format
    return "textee" if keys >= {"tokens", "event_mentions"} else None
