"""Change a loaded pipeline in seconds: teach examples, take them back, and change names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from spacy.language import Language

from ..components.base import LEARNING, components_of, learn
from ..components.names import ENCODER
from ..components.reader import Reader
from ..data.changes import Change
from ..data.labels import infer_checked, require_labels
from ..data.records import event_types, parse_records
from ..data.store import Store, is_forgotten
from ..data.types import Renaming, check_names, check_roles, check_types, parse_definitions
from ..data.versions import Source
from ..pipelines import find_pipe, known_roles, known_types, needs_triggers, our_components
from . import copies
from .auditing import audit
from .report import Report, describe_types


def teach(
    nlp: Language,
    records: Iterable[Mapping[str, Any]] = (),
    descriptions: Mapping[str, str] | None = None,
) -> Report:
    """Learn new types from definitions or examples, more examples of known ones, and corrections.

    Args:
        nlp: A pipeline with our components. Other threads may use it meanwhile.
        records: Dicts with a `text` and its `events`, or its `rejected` events.
        descriptions: Definitions of types, by name. Such a type finds events with no example, and
            an empty definition stands for the name alone. A new definition replaces the old.

    Returns:
        What changed. A call that fails raises ValueError, and changes nothing.

    Example:
        >>> spacy_icd.teach(nlp, descriptions={"Layoff": "an employer dismisses workers"})
        >>> event = {"type": "Layoff", "trigger": "laid off"}
        >>> print(spacy_icd.teach(nlp, [{"text": "The mill laid off 200.", "events": [event]}]))
    """
    if not isinstance(descriptions, Mapping | None):
        raise ValueError('descriptions must be a dict, such as {"Hire": "a firm takes on staff"}.')
    given = parse_records(records)
    definitions = parse_definitions((descriptions or {}).items(), "descriptions")
    with LEARNING:
        known, reader = known_types(nlp), _reader(nlp)
        if given or not definitions:
            require_labels(given, "the examples", needs_triggers(our_components(nlp)))
        check_names([("descriptions", definitions)], known)
        check_types(given, [*known, *definitions])
        check_roles(given, known_roles(nlp))
        before = reader.examples.store
        # A type's first examples are read as a new type's, though it may have had a definition.
        learned = {
            *before.by_type,
            *(n for own in components_of(nlp) for n in own.inherited_labels),
        }
        unlearned = set(event_types(given)).intersection(before.definitions) - learned
        known = [name for name in known if name not in unlearned]
        store = before.with_records(given, known, Source.TEACHING).with_definitions(definitions)
        notes, change = audit(nlp, given, reader), Change(before, store)
        overruled = [note for own in components_of(nlp) for note in own.overruled(change, reader)]
        report = _learn(nlp, store, reader)
    is_assumed = any(record.is_labelled and "checked_types" not in record for record in given)
    assumed = infer_checked(given, known) if is_assumed else None
    return replace(report, assumed_checked=assumed, notes=notes, overruled=overruled)


def forget(nlp: Language, records: Iterable[Mapping[str, Any]]) -> Report:
    """Take examples back, also from the caches and rounds that were written for this pipeline.

    Args:
        nlp: A pipeline with our components.
        records: As they were taught. One with only a `text` takes back every version of it.

    Returns:
        What changed. Its notes name each place where an example remains.

    Example:
        >>> print(spacy_icd.forget(nlp, [{"text": "The mill laid off 200."}]))
    """
    given = parse_records(records)
    with LEARNING:
        reader = _reader(nlp)
        before, texts = reader.examples.store, [record.text for record in given]
        store = before.without(given)
        inherited = {name for own in components_of(nlp) for name in own.inherited_labels}
        report = _learn(nlp, store, reader, forgotten=[t for t in texts if t not in store.examples])
        gone = {
            record.text: record
            for record in given
            if any(is_forgotten(version, record) for version in before.versions_of(record.text))
        }
        remark = (
            "it is not among the pipeline's examples. Types that were learned without them keep "
            "their weights; remove one with relabel"
            if inherited
            else "nothing to forget, since it was not taught so"
        )
        notes = [f"{record.origin}: {remark}" for record in given if record.text not in gone]
        if gone or inherited:
            notes += copies.forget_in_copies(nlp, given)
    return replace(report, notes=notes)


def relabel(
    nlp: Language,
    changes: Mapping[str, str | None] | None = None,
    *,
    roles: Mapping[str, Mapping[str, str | None]] | None = None,
) -> Report:
    """Rename, merge and remove types, and their roles.

    Args:
        nlp: A pipeline with our components.
        changes: New names by old name. Types that get one name are merged; None removes a type.
        roles: The same for the roles of each type, which goes by its old name here.

    Returns:
        What changed. The pipeline is as if it had been taught under the new names.

    Example:
        >>> spacy_icd.relabel(nlp, {"Layoff": "Dismissal", "Firing": "Dismissal", "Misc": None})
        >>> spacy_icd.relabel(nlp, roles={"Dismissal": {"people": "workers", "place": None}})
    """
    if not isinstance(roles := roles or {}, Mapping) or not all(
        isinstance(own, Mapping) for own in roles.values()
    ):
        raise ValueError('roles must be a dict by type, such as {"Hire": {"firm": "employer"}}.')
    with LEARNING:
        known, reader, renaming = known_types(nlp), _reader(nlp), Renaming(changes, roles)
        renaming.check(known)
        renaming.check_roles(known_roles(nlp))
        store = reader.examples.store
        # A type that was only looked for, or whose examples are overruled, may be merged into.
        names = [*known, *sorted({name for example in store for name in example.concerned})]
        return _learn(nlp, store.relabelled(renaming, names), reader, renaming)


def _reader(nlp: Language) -> Reader:
    our_components(nlp)
    components_of(nlp)
    return Reader(nlp, find_pipe(nlp, ENCODER))


def _learn(
    nlp: Language,
    store: Store,
    reader: Reader,
    renaming: Renaming | None = None,
    forgotten: Sequence[str] = (),
) -> Report:
    before, old = reader.examples.store, known_types(nlp)
    learn(nlp, store, reader, renaming, forgotten)
    new, renaming = known_types(nlp), renaming or Renaming()
    marked = Change(before, store, renaming).marked | set(map(renaming, renaming.roles))
    return Report(
        added=[label for label in new if label not in old],
        removed=[label for label in old if label not in new],
        types=describe_types(components_of(nlp), [name for name in new if name in marked], reader),
        examples=store.n_versions - before.n_versions,
        stored_bytes=reader.examples.n_bytes,
    )
