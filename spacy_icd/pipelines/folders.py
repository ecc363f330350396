"""Open and save pipelines."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import spacy
from spacy.language import Language

from ..components.base import Component
from ..components.examples import ExamplesPipe, pipes_of
from ..components.names import COMPONENTS, DEFAULT_COMPONENTS
from ..storage.atomic import replacing, restore
from ..storage.outputs import mark
from ..text.vocabulary import with_strings
from .building import add_to, blank
from .finding import names_by_factory

_BLANK = "blank:"


def exists(name: str | Path) -> bool:
    restore(Path(name))
    is_folder = (Path(name) / "config.cfg").is_file()
    return is_folder or str(name).startswith(_BLANK) or spacy.util.is_package(str(name))


def load(name: str | Path) -> Language:
    """Open a folder, an installed package or `blank:LANG`."""
    if str(name).startswith(_BLANK):
        return blank(str(name).removeprefix(_BLANK))
    if not exists(name):
        raise ValueError(f"{name} is no pipeline. Give its folder, its package or blank:LANG.")
    try:
        return spacy.load(name)
    except Exception as error:
        # spaCy passes on whatever its parsers raise, which seldom names the file.
        raise ValueError(
            f"can't open the pipeline {name}: {error}\nIf it is damaged, copy or save it again."
        ) from error


def load_to_teach(
    name: str | Path, encoder: str | None = None, components: Sequence[str] | None = None
) -> Language:
    """With any `components` that it lacks, or with the default ones if it has none of ours."""
    if str(name).startswith(_BLANK):
        return blank(str(name).removeprefix(_BLANK), encoder, components or DEFAULT_COMPONENTS)
    nlp = load(name)
    present = [factory for factory in COMPONENTS if factory in names_by_factory(nlp)]
    return add_to(nlp, encoder or None, components or present or DEFAULT_COMPONENTS)


def save(
    nlp: Language, folder: Path, strings: Iterable[str] | None = None, command: str | None = None
) -> None:
    """Replace the pipeline in `folder`, and leave the other files that are there.

    Only `strings` of the vocabulary are kept, if given. `command` may replace it in a later run.
    """
    if old := saved_names(folder):
        for name in set(nlp.component_names) - old:
            if (folder / name).exists():
                raise ValueError(f"the pipeline needs the name of {folder / name}. Move that away.")
    with replacing(folder, old.__contains__) as draft:
        (nlp if strings is None else with_strings(nlp, strings)).to_disk(draft)
        if command:
            mark(draft, command)


def saved_names(folder: Path) -> set[str]:
    """The entries of a folder that belong to the pipeline in it, if there is one."""
    try:
        pipes = spacy.util.load_config(folder / "config.cfg")["nlp"]["pipeline"]
    except OSError, ValueError, LookupError:
        return set()
    return {"meta.json", "config.cfg", "tokenizer", "vocab", *pipes}


def learned_pipes(nlp: Language) -> dict[str, ExamplesPipe | Component]:
    """By name, the pipes that teaching changes. The encoder is large, and is not among them."""
    return {**pipes_of(nlp, ExamplesPipe), **pipes_of(nlp, Component)}
