"""A workspace's texts. Two that differ only in the white space around them are one."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from spacy.util import minibatch

from ..data.records import Record
from ..storage.checksums import digest
from .database import Database

_ACCENTS = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    """As it is searched: whatever its letter case, accents, width and spacing."""
    return " ".join(_ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).split())


class Texts:
    def __init__(self, database: Database) -> None:
        self.database = database

    def __getitem__(self, text_id: int) -> str:
        if (text := self.database.value("SELECT text FROM texts WHERE id = ?", text_id)) is None:
            raise LookupError(f"there is no text {text_id}.")
        return text

    def add(self, records: Iterable[Record]) -> int:
        """Returns how many were new. Blank ones are left out."""
        with self.database.transaction():
            before = self.database.value("SELECT coalesce(max(id), 0) FROM texts")
            for batch in minibatch((new for new in records if new.text.strip()), 1_000):
                self.database.run_many(
                    "INSERT OR IGNORE INTO texts (digest, text, folded, extra) VALUES (?, ?, ?, ?)",
                    [(digest(r.text.strip()), r.text, fold(r.text), _extra(r)) for r in batch],
                )
            query = "INSERT INTO queue (text_id, shuffle) SELECT id, digest FROM texts WHERE id > ?"
            return self.database.run(query, before)

    def find(self, text: str) -> int | None:
        # An older workspace may hold a text both with and without its white space.
        query = "SELECT id FROM texts WHERE digest IN (?1, ?2) ORDER BY digest != ?1"
        return self.database.value(query, digest(text), digest(text.strip()))

    def take_in(self, record: Record) -> tuple[int, Record]:
        """Add a text that isn't blank. Returns its id, and the record on the stored text."""
        self.add([record])
        text_id = self.find(record.text)
        assert text_id
        return text_id, _moved(record, self[text_id])


def _moved(record: Record, text: str) -> Record:
    if text == record.text:
        return record
    shift = len(record.text.lstrip()) - len(record.text) + len(text) - len(text.lstrip())

    def moved(span: Mapping[str, Any]) -> dict[str, Any]:
        result = {key: value for key, value in span.items() if key not in ("trigger", "text")}
        if "start" in span:
            result.update(start=max(0, span["start"] + shift))
            result.update(end=min(len(text), span["end"] + shift))
        if "arguments" in span:
            result["arguments"] = list(map(moved, span["arguments"]))
        return result

    labels = {key: list(map(moved, record[key])) for key in ("events", "rejected") if key in record}
    return Record.parse(record.changed(text=text, **labels), record.origin)


def _extra(record: Record) -> str:
    ours = ("text", "suggestions", "cats", "novelty")
    return json.dumps({key: value for key, value in record.unlabelled().items() if key not in ours})
