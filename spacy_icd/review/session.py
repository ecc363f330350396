"""What the routes share."""

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .. import pipelines
from ..data.records import Record
from ..data.types import check_roles
from .worker import Worker
from .workspace import Workspace

REMEMBERED_REQUESTS = 10_000


@dataclass
class Session:
    workspace: Workspace
    worker: Worker

    @property
    def model_version(self) -> str:
        """It follows what is saved, since every prediction waits until that is learned."""
        return f"{self.workspace.id}-{self.workspace.changes.position}"

    async def ask[Result](self, job: Callable[[], Result]) -> Result:
        """Waiting holds no thread, so quick requests never queue behind slow ones."""
        return await asyncio.wrap_future(self.worker.ask(job))

    async def predict(self, records: Sequence[Record]) -> list[Record]:
        return await self.ask(lambda: list(pipelines.predict(self.worker.model.nlp, records)))

    def teach(self, records: Sequence[Record], source: str, reviewer: str) -> int:
        check_roles(records, self.worker.model.roles)
        is_in_base = self.worker.model.base.examples.__contains__
        return self.workspace.reviews.teach(records, source, reviewer, is_in_base)

    def write[Answer](self, key: str | None, action: Callable[[], Answer]) -> Answer:
        """All of `action` or none. A request that repeats a key only gets the first answer."""
        database = self.workspace.database
        with database.transaction():
            if key and (earlier := self.answer_to(key)):
                return earlier["answer"]
            answer = action()
            if key:
                database.run("INSERT INTO requests VALUES (NULL, ?, ?)", key, json.dumps(answer))
                query = "DELETE FROM requests WHERE id <= last_insert_rowid() - ?"
                database.run(query, REMEMBERED_REQUESTS)
        self.worker.wake()
        return answer

    def answer_to(self, key: str) -> dict[str, Any] | None:
        stored = self.workspace.database.value("SELECT answer FROM requests WHERE key = ?", key)
        return stored and {"answer": json.loads(stored)}
