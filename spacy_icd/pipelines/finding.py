"""Our pipes in a pipeline, whatever their names."""

from collections.abc import Collection
from typing import Any

from spacy.language import Language

from ..components.base import Component
from ..components.examples import pipes_of
from ..components.names import CLASSIFIER, RECOMMENDER


def names_by_factory(nlp: Language) -> dict[str, str]:
    """The first pipe of each factory."""
    return {nlp.get_pipe_meta(name).factory: name for name in reversed(nlp.component_names)}


def find_pipe(nlp: Language, factory: str) -> Any:
    if name := names_by_factory(nlp).get(factory):
        return nlp.get_pipe(name)
    raise ValueError(
        f"the pipeline has no {factory} (it has {nlp.component_names}). "
        "Add our components with spacy_icd.add_to(nlp)."
    )


def our_components(nlp: Language) -> dict[str, Any]:
    """By factory name. There is at least one."""
    found = {
        nlp.get_pipe_meta(name).factory: pipe for name, pipe in pipes_of(nlp, Component).items()
    }
    return found or {RECOMMENDER: find_pipe(nlp, RECOMMENDER)}


def known_types(nlp: Language) -> list[str]:
    components = our_components(nlp).values()
    declared = [name for component in components for name in component.examples.store.definitions]
    return list(
        dict.fromkeys([*(name for own in components for name in own.model.labels), *declared])
    )


def needs_triggers(factories: Collection[str]) -> bool:
    """Whether an event that has only a type is of no use to these components."""
    return RECOMMENDER in factories and CLASSIFIER not in factories


def known_roles(nlp: Language) -> dict[str, list[str]]:
    """The roles that the pipeline fills, by type."""
    components = pipes_of(nlp, Component).values()
    return {name: list(roles) for own in components for name, roles in own.roles.items()}
