"""What a call to teach, forget or relabel changed, and what to do next."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ..components.base import Assessment, Component
from ..components.reader import Reader

ENOUGH_EXAMPLES = 5
_PRINTED_OVERRULED = 20


@dataclass(frozen=True)
class TypeReport:
    triggers: int
    # Never given: the examples alone can't tell it. Evaluate on other labelled texts.
    estimated_f1: None
    confused_with: list[str]
    needs_more: bool
    # The texts that have the type, if it was learned from types alone.
    texts: int | None = None
    # Empty if the type was declared by its name alone, and None if it never was.
    definition: str | None = None
    # The roles that the pipeline fills, each with the number of its fillers in the examples.
    roles: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Report:
    """Print it, or use its fields or `to_dict()`."""

    added: list[str]
    removed: list[str]
    # The types whose examples or definition changed.
    types: dict[str, TypeReport]
    # The change in the number of examples kept. One that was known already adds none.
    examples: int
    stored_bytes: int
    # What records without `checked_types` were taken as checked for, if there were any.
    assumed_checked: list[str] | None = None
    # Whatever was not learned exactly as given, each with its place.
    notes: list[str] = field(default_factory=list)
    # Each event that the pipeline accepted in a text, and that the text's new labels deny.
    overruled: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield f"Examples: {self.examples:+}. Stored in all: {self.stored_bytes / 1e6:.1f} MB."
        for title, names in (("New types", self.added), ("Removed types", self.removed)):
            if names:
                yield f"{title}: {', '.join(names)}"
        if self.assumed_checked is not None:
            yield f"Taken as checked for: {', '.join(self.assumed_checked) or 'no type'}"
        for name, report in self.types.items():
            count, unit = (report.texts, "text") if report.texts else (report.triggers, "trigger")
            if not count and report.definition is not None:
                source = "definition" if report.definition else "name"
                outcome = f"it goes by its {source} alone"
                if report.texts is not None:
                    outcome = "it is found nowhere without a trigger_recommender"
                yield f"  {name}: no examples yet, so {outcome}"
                continue
            facts = [f"{count} {unit}{'s' * (count != 1)}"]
            if report.confused_with:
                facts.append(f"confused with {', '.join(report.confused_with)}")
            if report.needs_more:
                facts.append("needs more examples, with other trigger words")
            yield f"  {name}: {'; '.join(facts)}"
            if report.roles:
                yield f"    roles: {', '.join(f'{role} ({n})' for role, n in report.roles.items())}"
        if self.overruled:
            yield "Accepted events that these examples overrule (mark them if they were right):"
            yield from (f"  {note}" for note in self.overruled[:_PRINTED_OVERRULED])
            if more := len(self.overruled[_PRINTED_OVERRULED:]):
                yield f"  and {more} more, which are in the report's `overruled`"
        yield from self.notes


def describe_types(
    components: Sequence[Component], labels: Sequence[str], reader: Reader
) -> dict[str, TypeReport]:
    """The first component that can assess a type speaks for it."""
    assessments: dict[str, Assessment] = {}
    for component in components:
        assessments |= component.assess(
            [name for name in labels if name not in assessments], reader
        )
    reports = {}
    for label in labels:
        confused_with, triggers, is_weak = assessments.get(label, Assessment([]))
        texts = len(reader.examples.store.by_type.get(label, ())) if triggers is None else None
        needs_more = (triggers or texts or 0) < ENOUGH_EXAMPLES or is_weak
        definition = reader.examples.store.definitions.get(label)
        fillers = Counter(
            filler.role
            for example in reader.examples.store.by_type.get(label, ())
            for trigger, arguments in example.arguments.items()
            if trigger.type == label
            for filler in arguments.fillers
        )
        roles = {role: fillers[role] for own in components for role in own.roles.get(label, ())}
        reports[label] = TypeReport(
            triggers or 0, None, confused_with, needs_more, texts, definition, roles
        )
    return reports
