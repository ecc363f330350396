"""Make, open, run and save pipelines that have our components."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from ..components.names import CLASSIFIER, ENCODER, NOVELTY, RECOMMENDER
from ..data.records import Record
from ..storage.atomic import replacing, restore
from ..text.results import predicted_record
from ..text.tokenizing import make_doc, split_off_markup
from .streaming import run_batches

# In the order that they run.
COMPONENTS = (RECOMMENDER, CLASSIFIER, NOVELTY)
_BLANK = "blank:"


def blank(
    lang: str,
    encoder: str | Path | None = None,
    components: Sequence[str] = (RECOMMENDER,),
    *,
    config: Mapping[str, Mapping[str, Any]] | None = None,
) -> Language:
    """A pipeline that knows no types yet. The options are those of `add_to`."""
    check_language(lang)
    nlp = spacy.blank(lang)
    split_off_markup(nlp)
    return add_to(nlp, encoder, components, config=config)


def add_to(
    nlp: Language,
    encoder: str | Path | None = None,
    components: Sequence[str] = (RECOMMENDER,),
    *,
    config: Mapping[str, Mapping[str, Any]] | None = None,
) -> Language:
    """Add the encoder and the components that a pipeline lacks, leaving the rest as it is.

    `encoder` is a Hugging Face name or folder, and `config` has settings by factory name.
    """
    check_components(components)
    settings = {factory: dict(values) for factory, values in (config or {}).items()}
    present = _names(nlp)
    if encoder is not None and ENCODER in present:
        raise ValueError(f"the pipeline already has its {ENCODER}. Leave out `encoder`.")
    if encoder is not None:
        settings.setdefault(ENCODER, {})["model"] = {"name": str(encoder)}
    added = []
    try:
        for factory in (ENCODER, *COMPONENTS):
            if factory not in present and factory in (ENCODER, *components):
                # The detector reads what the others have written.
                before = _names(nlp).get(NOVELTY)
                nlp.add_pipe(factory, config=settings.get(factory, {}), before=before)
                added.append(factory)
        find_pipe(nlp, ENCODER).initialize()
        if CLASSIFIER in added:
            find_pipe(nlp, CLASSIFIER).initialize()
    except BaseException:
        for name in added:
            nlp.remove_pipe(name)
        if ENCODER in present and CLASSIFIER in added:
            find_pipe(nlp, ENCODER).branch_below(None)
        raise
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


def find_pipe(nlp: Language, factory: str) -> Any:
    if pipe := optional_pipe(nlp, factory):
        return pipe
    raise ValueError(
        f"the pipeline has no {factory} (it has {nlp.component_names}). "
        "Add our components with spacy_icd.add_to(nlp)."
    )


def optional_pipe(nlp: Language, factory: str) -> Any:
    name = _names(nlp).get(factory)
    return nlp.get_pipe(name) if name else None


def our_components(nlp: Language) -> dict[str, Any]:
    """By factory name. There is at least one."""
    present = [factory for factory in COMPONENTS if factory in _names(nlp)]
    return {factory: find_pipe(nlp, factory) for factory in present or [RECOMMENDER]}


def known_types(nlp: Language) -> list[str]:
    components = our_components(nlp).values()
    return list(dict.fromkeys(label for one in components for label in one.model.labels))


def needs_triggers(factories: Collection[str]) -> bool:
    """Whether an event that has only a type is of no use to these components."""
    return RECOMMENDER in factories and CLASSIFIER not in factories


def _names(nlp: Language) -> dict[str, str]:
    """The first pipe of each factory."""
    return {nlp.get_pipe_meta(name).factory: name for name in reversed(nlp.component_names)}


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
    """With any `components` that it lacks, or with a recommender if it has none of ours."""
    if str(name).startswith(_BLANK):
        return blank(str(name).removeprefix(_BLANK), encoder, components or (RECOMMENDER,))
    nlp = load(name)
    present = [factory for factory in COMPONENTS if factory in _names(nlp)]
    if encoder and ENCODER in _names(nlp):
        raise ValueError(f"{name} has its own encoder. Leave out --encoder.")
    return add_to(nlp, encoder or None, components or present or (RECOMMENDER,))


def predict(nlp: Language, records: Iterable[Record], ray: str | None = None) -> Iterator[Record]:
    """Each record with the pipeline's results in place of its labels, in constant memory."""
    for record, result in run_batches(nlp, _results, records, ray):
        yield Record({"text": record.text, **record.unlabelled(**result)})


def _results(nlp: Language, records: Sequence[Record]) -> list[dict[str, Any]]:
    with nlp.memory_zone():
        docs = nlp.pipe(make_doc(nlp, record.text) for record in records)
        return list(map(predicted_record, docs))


def check_output(folder: Path) -> None:
    """Saving replaces the whole folder, so it may hold nothing but a pipeline."""
    own = {".DS_Store"}
    if (folder / "meta.json").is_file() and (folder / "config.cfg").is_file():
        pipes = spacy.util.load_config(folder / "config.cfg")["nlp"]["pipeline"]
        own |= {"meta.json", "config.cfg", "tokenizer", "vocab", *pipes}
    if folder.is_file() or any(path.name not in own for path in folder.glob("*")):
        raise ValueError(f"{folder} holds more than a pipeline. Name a new folder for the output.")


def save(nlp: Language, folder: Path, strings: Iterable[str] | None = None) -> None:
    """Replace `folder` with the pipeline, keeping only `strings` of its string store if given."""
    with replacing(folder) as draft:
        nlp.to_disk(draft)
        if strings is not None:
            spacy.strings.StringStore(list(strings)).to_disk(draft / "vocab" / "strings.json")
