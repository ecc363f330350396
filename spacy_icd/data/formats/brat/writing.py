"""Records as a brat collection, with the configs that it needs to open them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path

from ...records import STATUSES, Record
from ..extras import packed
from ..files import to_json, without, write_text
from ..links import ARGUMENT
from ..offsets import Event
from .manifest import MANIFEST, SHOWN, UNLABELLED, Manifest

_OWN = re.compile(rf"\d{{7,}}\.(txt|ann)|(annotation|visual)\.conf|{MANIFEST}|\.stats_cache")
# brat ends a line at each of these.
_IN_LINE = re.compile("[^\r\n\v\f\x1c-\x1e\x85\u2028\u2029]+")


def is_own(name: str) -> bool:
    """Whether a file of this name belongs to a collection that we wrote."""
    return bool(_OWN.fullmatch(name))


def write(records: Iterable[Record], folder: Path) -> None:
    folder.mkdir()
    manifest = Manifest({}, {}, {})
    for number, record in enumerate(records, 1):
        name = f"{number:07}"
        if record.text.startswith("\ufeff"):
            raise ValueError(f"{record.origin}: the text starts with a byte order mark. Remove it.")
        write_text(_annotations(record, manifest), folder / f"{name}.ann")
        write_text([record.text], folder / f"{name}.txt")
        extras = without(packed(record, [UNLABELLED], SHOWN), "text")
        manifest.documents[name] = extras | ({} if record.is_labelled else {UNLABELLED: True})
    write_text((f"{line}\n" for line in _annotation_config(manifest)), folder / "annotation.conf")
    write_text((f"{line}\n" for line in _visual_config(manifest)), folder / "visual.conf")
    write_text([to_json(manifest._asdict())], folder / MANIFEST)


def _annotations(record: Record, manifest: Manifest) -> Iterator[str]:
    spans: dict[tuple[str, int, int], str] = {}

    def span(label: str, item: Event) -> str:
        return spans.setdefault((label, item["start"], item["end"]), f"T{len(spans) + 1}")

    lines = []
    for number, event in enumerate((e for e in record.get("events", ()) if "start" in e), 1):
        name, fillers = _ascii_name(event["type"], manifest.types, "Type"), Counter[str]()
        links = [f"{name}:{span(name, event)}"]
        for argument in event.get("arguments", ()):
            fillers[role := _ascii_name(argument["role"], manifest.roles, "Role")] += 1
            place = fillers[role] if fillers[role] > 1 else ""
            links.append(f"{role}{place}:{span(ARGUMENT, argument)}")
        lines.append(f"E{number}\t{' '.join(links)}\n")
        if "status" in event:
            lines.append(f"A{number}\tStatus E{number} {event['status']}\n")
    for (label, start, end), key in spans.items():
        # A span can't cross a line in brat, so it has a fragment on each.
        parts = list(_IN_LINE.finditer(record.text, start, end))
        offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
        yield f"{key}\t{label} {offsets}\t{' '.join(part[0] for part in parts)}\n"
    yield from lines


def _ascii_name(name: str, taken: dict[str, str], kind: str) -> str:
    """brat's configs allow only ASCII letters, digits, _ and -."""
    stem = re.sub(r"[^A-Za-z0-9_-]", "_", name) if name.isascii() else ""
    # It takes digits at the end of a role for the number of its filler.
    end = "_" if kind == "Role" else ""
    plain = [stem + end * stem[-1].isdigit()] if stem[:1].isalpha() and stem != ARGUMENT else []
    candidates = chain(plain, (f"{kind}_{number}{end}" for number in count(1)))
    return next(free for free in candidates if taken.setdefault(free, name) == name)


def _annotation_config(manifest: Manifest) -> Iterator[str]:
    yield from ("[entities]", ARGUMENT, "[relations]")
    yield "<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>"
    yield "[events]"
    roles = ", ".join(f"{role}*:{ARGUMENT}" for role in manifest.roles)
    yield from (f"{name}\t{roles}".strip() for name in manifest.types)
    yield from ("[attributes]", f"Status\tArg:<EVENT>, Value:{'|'.join(STATUSES)}")


def _visual_config(manifest: Manifest) -> Iterator[str]:
    """Has brat show the true names."""
    yield "[labels]"
    for name, true in (*manifest.types.items(), *manifest.roles.items()):
        yield f"{name} | {' '.join(true.replace('|', '/').split())}"
    yield "[drawing]"
