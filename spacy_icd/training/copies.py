"""Reach the other places where we wrote a pipeline's examples: caches, and saved rounds."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from spacy.language import Language

from ..components.base import learn
from ..components.examples import Examples
from ..components.names import ENCODER
from ..data.records import Record
from ..encoder.cache import delete_cache
from ..pipelines import find_pipe, load, our_components, save
from ..storage.outputs import objection

CACHE, FINAL = "cache.sqlite", "model-final"
COMMAND = "rounds"


def forget_in_copies(nlp: Language, records: Sequence[Record]) -> list[str]:
    """Returns a note on each place that was changed, and on each that wasn't."""
    encoder = find_pipe(nlp, ENCODER)
    encoder.cache.clear()
    own = nlp.path.resolve() if nlp.path else None
    recorded = [*map(Path, Examples.of(encoder).copies), *filter(None, [encoder.cache.file])]
    # A folder of rounds may have been moved since.
    around = (
        [folder for folder in own.parents[:2] if any(folder.glob("round-*/round.json"))]
        if own
        else []
    )
    notes: list[str] = []
    for place in dict.fromkeys(path.resolve() for path in (*recorded, *around)):
        try:
            notes += _forget_in(place, records, own)
        except (OSError, ValueError) as error:
            notes.append(f"{place} may still hold them, since it couldn't be changed: {error}")
    if own:
        notes.append(f"{own} holds them until the pipeline is saved over it.")
    return notes


def _forget_in(place: Path, records: Sequence[Record], own: Path | None) -> Iterator[str]:
    """`place` is a cache, or the output folder of a workflow."""
    delete_cache(place / CACHE if place.is_dir() else place)
    for folder in sorted(place.glob("round-*/model")):
        if folder != own and _forget_in_pipeline(folder, records):
            yield f"They were also taken out of {folder}."
    if (final := place / FINAL).is_dir() and final != own:
        yield f"{final} may hold them too. Save over it, or run the rounds without them."


def _forget_in_pipeline(folder: Path, records: Sequence[Record]) -> bool:
    nlp = load(folder)
    before = Examples.of(find_pipe(nlp, ENCODER)).store
    store = before.without(records)
    is_inherited = any(component.inherited_labels for component in our_components(nlp).values())
    if store.n_versions == before.n_versions and not is_inherited:
        return False
    learn(nlp, store, forgotten=[own.text for own in records if own.text not in store.examples])
    # A round that nobody else has changed is still the workflow's to train again.
    save(nlp, folder, command=None if objection(folder, COMMAND) else COMMAND)
    return True
