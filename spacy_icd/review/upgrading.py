"""A workspace of format version 1, as it is opened. No other module knows its tables.

It had a row for each source that spoke of a text. They become that text's versions, in order.
"""

import json

from ..data.records import Record
from ..storage.checksums import digest
from .contributions import Contribution
from .database import Database
from .reviews import PAGE, Review, Reviews
from .texts import fold


def upgrade(database: Database) -> None:
    database.run("REPLACE INTO meta SELECT name, value FROM old_meta")
    database.run("INSERT INTO types (name) SELECT name FROM old_types ORDER BY rowid")
    texts = database.rows("SELECT id, digest, text, extra FROM old_texts")
    database.run_many(
        "INSERT INTO texts VALUES (?, ?, ?, ?, ?)",
        [(id, old, text, fold(text), extra) for id, old, text, extra in texts],
    )
    database.run_many(
        "UPDATE OR IGNORE texts SET digest = ? WHERE id = ?",
        [(digest(text.strip()), id) for id, _, text, _ in texts if text != text.strip()],
    )
    database.run("INSERT INTO queue (text_id, shuffle) SELECT text_id, shuffle FROM old_queue")
    reviews = Reviews(database)
    for (text_id,) in database.rows("SELECT text_id FROM old_queue WHERE state = 'skipped'"):
        reviews.revise(text_id, Review(state="skipped"), PAGE, "")
    for id, text_id, source, labels, outcomes in database.rows(
        "SELECT id, text_id, source, labels, outcomes FROM old_reviews ORDER BY id"
    ):
        record, current = (
            Record(text=reviews.texts[text_id], **json.loads(labels)),
            reviews.get(text_id),
        )
        # Where two rows gave one trigger different types, the later one holds.
        earlier = frozenset(name for _, old in current.contributions for name in old.types)
        said = Contribution.of(source, record, id).changed(ruled_out=earlier)
        review = current._replace(
            contributions=[*current.contributions, said],
            outcomes=json.loads(outcomes) or current.outcomes,
        )
        reviews.revise(text_id, review, source, "")
    database.run("UPDATE reviews SET saved_at = NULL")
    database.run("DELETE FROM changes")
    database.run("INSERT INTO changes (id, text_id, relabel) SELECT * FROM old_changes")
