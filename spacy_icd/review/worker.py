"""The one thread that uses the model: it learns, then answers, then looks through the queue."""

import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from threading import Event, Thread
from typing import Any

from .. import pipelines
from ..data.batching import batch_by_length
from ..data.records import Record
from .model import Model
from .workspace import Workspace

# After each change: how many texts at the queue's head are kept fresh, and how many more are
# looked through for better ones.
FRESH_HEAD, EXPLORED = 6, 600
# Work in the background is cut to about this many characters, so that a save waits little.
STEP_CHARACTERS = 300
SAVE_AFTER_SECONDS = 20
RETRY_SECONDS = 5

logger = logging.getLogger(__name__)


class Worker(Thread):
    def __init__(self, workspace: Workspace, model: Model) -> None:
        super().__init__(name="spacy_icd review", daemon=True)
        self.workspace = workspace
        self.model = model
        self.is_idle = False
        self.failure: str | None = None
        # Long jobs by name. They yield between their steps, and take turns.
        self.background: dict[str, Iterator[None]] = {}
        self._jobs: deque[tuple[int, Callable[[], Any], Future]] = deque()
        self._wake, self._stopping = Event(), False
        self._explored, self._learned_at = 0, time.monotonic()

    def wake(self) -> None:
        self.is_idle, self._explored = False, 0
        self._wake.set()

    def ask[Result](self, job: Callable[[], Result]) -> Future[Result]:
        """Run `job` once the model has learned all that is saved by now."""
        future: Future[Result] = Future()
        self._jobs.append((self.workspace.changes.position, job, future))
        self._wake.set()
        return future

    def run_in_background(self, name: str, job: Iterator[None]) -> None:
        """Unless one of that name is running."""
        self.background.setdefault(name, job)
        self.wake()

    def score_all(self) -> Iterator[None]:
        """A background job that brings every unreviewed text up to what has been learned by now."""
        position = self.model.position
        for state in ("open", "skipped"):
            while texts := _first_step(self.workspace.queue.stalest(position, 32, state)):
                self.score(texts)
                yield

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()
        self.join()
        if self.model.saved_at != self.model.position:
            self.model.save()

    def score(self, texts: Sequence[tuple[int, str]]) -> None:
        found = pipelines.predict(self.model.nlp, (Record(text=text) for _, text in texts))
        scored = {
            text_id: {key: record[key] for key in ("events", "suggestions")}
            for (text_id, _), record in zip(texts, found, strict=True)
        }
        examples = Counter({label: len(own) for label, own in self.model.store.by_type.items()})
        self.workspace.queue.store(scored, self.model.position, examples)

    def run(self) -> None:
        while not self._stopping:
            self._wake.clear()
            try:
                has_worked = self._step()
                self.failure = None
            except Exception as error:
                # The message may quote a text, so only the page gets it.
                logger.error(
                    "Learning failed with %s, and will be tried again.", type(error).__name__
                )
                self.failure = str(error) or type(error).__name__
                self.background.clear()
                while self._jobs:
                    if (future := self._jobs.popleft()[2]).set_running_or_notify_cancel():
                        future.set_exception(OSError(self.failure))
                has_worked = False
            if not has_worked:
                self.is_idle = not self._wake.is_set() and not self.failure
                self._wake.wait(RETRY_SECONDS)
            self.is_idle = False

    def _step(self) -> bool:
        model, queue = self.model, self.workspace.queue
        if self._jobs and self._jobs[0][0] <= model.position:
            _, job, future = self._jobs.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except Exception as error:
                    future.set_exception(error)
        elif model.position < self.workspace.changes.position:
            model.learn()
            self._explored, self._learned_at = 0, time.monotonic()
        elif texts := _first_step(queue.stale_heads(model.position, FRESH_HEAD)):
            self.score(texts)
        elif self.background:
            for name, steps in list(self.background.items()):
                if next(steps, True):
                    self.background.pop(name, None)
        elif model.saved_at != model.position and (
            time.monotonic() - self._learned_at > SAVE_AFTER_SECONDS
        ):
            model.save()
        elif self._explored < EXPLORED and (
            texts := _first_step(queue.stalest(model.position, 32))
        ):
            self.score(texts)
            self._explored += len(texts)
        else:
            return False
        return True


def _first_step(texts: Sequence[tuple[int, str]]) -> list[tuple[int, str]]:
    return next(batch_by_length(texts, STEP_CHARACTERS, lambda row: len(row[1])), [])
