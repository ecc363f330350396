"""Which pairs of types someone has chosen between.

Other pairs may well share their triggers, so a new type doesn't displace an old one.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from ..data.examples import Example
from ..data.types import Renaming

# The types that were on offer, and those that were chosen from them.
type Choices = Sequence[tuple[Sequence[str], Sequence[str]]]


def choices_in(examples: Iterable[Example]) -> Choices:
    chosen: dict[frozenset[str], set[str]] = {}
    for example in examples:
        for options in (example.checked, *example.ruled_out.values()):
            chosen.setdefault(options, set()).update(trigger.type for trigger in example.triggers)
    return [(sorted(options), sorted(marked)) for options, marked in chosen.items() if marked]


def renamed(choices: Choices, renaming: Renaming) -> Choices:
    return [
        (list(renaming.groups(options)), list(renaming.groups(own))) for options, own in choices
    ]


def rival_matrix(labels: Sequence[str], choices: Choices) -> np.ndarray:
    columns = {label: column for column, label in enumerate(labels)}
    pairs = np.eye(len(labels), dtype=bool)
    for sides in choices:
        pairs[np.ix_(*([columns[name] for name in side if name in columns] for side in sides))] = (
            True
        )
    return pairs | pairs.T
