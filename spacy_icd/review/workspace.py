"""A workspace folder: the reviews, and the pipeline that they started from."""

from collections.abc import Callable, Sequence
from pathlib import Path

from .. import pipelines
from ..components.names import RECOMMENDER
from ..data.records import Record
from ..storage.checksums import digest
from .database import Database
from .queue import Queue
from .reviews import Reviews

DATABASE, BASE = "reviews.sqlite", "base"


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.database = Database(folder / DATABASE)
        self.reviews, self.queue = Reviews(self.database), Queue(self.database)

    def close(self) -> None:
        self.database.close()

    @staticmethod
    def check(folder: Path, pipeline: str | None) -> None:
        """Before anything is written."""
        if (folder / BASE).is_dir() and (folder / DATABASE).is_file():
            return
        own = (DATABASE, f".{BASE}", f".{DATABASE}", ".DS_Store")
        if folder.is_file() or any(not path.name.startswith(own) for path in folder.glob("*")):
            raise ValueError(f"{folder} is neither a workspace nor empty. Name a new folder.")
        if not pipeline:
            raise ValueError(
                f"{folder} is no workspace yet. Start it with --pipeline blank:en, or yours."
            )

    def start_from(self, pipeline: str, encoder: str | None = None) -> bool:
        """Copy the pipeline in, and say so, unless the workspace has one."""
        if (self.folder / BASE).is_dir():
            return False
        nlp = pipelines.load_to_teach(pipeline, encoder)
        recommender = pipelines.find_pipe(nlp, RECOMMENDER)
        self.reviews.add_types(pipelines.known_types(nlp))
        self.reviews.define(recommender.examples.store.definitions)
        pipelines.save(nlp, self.folder / BASE)
        return True

    @staticmethod
    def check_export(folder: Path, path: Path) -> None:
        path, folder = path.resolve(), folder.resolve()
        if path in (folder, folder / DATABASE) or path.is_relative_to(folder / BASE):
            raise ValueError(f"{path} is the workspace's own. Name another place.")

    def add(
        self, source: str, records: Sequence[Record], is_in_base: Callable[[str], bool]
    ) -> None:
        """Labelled records from outside the page. Other labels are a text's later version."""
        with self.database.transaction():
            for version in self.reviews.interpret(records, is_in_base):
                record = records[version.place[1]]
                if record.is_labelled and "checked_types" not in record:
                    record = record.changed(checked_types=sorted(version.looked_for))
                labels = digest(version.events, version.rejected, sorted(version.looked_for))
                self.reviews.put(f"{source}:{labels}", record, meaning=version)
