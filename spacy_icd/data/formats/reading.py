"""Reading a file of any format, and saying what was read."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..records import Record
from ..validation import SOURCE_ARGUMENTS
from . import (
    brat,
    conll,
    docbin,
    doccano,
    duee,
    fewfc,
    jsonl,
    label_studio,
    maven,
    omnievent,
    phee,
    plain_text,
    prodigy,
    table,
    textee,
)
from .extras import HAS_STRAY_DETAILS
from .files import objects_in
from .recognition import format_of, known_name, refuse_document
from .source import Source

READERS: dict[str, Callable[[Source], Iterator[Record]]] = {
    "jsonl": jsonl.read,
    "docbin": docbin.read,
    "duee": duee.read,
    "fewfc": fewfc.read,
    "phee": phee.read,
    "omnievent": omnievent.read,
    "textee": textee.read,
    "maven": maven.read,
    "label_studio": label_studio.read,
    **dict.fromkeys(("doccano", "doccano_relations"), doccano.read),
    **dict.fromkeys(("prodigy", "prodigy_relations"), prodigy.read),
    "brat": brat.read,
    "conll": conll.read,
    **dict.fromkeys(("csv", "tsv", "xlsx", "parquet"), table.read),
    "text": plain_text.read,
}
_LABEL_KEY = re.compile(
    r"(?i)(.*[_ ])?(labels?|annotations?|entities|spans|events?|triggers?|标签)"
    r"|event[_ ](types?|list|mentions)|accept|doc\..*"
)


class Input:
    """A file's records, streamed each time it is iterated, and then a report on them.

    It takes the options of `read`. If `is_strict`, a file that has labels only in keys that
    weren't understood is refused at its end, unless its format was named.
    """

    def __init__(
        self, path: str | Path, format: str | None = None, is_strict: bool = False, **options: Any
    ) -> None:
        self.path = path = Path(path)
        if not path.exists():
            raise ValueError(f"{path}: there is no such file. Check the path.")
        if not (path.is_file() or path.is_dir()):
            raise ValueError(f"{path}: a pipe or device can't be read twice. Save it to a file.")
        refuse_document(path)
        self._source = Source(path, **options)
        _check_encoding(self._source.encoding)
        self.format = known_name(format or format_of(self._source), READERS, path, "read", "--from")
        self._is_strict, self._counts = is_strict and not format, Counter[str]()
        self.notes = self._source.notes

    def __iter__(self) -> Iterator[Record]:
        source = self._source.quiet()
        self.notes, self._counts = source.notes, Counter()
        unread: dict[str, None] = {}
        for record in READERS[self.format](source):
            if source.texts_only:
                self._counts["texts"] += 1
                yield record
                continue
            # Our own records may have been labelled in a tool, beside their empty "events".
            is_open = not record.get("events") if self.format == "jsonl" else "events" not in record
            if is_open and not record.rejected and (keys := _label_keys(record)):
                unread |= dict.fromkeys(keys)
                self.notes.add(f"Read no labels from {', '.join(map(repr, keys))}", record.origin)
            yield self._counted(self._chosen(record))
        is_by_label = source.event_labels and self.format != "label_studio"
        if is_by_label and self._counts["labelled"] and not self._counts["events"]:
            raise ValueError(f"{self.path}: no label is one of --event-labels. Check the spelling.")
        if unread and self._is_strict and not self._counts["labelled"]:
            raise ValueError(
                f"{self.path}: no events were found, but {list(unread)} may hold labels. Name the "
                'tool that made the file with --from, or put them under "events" (in a table, '
                f'under "type"). If they are no events, --from {self.format} passes them through.'
            )

    def report(self) -> str:
        """What the last pass read, and what it skipped, joined or guessed."""
        counts = self._counts
        line = f"Read {counts['texts']:,} texts from {self.path} as {self.format}"
        if not self._source.texts_only:
            kinds = ("with events", "with no event", "unlabelled")
            line += ": " + ", ".join(f"{counts[kind]:,} {kind}" for kind in kinds if counts[kind])
        return "\n  ".join([line.removesuffix(": "), *self.notes])

    def _chosen(self, record: Record) -> Record:
        chosen = self._source.event_labels
        # Label Studio's reader has chosen already, and perhaps by a control's name.
        if not chosen or not record.is_labelled or self.format == "label_studio":
            return record
        for name in sorted(record.types.difference(chosen)):
            self.notes.add(f"Left out {name!r}, which isn't among --event-labels", record.origin)
        return record.changed(events=[e for e in record["events"] if e["type"] in chosen])

    def _counted(self, record: Record) -> Record:
        events = record.get("events")
        kind = "unlabelled" if events is None else "with events" if events else "with no event"
        self._counts.update(["texts", kind], labelled=events is not None, events=len(events or ()))
        if record.pop(HAS_STRAY_DETAILS, False):
            remark = "Left out the details of events that were changed or deleted in the tool"
            self.notes.add(remark, record.origin)
        for event in events or ():
            if SOURCE_ARGUMENTS in event and "arguments" not in event:
                remark = f"Kept arguments without a certain place as {SOURCE_ARGUMENTS!r}, unread"
                self.notes.add(remark, record.origin)
        return record


def _label_keys(record: Record) -> list[str]:
    """The keys that look like labels, by their name or by what they hold."""
    return [
        key
        for key, value in record.items()
        if value
        and key not in ("suggestions", "cats", "novelty")
        and (_LABEL_KEY.fullmatch(key) or _has_labels(value))
    ]


def _has_labels(value: Any) -> bool:
    return any(item.keys() & {"label", "labels", "trigger"} for item in objects_in(value))


def _check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise ValueError(
            f"there is no encoding {encoding!r}. Name one such as utf-8, cp1252, gb18030 or big5."
        ) from None
