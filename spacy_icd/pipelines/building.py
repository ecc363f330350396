"""Make pipelines that have our components, and move them to another encoder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from ..components.base import LEARNING, Component, components_of, learn
from ..components.examples import Examples, ExamplesPipe, pipes_of
from ..components.names import CLASSIFIER, COMPONENTS, DEFAULT_COMPONENTS, ENCODER
from ..text.tokenizing import split_off_markup
from .finding import find_pipe, names_by_factory


def blank(
    lang: str,
    encoder: str | Path | None = None,
    components: Sequence[str] = DEFAULT_COMPONENTS,
    *,
    config: Mapping[str, Mapping[str, Any]] | None = None,
) -> Language:
    """Make a pipeline that knows no types yet.

    Args:
        lang: A language code of spaCy's, such as `en` or `zh`.
        encoder: A Hugging Face name or folder; by default, the language's.
        components: Factory names.
        config: Settings by factory name.

    Example:
        >>> nlp = spacy_icd.blank("en", config={"trigger_recommender": {"k": 5}})
    """
    check_language(lang)
    nlp = spacy.blank(lang)
    split_off_markup(nlp)
    return add_to(nlp, encoder, components, config=config)


def add_to(
    nlp: Language,
    encoder: str | Path | None = None,
    components: Sequence[str] | None = None,
    *,
    config: Mapping[str, Mapping[str, Any]] | None = None,
) -> Language:
    """Add the components that a pipeline lacks, and fit them from what it was taught.

    If the pipeline has an encoder already, naming one or giving it settings replaces it, and all
    our components are fitted afresh. What rounds had trained on the old encoder is not kept.

    Args:
        nlp: Any spaCy pipeline. Its other components stay as they are.
        encoder: A Hugging Face name or folder; by default, the pipeline's or the language's.
        components: Factory names; by default, as for `blank`.
        config: Settings by factory name, for the pipes that are added.

    Returns:
        The same pipeline. A call that fails leaves it as it was.

    Example:
        >>> spacy_icd.add_to(nlp, components=["event_classifier"])
        >>> spacy_icd.add_to(nlp, config={"icd_encoder": {"layers": [4, 6, 8]}})
    """
    settings = {factory: dict(values) for factory, values in (config or {}).items()}
    if encoder is not None:
        settings.setdefault(ENCODER, {})["model"] = {"name": str(encoder)}
    is_moving = ENCODER in names_by_factory(nlp) and ENCODER in settings
    if components is None and not is_moving:
        components = DEFAULT_COMPONENTS
    if components is not None:
        check_components(components)
    with LEARNING:
        if is_moving:
            _move(nlp, components or (), settings)
        else:
            _add(nlp, components or (), settings)
    return nlp


def check_language(lang: str) -> None:
    try:
        spacy.util.get_lang_class(lang)
    except ImportError as error:
        raise ValueError(
            f"spaCy has no language {lang!r}. Give a code such as en or zh."
        ) from error


def check_components(components: Sequence[str]) -> None:
    if isinstance(components, str) or not components or not set(components) <= set(COMPONENTS):
        raise ValueError(
            f"can't make the components {components!r}. List some of: {', '.join(COMPONENTS)}."
        )


def _add(nlp: Language, components: Sequence[str], settings: Mapping[str, Any]) -> None:
    present, before = names_by_factory(nlp), nlp.component_names
    try:
        for place, factory in enumerate((ENCODER, *COMPONENTS)):
            if factory not in present and factory in (ENCODER, *components):
                later = (present[other] for other in COMPONENTS[place:] if other in present)
                nlp.add_pipe(factory, config=settings.get(factory, {}), before=next(later, None))
        encoder = find_pipe(nlp, ENCODER)
        encoder.initialize()
        for name, component in pipes_of(nlp, Component).items():
            if name not in before:
                component.initialize()
        learn(nlp, Examples.of(encoder).store)
    except BaseException:
        for name in set(nlp.component_names).difference(before):
            nlp.remove_pipe(name)
        if ENCODER in present and CLASSIFIER not in present:
            find_pipe(nlp, ENCODER).branch_below(None)
        raise


def _move(nlp: Language, components: Sequence[str], settings: Mapping[str, Any]) -> None:
    """The new pipes are made and fitted in a pipeline of their own, and then sourced from it."""
    old, ours = find_pipe(nlp, ENCODER), components_of(nlp)
    if lost := sorted({label for component in ours for label in component.inherited_labels}):
        raise ValueError(
            f"the pipeline doesn't have the examples that {', '.join(lost)} were learned from, so "
            "it can't be fitted on another encoder. Teach them to a blank pipeline."
        )
    other = type(nlp)(nlp.vocab)
    other.tokenizer = nlp.tokenizer
    other.add_pipe(ENCODER, old.name, config=_settings(nlp, old.name) | settings[ENCODER])
    examples = Examples.of(encoder := find_pipe(other, ENCODER))
    examples.store, examples.copies = old.examples.store, old.examples.copies
    encoder.initialize()
    for component in ours:
        factory = nlp.get_pipe_meta(component.name).factory
        made: Any = other.add_pipe(factory, component.name, config=_settings(nlp, component.name))
        made.initialize()
        made.model = made.unfitted(keep_trained=False)
    _add(other, components, settings)

    disabled = nlp.disabled
    places = [old.name, *(component.name for component in ours)]
    # What follows the last of ours, which the new pipes have to come before.
    following = nlp.component_names[1 + max(map(nlp.component_names.index, places)) :]
    for name in (*pipes_of(nlp, ExamplesPipe), *reversed(places)):
        nlp.remove_pipe(name)
    following = [name for name in following if name in nlp.component_names]
    for name in other.component_names:
        if name not in pipes_of(other, ExamplesPipe):
            nlp.add_pipe(name, source=other, before=next(iter(following), None))
    ExamplesPipe.add_to(nlp)
    for component, earlier in zip(components_of(nlp), ours, strict=False):
        component.new_labels = earlier.new_labels
    for name in disabled:
        nlp.disable_pipe(name)


def _settings(nlp: Language, name: str) -> dict[str, Any]:
    section = nlp.config.interpolate()["components"][name]
    return {key: value for key, value in section.items() if key != "factory"}
