"""Train one round as `spacy train` does, on a new pipeline or on the last one."""

from collections.abc import Mapping, Sequence
from io import StringIO
from pathlib import Path
from typing import IO, Any

import spacy
from spacy.language import Language
from spacy.strings import StringStore
from spacy.training.initialize import init_nlp
from spacy.training.loop import create_before_to_disk_callback, train
from spacy.util import dict_to_dot, load_config, load_meta, load_model_from_config, registry
from thinc.api import Config, get_torch_default_device

from ..components.examples import Examples
from ..components.names import COMPONENTS, ENCODER, OURS
from ..pipelines import check_components, check_language, find_pipe, save
from .copies import COMMAND


def fill_config(
    path: Path,
    lang: str,
    encoder: str | None = None,
    components: Sequence[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Config:
    """A first round's config, with the defaults written out so that any can be overridden.

    Without `components`, it has those of the file.
    """
    if not path.is_file():
        raise ValueError(f"{path}: there is no such config. Check the path.")
    check_language(lang)
    name = pipe_named(load_config(path), ENCODER)
    chosen = {f"components.{name}.model.name": encoder} if encoder else {}
    overrides = {"nlp.lang": lang, **chosen, **(overrides or {})}
    # Filling builds the components, so it needs the overrides of the sections that are there.
    written = {key.rpartition(".")[0] for key in dict_to_dot(load_config(path))}
    early = {key: value for key, value in overrides.items() if key.rpartition(".")[0] in written}
    config = load_config(path, overrides=early)
    if config["nlp"].get("tokenizer") == {"@tokenizers": "spacy_icd.language_tokenizer.v1"}:
        # Filling then names the language's own, whose settings can be overridden.
        del config["nlp"]["tokenizer"]
    if components:
        check_components(components)
        names = {factory: pipe_named(config, factory) or factory for factory in COMPONENTS}
        config["nlp"]["pipeline"] = [
            n for n in config["nlp"]["pipeline"] if n not in names.values()
        ]
        for factory, name in names.items():
            section = config["components"].pop(name, {"factory": factory})
            if factory in components:
                config["components"][name] = section
                config["nlp"]["pipeline"].append(name)
    filled = load_model_from_config(config, auto_fill=True).config.to_str(interpolate=False)
    return Config().from_str(filled, interpolate=False, overrides=overrides)


def round_config(
    first: Config, train_files: Sequence[Path], dev: Path | None, previous: Path | None
) -> Config:
    """The config of one round. A later round sources every component from the one before."""
    config = first.copy()
    config["paths"] |= {"train": list(map(str, train_files)), "dev": dev and str(dev)}
    if dev is None:
        # The log would show every score as 0.
        config["training"]["score_weights"] = dict.fromkeys(config["training"]["score_weights"])
    if previous is not None:
        last = load_config(previous / "config.cfg")
        if last["nlp"]["lang"] != config["nlp"]["lang"]:
            raise ValueError(f"{previous} is for the language {last['nlp']['lang']!r}. Use that.")
        config["nlp"] = last["nlp"]
        config["components"] = {name: {"source": str(previous)} for name in last["nlp"]["pipeline"]}
        others = [name for name, factory in factories_of(last).items() if factory not in OURS]
        config["training"]["frozen_components"] = others
        _keep_tokenizer(config["initialize"], previous)
    return config


def _keep_tokenizer(initialize: dict[str, Any], previous: Path) -> None:
    """spaCy sources no tokenizer or vectors, and sets the tokenizer up anew before `after_init`."""
    if (pkuseg := previous / "tokenizer" / "pkuseg_model").exists():
        initialize["tokenizer"] = {"pkuseg_model": str(pkuseg)}
    source = {"tokenizer": str(previous), "vocab": str(previous)}
    steps = {"base": {"@callbacks": "spacy.copy_from_base_model.v1", **source}}
    if initialize["after_init"]:
        steps["round"] = initialize["after_init"]
    initialize["after_init"] = {"@callbacks": "spacy_icd.chain.v1", "*": steps}


def train_round(
    config: Config, output: Path, log: IO[str] | None = None, kept_in: Path | None = None
) -> Language:
    """The two steps of `spacy train`, with one save at the end and not one at each evaluation.

    `kept_in` is the workflow's folder, in which this round stays beside the later ones.
    """
    log = log or StringIO()
    nlp = init_nlp(config, use_gpu=gpu_id())
    encoder = find_pipe(nlp, ENCODER)
    if kept_in:
        Examples.of(encoder).note_copy(kept_in)
    if previous := config["components"][encoder.name].get("source"):
        # spaCy sources no name, licence or credits.
        nlp.meta = load_meta(Path(previous) / "meta.json") | {"performance": {}}
    train(nlp, use_gpu=gpu_id(), stdout=log, stderr=log)
    finish(nlp, output, previous, COMMAND if kept_in else None)
    return nlp


def finish(
    nlp: Language, output: Path, previous: str | None = None, command: str | None = None
) -> None:
    hook = {"hook": nlp.config.interpolate()["training"]["before_to_disk"]}
    before_to_disk = create_before_to_disk_callback(registry.resolve(hook)["hook"])
    before_to_disk(nlp)
    save(nlp, output, _strings_before(previous, nlp.lang or "xx"), command)


def gpu_id() -> int:
    """The GPU that `require_gpu` chose, or -1. spaCy sets the config's allocator only if told."""
    device = get_torch_default_device()
    return -1 if device.type == "cpu" else device.index or 0


def factories_of(config: Config) -> dict[str, str]:
    """By the name of each pipe that isn't sourced."""
    sections = ((name, config["components"][name]) for name in config["nlp"]["pipeline"])
    return {name: section["factory"] for name, section in sections if "factory" in section}


def pipe_named(config: Config, factory: str) -> str | None:
    return next((name for name, own in factories_of(config).items() if own == factory), None)


def _strings_before(previous: str | None, lang: str) -> StringStore:
    """The string store without the words of this round's texts."""
    if previous:
        return StringStore().from_disk(Path(previous) / "vocab" / "strings.json")
    return spacy.blank(lang).vocab.strings
