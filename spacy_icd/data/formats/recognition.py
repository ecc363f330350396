"""Which format a file has, told from its name and from the keys of its objects."""

from pathlib import Path
from typing import Any

from ..records import MAX_TEXT_LENGTH
from . import doccano, label_studio, omnievent, prodigy
from .files import json_objects, suffix_of, visible_files

_BY_SUFFIX = {
    **dict.fromkeys((".jsonl", ".json", ".ndjson"), "jsonl"),
    **dict.fromkeys((".conll", ".bio", ".iob"), "conll"),
    ".spacy": "docbin",
    ".txt": "text",
    ".csv": "csv",
    ".tsv": "tsv",
}
# A key that only one corpus format has at the top of an object.
_BY_KEY = {"events": "jsonl", "event_list": "duee", "content": "fewfc", "context": "phee"}
_TOOLS = {"prodigy": prodigy, "label_studio": label_studio, "doccano": doccano}


def format_by_name(path: Path) -> str:
    return _BY_SUFFIX.get(suffix_of(path), suffix_of(path))


def format_of(path: Path) -> str:
    if path.is_dir():
        return (
            "brat" if any(name.suffix.lower() == ".ann" for name in visible_files(path)) else "text"
        )
    if path.suffix.lower() == ".ann":
        return "brat"
    format = format_by_name(path)
    return _json_format(path) if format == "jsonl" else format


def _json_format(path: Path) -> str:
    """Unlabelled objects look alike in several formats, so the first telling one decides.

    A tool's keys may also be passing through our own records, so they count only in a file
    that has no `events`.
    """
    tools: dict[str, str] = {}
    has_events = False
    for origin, data in json_objects(path):
        if not isinstance(data, dict):
            continue
        if len(str(data.get("text"))) > MAX_TEXT_LENGTH:
            break  # Every reader refuses the file there.
        format = _corpus_format(data)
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
    for key, format in _BY_KEY.items():
        if key in keys and ("text" in keys) == (format in ("jsonl", "duee")):
            return format
    return "textee" if keys >= {"tokens", "event_mentions"} else None
