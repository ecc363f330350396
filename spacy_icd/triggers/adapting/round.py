"""A round's work on the adapter: choose its data, train it, and keep it only if it gains."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from zlib import crc32

from ...components.concealing import Concealer
from ...data.changes import Change
from ...data.examples import Example
from ...data.records import Record
from ...data.store import Store
from ...storage.checksums import digest
from ..adapter.corrections import corrections
from ..adapter.lessons import Passages
from ..adapter.model import Adapter
from ..adapter.network import Network
from ..concealing import concealed_adapter
from ..constants import ADAPTER_EPOCHS, ADAPTER_STEPS, MIN_ADAPTED_TRIGGERS
from ..model import TriggerModel
from ..settings import Settings
from .blending import fit_blends
from .checking import Check, held_out, is_held_out
from .training import Trainer


def adapted_types(store: Store, records: Sequence[Record], settings: Settings) -> list[str]:
    """The types with enough examples; or none, if the round has too few of theirs to gain."""
    labels = [name for name, n in store.trigger_counts.items() if n >= MIN_ADAPTED_TRIGGERS]
    counts = Counter(trigger.type for record in records for trigger in record.triggers)
    return labels if sum(counts[label] for label in labels) >= settings.adapt_from else []


def count_steps(batches: int) -> int:
    """Little data takes more passes, and a great deal takes fewer, down to one."""
    fewest, most = ADAPTER_STEPS
    return max(fewest, batches, min(ADAPTER_EPOCHS * batches, most))


class AdapterRound:
    """`taught` has the round's examples fitted, as teaching them would leave it."""

    def __init__(
        self,
        taught: TriggerModel,
        store: Store,
        records: Sequence[Record],
        settings: Settings,
        passages: Passages,
        fit: Callable[[TriggerModel, Change], TriggerModel],
        steps: int,
    ) -> None:
        self.taught, self.store, self.settings = taught, store, settings
        self.passages, self.fit = passages, fit
        old, width = taught.adapter, passages.reader.encoder.network.width
        kept = {n: name for n, name in enumerate(old.outputs if old else ()) if name}
        enough = (name for name in adapted_types(store, records, settings) if name in taught.labels)
        added = [name for name in enough if name not in kept.values()]
        self.outputs, self.n_old = [*kept.values(), *added], len(kept)
        network = old.network if old else Network(width * (2 if taught.rescorer else 1), 1)
        self.start = network.with_outputs([*kept, *[None] * len(added)])

        given = {record.text for record in records}
        chosen = [*(own for own in store if own.text in given), *self._remembered(given)]
        self.trained_on = [own for own in chosen if not is_held_out(own.text)]
        lessons = {own.example.text: own.lesson(self.outputs) for own in passages(self.trained_on)}
        memory = [lessons.pop(text) for text in list(lessons) if text not in given]
        self.trainer = Trainer(self.start, lessons, memory, steps)
        self._outcomes: dict[int, tuple[TriggerModel, str]] = {}

    def distil(self, weight: float) -> None:
        self.trainer.distil(self.n_old, weight)

    def resume(self, config: str) -> None:
        """From what a run with the same data, config and starting weights left in the cache."""
        encoder = self.passages.reader.encoder
        weights = [crc32(own.numpy().data) for own in self.start.state_dict().values()]
        marks = [own.record for own in self.trained_on]
        if encoder.cache.file:
            self.trainer.resume(encoder.cache, digest(config, encoder.fingerprint, weights, marks))

    def outcome(self) -> tuple[TriggerModel, str]:
        """The better of the network as it is now and teaching alone, with a note for the user."""
        if (step := self.trainer.step) not in self._outcomes:
            self._outcomes = {step: self._judge()}
        return self._outcomes[step]

    def _judge(self) -> tuple[TriggerModel, str]:
        taught, store, check = self.taught, self.store, self._check
        adapter = Adapter(self.trainer.snapshot(), self.outputs, {})
        conceal = Concealer(self.passages.reader.encoder)
        adapter = concealed_adapter(adapter, self.trained_on, self.passages, conceal)
        pairs, counts = check.pairs(adapter), store.trigger_counts
        if not pairs or not (blends := fit_blends(pairs, adapter.labels, counts)):
            return taught, "The examples were taught: too few were held out to check an adapter."
        if old := taught.adapter:
            # The held-out texts can't speak for a type whose examples the pipeline doesn't have.
            blends |= {n: own for n, own in old.blends.items() if counts[n] < MIN_ADAPTED_TRIGGERS}
        adapter = replace(adapter, blends=blends)
        f1 = check.f1(adapter, pairs)
        note = (
            f"On {len(pairs)} held-out texts, F1 is {check.taught_f1:.1f} from teaching and "
            f"{f1:.1f} with the trained adapter"
        )
        if f1 <= check.taught_f1:
            return taught, f"{note}, which was dropped."
        vetoes = {name: rows for name, rows in taught.vetoes.items() if name not in blends}
        vetoes |= corrections(adapter, self.passages(filter(_is_firm, store)))
        return replace(taught, adapter=adapter, vetoes=vetoes), f"{note}, which was kept."

    @cached_property
    def _check(self) -> Check:
        store = self.store
        examples = held_out(own for own in store if not own.concerned.isdisjoint(self.outputs))
        rest = store.without(Record(text=own.text) for own in examples)
        unseeing = self.fit(self.taught, Change(store, rest))
        return Check(unseeing, self.passages(examples), self.settings)

    def _remembered(self, given: set[str]) -> list[Example]:
        """Each type's newest earlier examples. The round's own texts are trained on anyway."""
        remembered = [Example.of([version]) for version in self.store.excerpts]
        for label in self.outputs:
            earlier = [own for own in self.store.by_type.get(label, ()) if own.text not in given]
            remembered += earlier[::-1][: self.settings.adapter_memory]
        return remembered


def _is_firm(example: Example) -> bool:
    """What a person corrected holds, whatever the network has made of it."""
    return bool(example.rejected) or (example.is_correction and not example.is_from_rounds)
