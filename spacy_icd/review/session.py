"""What the routes share."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .. import pipelines
from ..data.records import Record
from .worker import Worker
from .workspace import Workspace


@dataclass
class Session:
    workspace: Workspace
    worker: Worker

    @property
    def model_version(self) -> str:
        """It follows what is saved, since every prediction waits until that is learned."""
        name = self.workspace.database.value("SELECT value FROM meta WHERE name = 'id'")
        return f"{name}-{self.workspace.reviews.position}"

    async def ask[Result](self, job: Callable[[], Result]) -> Result:
        """Waiting holds no thread, so quick requests never queue behind slow ones."""
        return await asyncio.wrap_future(self.worker.ask(job))

    async def predict(self, records: Sequence[Record]) -> list[Record]:
        return await self.ask(lambda: list(pipelines.predict(self.worker.model.nlp, records)))
