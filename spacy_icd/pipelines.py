"""Make, open, run and save pipelines that have our components."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from .documents import predicted_record
from .records import RECORD_KEYS, Record
from .registry import ENCODER, RECOMMENDER
from .sentences import batch_by_length
from .storage import replacing, restore

COMPONENTS = (RECOMMENDER,)
BATCH_CHARACTERS = 30_000


def blank(
    lang: str,
    encoder: str | Path | None = None,
    components: Sequence[str] = COMPONENTS,
    *,
    config: Mapping[str, Mapping[str, Any]] | None = None,
) -> Language:
    """A pipeline that knows no types yet. The options are those of `add_to`."""
    check_language(lang)
    return add_to(spacy.blank(lang), encoder, components, config=config)


def add_to(
    nlp: Language,
    encoder: str | Path | None = None,
    components: Sequence[str] = COMPONENTS,
    *,
    config: Mapping[str, Mapping[str, Any]] | None = None,
) -> Language:
    """Add the encoder and the components that a pipeline lacks, leaving the rest as it is.

    `encoder` is a Hugging Face name or folder, and `config` has settings by factory name.
    """
    check_components(components)
    settings = {factory: dict(values) for factory, values in (config or {}).items()}
    present = {nlp.get_pipe_meta(name).factory for name in nlp.component_names}
    if encoder is not None and ENCODER in present:
        raise ValueError(f"the pipeline already has its {ENCODER}. Leave out `encoder`.")
    if encoder is not None:
        settings.setdefault(ENCODER, {})["model"] = {"name": str(encoder)}
    added = []
    try:
        for factory in dict.fromkeys([ENCODER, *components]):
            if factory not in present:
                nlp.add_pipe(factory, config=settings.get(factory, {}))
                added.append(factory)
        find_pipe(nlp, ENCODER).initialize()
    except BaseException:
        for name in added:
            nlp.remove_pipe(name)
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
    for name in nlp.component_names:
        if nlp.get_pipe_meta(name).factory == factory:
            return nlp.get_pipe(name)
    raise ValueError(
        f"the pipeline has no {factory} (it has {nlp.component_names}). "
        "Add our components with spacy_icd.add_to(nlp)."
    )


def load(name: str | Path, encoder: str | None = None) -> Language:
    """Open a folder, an installed package or `blank:LANG`."""
    if str(name).startswith("blank:"):
        return blank(str(name).removeprefix("blank:"), encoder)
    if encoder:
        raise ValueError(f"{name} has its own encoder. Choose one only for blank:LANG.")
    restore(Path(name))
    if not (Path(name) / "config.cfg").is_file() and not spacy.util.is_package(str(name)):
        raise ValueError(f"{name} is no pipeline. Give its folder, its package or blank:LANG.")
    return spacy.load(name)


def predict(nlp: Language, records: Iterable[Record]) -> Iterator[Record]:
    """Each record with the pipeline's results in place of its labels, in constant memory."""
    for batch in batch_by_length(records, BATCH_CHARACTERS, lambda record: len(record.text)):
        with nlp.memory_zone():
            results = list(map(predicted_record, nlp.pipe(record.text for record in batch)))
        for record, result in zip(batch, results, strict=True):
            passed = {key: value for key, value in record.items() if key not in RECORD_KEYS}
            yield Record({"text": record.text, **passed, **result})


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
