"""The pipeline that follows a workspace's reviews."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from .. import pipelines
from ..components.base import components_of, learn
from ..components.examples import Examples
from ..components.names import ENCODER
from ..components.reader import Reader
from ..data.store import Store
from ..data.versions import Version
from ..storage.atomic import replacing, restore, write_json
from .changes import Relabel
from .workspace import BASE, Workspace, with_all_components

LEARNED, POSITION = "learned", "position.json"
# Each batch refits the types that it touches, so a long backlog is learned in few.
_BATCH = 2_000


class Model:
    """The workspace's pipeline, at some position in its changes. For one thread at a time.

    Its store is always the base pipeline's, with each text's review as its later versions, and
    with the workspace's definitions.
    """

    base: Store
    position: int
    relabelled_at: int

    def __init__(self, workspace: Workspace, rebuild: bool = False) -> None:
        self.workspace = workspace
        # The last review that couldn't be learned, or a note on one.
        self.problem: str | None = None
        self._start()
        learned = workspace.folder / LEARNED
        restore(learned)
        if learned.is_dir() and not rebuild:
            try:
                self._resume(learned)
            except ValueError, OSError:
                self._start()

    @property
    def store(self) -> Store:
        return Examples.of(self.encoder).store

    @property
    def roles(self) -> dict[str, list[str]]:
        return pipelines.known_roles(self.nlp)

    def learn(self) -> None:
        """Follow the next changes, or as many of them as make one batch."""
        backlog = self.workspace.changes.backlog(self.position, self.relabelled_at, _BATCH)
        if backlog is None:
            return self._start()
        for relabel in backlog.relabels:
            renaming, known = relabel.renaming, [*relabel.types, *pipelines.known_types(self.nlp)]
            learn(self.nlp, self.store.relabelled(renaming, known), renaming=renaming)
            self._relabel_base(relabel)
        self.relabelled_at = backlog.relabelled_at
        if not backlog.definitions.items() <= self.store.definitions.items():
            learn(self.nlp, self.store.with_definitions(backlog.definitions))
        self._follow(backlog.reviews)
        self.position = backlog.position

    def catch_up(self) -> None:
        while self.position < self.workspace.changes.position:
            self.learn()

    def save(self) -> None:
        with replacing(self.workspace.folder / LEARNED) as draft:
            for name, pipe in pipelines.learned_pipes(self.nlp).items():
                pipe.to_disk(draft / name)
            write_json(draft / POSITION, [self.position, self.relabelled_at])
        self.saved_at = self.position

    def _follow(self, reviews: Mapping[str, Sequence[Version]]) -> None:
        """A review that can't be learned must not hold up the others."""
        histories = {
            text: [*self.base.versions_of(text), *(new.after(self._last_batch) for new in own)]
            for text, own in reviews.items()
        }
        reader = Reader(self.nlp, self.encoder)
        try:
            records = [own[-1].record for own in reviews.values() if own]
            notes = (note for own in components_of(self.nlp) for note in own.audit(records, reader))
            self.problem = next((note for note in notes if "not learned" in note), self.problem)
            learn(self.nlp, self.store.with_histories(histories), reader)
        except ValueError as error:
            self.problem = str(error)
            for text in reviews if len(reviews) > 1 else ():
                self._follow({text: reviews[text]})

    def _relabel_base(self, relabel: Relabel) -> None:
        self.base = self.base.relabelled(relabel.renaming, [*relabel.types, *self.base.types])

    def _start(self) -> None:
        nlp = with_all_components(pipelines.load(self.workspace.folder / BASE))
        self.nlp, self.encoder = nlp, pipelines.find_pipe(nlp, ENCODER)
        self.encoder.cache.file = self.workspace.folder / "cache.sqlite"
        self.position = self.relabelled_at = self.saved_at = 0
        self.base, self._last_batch = self.store, self.store.next_batch

    def _resume(self, learned: Path) -> None:
        position, relabelled_at = json.loads((learned / POSITION).read_bytes())
        if max(position, relabelled_at) > self.workspace.changes.position:
            raise ValueError("the reviews were restored from an older copy.")
        for name, pipe in pipelines.learned_pipes(self.nlp).items():
            pipe.from_disk(learned / name)
        if self.store is self.base or any(not own.is_current for own in components_of(self.nlp)):
            raise ValueError("what was learned is not whole.")
        for relabel in self.workspace.changes.relabels(0, relabelled_at):
            self._relabel_base(relabel)
        self.position = self.saved_at = position
        self.relabelled_at = relabelled_at
