"""The pipeline that follows a workspace's reviews."""

import json
from pathlib import Path

from spacy.language import Language

from .. import pipelines
from ..components.names import ENCODER
from ..data.records import Record
from ..storage.atomic import replacing, restore, write_json
from ..training import teaching
from .workspace import BASE, Workspace

LEARNED, POSITION = "learned", "position.json"
# Each batch refits the types that it touches, so a long backlog is learned in few.
_BATCH = 2_000


class Model:
    """The workspace's pipeline, at some position in its changes. For one thread at a time."""

    def __init__(self, workspace: Workspace, rebuild: bool = False) -> None:
        self.workspace = workspace
        self.position = self.relabelled_at = self.saved_at = 0
        # The last review that couldn't be learned, or a note on one.
        self.problem: str | None = None
        self.nlp = self._base()
        learned = workspace.folder / LEARNED
        restore(learned)
        if learned.is_dir() and not rebuild:
            try:
                self._resume(learned)
            except ValueError, OSError:
                self.nlp = self._base()

    def learn(self) -> None:
        """Follow the next changes, or as many of them as make one batch."""
        backlog = self.workspace.reviews.backlog(self.position, self.relabelled_at, _BATCH)
        for changes in backlog.relabels:
            known = pipelines.known_types(self.nlp)
            teaching.relabel(self.nlp, {old: new for old, new in changes.items() if old in known})
        self.relabelled_at = backlog.relabelled_at
        if taught := [{"text": text} for text, is_taught, _ in backlog.texts if is_taught]:
            teaching.forget(self.nlp, taught)
        records = [record for _, _, own in backlog.texts for record in own]
        if pipelines.needs_triggers(pipelines.our_components(self.nlp)):
            records = [record for record in records if record.is_informative]
        self._teach(records)
        self.position = backlog.position

    def catch_up(self) -> None:
        while self.position < self.workspace.reviews.position:
            self.learn()

    def save(self) -> None:
        """The encoder never changes, so only our components are written."""
        with replacing(self.workspace.folder / LEARNED) as draft:
            for factory, component in pipelines.our_components(self.nlp).items():
                component.to_disk(draft / factory)
            write_json(draft / POSITION, [self.position, self.relabelled_at])
        self.saved_at = self.position

    def _teach(self, records: list[Record]) -> None:
        """A review that can't be learned must not hold up the others."""
        for record in records:
            record.origin = f"{record.text[:40]!r}"
        try:
            notes = teaching.teach(self.nlp, records).notes if records else []
            self.problem = next((note for note in notes if "not learned" in note), self.problem)
        except ValueError as error:
            self.problem = str(error)
            for record in records if records[1:] else ():
                self._teach([record])

    def _base(self) -> Language:
        nlp = pipelines.load(self.workspace.folder / BASE)
        pipelines.find_pipe(nlp, ENCODER).cache.file = self.workspace.folder / "cache.sqlite"
        return nlp

    def _resume(self, learned: Path) -> None:
        position, relabelled_at = json.loads((learned / POSITION).read_bytes())
        if max(position, relabelled_at) > self.workspace.reviews.position:
            raise ValueError("the reviews were restored from an older copy.")
        for factory, component in pipelines.our_components(self.nlp).items():
            component.from_disk(learned / factory)
        self.position = self.saved_at = position
        self.relabelled_at = relabelled_at
