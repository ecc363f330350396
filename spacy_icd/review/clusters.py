"""The clusters of a workspace's last search for new types, and teaching one."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any
from uuid import uuid4

from ..data.batching import batch_by_length
from ..data.records import Record
from ..discovery import MIN_CLUSTER_SIZE, search
from ..discovery.clusters import Cluster
from .database import Conflict
from .session import Session
from .worker import STEP_CHARACTERS

SOURCE = "cluster"
# The number of texts that are looked through.
SAMPLE = 2_000


class Clusters:
    def __init__(self, session: Session) -> None:
        self.session, self.workspace = session, session.workspace
        self.progress = {"done": 0, "total": 0}

    def search(self) -> Iterator[None]:
        """A background job."""
        self.progress.update(done=0, total=0)
        nlp, database = self.session.worker.model.nlp, self.workspace.database
        detector = search.detector_of(nlp)
        query = (
            "SELECT text, id FROM queue JOIN texts ON id = text_id "
            "WHERE state != 'reviewed' ORDER BY shuffle LIMIT ?"
        )
        ids: dict[str, int] = dict(map(tuple, database.rows(query, SAMPLE)))
        records = list(search.distinct(list(ids)))
        self.progress.update(total=len(records))
        found: list[Any] = []
        for batch in batch_by_length(records, 2 * STEP_CHARACTERS, lambda record: len(record.text)):
            found += zip(batch, search.findings(nlp, batch, detector, False), strict=True)
            self.progress.update(done=len(found))
            yield
        clusters = search.sort_out(found, detector, detector.clustering, None, MIN_CLUSTER_SIZE)
        result = {
            "texts": len(records),
            "problem": clusters.problem,
            "clusters": [_stored(cluster, ids) for cluster in clusters],
        }
        database.run("REPLACE INTO meta VALUES ('clusters', ?)", json.dumps(result))

    def result(self) -> dict[str, Any]:
        """What a cluster was taught as is read from the reviews, so that it follows them."""
        result = self._load()
        for cluster in result["clusters"] or ():
            for member in cluster["members"]:
                member |= self._standing(member)
        return result

    def teach(self, cluster_id: str, name: str, chosen: Collection[int], reviewer: str) -> int:
        """The chosen members' triggers join the reviews of the texts that they came from."""
        clusters = self._load()["clusters"] or ()
        members = next((own["members"] for own in clusters if own["id"] == cluster_id), None)
        if members is None:
            raise Conflict("A newer search has replaced this cluster.")
        by_text: dict[int, list[dict[str, Any]]] = {}
        for number, member in enumerate(members):
            if number in chosen:
                by_text.setdefault(member["id"], []).append(member)
        records = [self._record(text_id, name, own) for text_id, own in by_text.items()]
        self.session.teach(records, SOURCE, reviewer)
        return sum(map(len, by_text.values()))

    def _record(self, text_id: int, name: str, members: Sequence[dict[str, Any]]) -> Record:
        text = self.workspace.texts[text_id]
        events = [
            {"type": name, "start": own["offset"] + own["start"], "end": own["offset"] + own["end"]}
            for own in members
        ]
        # Nobody has read the other sentences of a longer text.
        checked = [name] if members[0]["sentence"] == text.strip() else []
        return Record.parse({"text": text, "events": events, "checked_types": checked}, "cluster")

    def _standing(self, member: dict[str, Any]) -> dict[str, Any]:
        start, end = (member["offset"] + member[edge] for edge in ("start", "end"))
        current = next(iter(self.workspace.history.versions(member["id"], 1)), {})
        events = (current.get("labels") or {}).get("events", ())
        types = [e["type"] for e in events if e.get("start", end) < end and start < e["end"]]
        return {"types": types, "is_reviewed": current.get("state") == "reviewed"}

    def _load(self) -> dict[str, Any]:
        stored = self.workspace.database.value("SELECT value FROM meta WHERE name = 'clusters'")
        return json.loads(stored or '{"texts": 0, "problem": null, "clusters": null}')


def _stored(cluster: Cluster, ids: dict[str, int]) -> dict[str, Any]:
    members = [
        {
            "id": ids[member.text],
            "sentence": member.sentence,
            "offset": member.text.index(member.sentence),
            "start": member.start,
            "end": member.end,
        }
        for member in cluster.members
    ]
    facts = {name: getattr(cluster, name) for name in ("triggers", "keywords", "cohesion")}
    return {"id": uuid4().hex, **facts, "members": members}
