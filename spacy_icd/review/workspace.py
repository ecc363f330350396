"""A workspace folder: the reviews, and the pipeline that they started from."""

from pathlib import Path

from spacy.language import Language

from .. import pipelines
from ..components.names import DEFAULT_COMPONENTS, RECOMMENDER
from .changes import Changes
from .database import Database
from .history import History
from .queue import Queue
from .relabelling import Relabelling
from .reviews import Reviews
from .texts import Texts
from .types import Types
from .upgrading import upgrade

DATABASE, BASE = "reviews.sqlite", "base"


def with_all_components(nlp: Language) -> Language:
    """The page reviews triggers, status and arguments, and an older pipeline may lack some."""
    if pipelines.our_components(nlp).keys() >= set(DEFAULT_COMPONENTS):
        return nlp
    return pipelines.add_to(nlp, components=DEFAULT_COMPONENTS)


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.database = database = Database(folder / DATABASE, upgrade)
        self.texts, self.types, self.changes = Texts(database), Types(database), Changes(database)
        self.reviews, self.history = Reviews(database), History(database)
        self.queue, self.relabelling = Queue(database), Relabelling(database)

    @property
    def id(self) -> str:
        return self.database.value("SELECT value FROM meta WHERE name = 'id'")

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
        nlp = with_all_components(pipelines.load_to_teach(pipeline, encoder))
        recommender = pipelines.find_pipe(nlp, RECOMMENDER)
        self.types.add(pipelines.known_types(nlp))
        self.types.define(recommender.examples.store.definitions)
        pipelines.save(nlp, self.folder / BASE)
        return True

    @staticmethod
    def check_export(folder: Path, path: Path) -> None:
        path, folder = path.resolve(), folder.resolve()
        if path in (folder, folder / DATABASE) or path.is_relative_to(folder / BASE):
            raise ValueError(f"{path} is the workspace's own. Name another place.")
