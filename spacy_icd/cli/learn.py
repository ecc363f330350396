"""The commands that change what a pipeline knows."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from .common import (
    Components,
    Encoder,
    Gpu,
    Lang,
    Overwrite,
    Pipeline,
    Reading,
    plain_errors,
    split_names,
    use_gpu,
    with_reading,
)


@with_reading
def teach(
    reading: Reading,
    pipeline: Pipeline,
    output: Annotated[Path, Option("--output", "-o", help="May be the pipeline's own folder.")],
    data: Annotated[Path | None, Argument(help="The examples.")] = None,
    definitions: Annotated[
        Path | None,
        Option(metavar="FILE", help="Types as `Name: definition` lines, a table or JSON."),
    ] = None,
    forget: Annotated[bool, Option("--forget", help="Take the examples back.")] = False,
    relabel: Annotated[
        list[str] | None,
        Option(
            metavar="OLD=NEW", help="Rename or merge a type first; OLD= removes it. Repeatable."
        ),
    ] = None,
    relabel_role: Annotated[
        list[str] | None,
        Option(metavar="TYPE:OLD=NEW", help="The same for a role of a type. Repeatable."),
    ] = None,
    encoder: Encoder = None,
    components: Components = None,
    overwrite: Overwrite = False,
    gpu_id: Gpu = -1,
) -> None:
    """Add definitions or examples, take them back, or change types and roles."""
    from .. import pipelines
    from ..data.formats import read_definitions
    from ..storage.outputs import guarded
    from ..training import teaching

    with plain_errors(), guarded(output, None, overwrite, updates=pipeline):
        use_gpu(gpu_id)
        has_task = any((definitions, relabel, relabel_role, encoder, components))
        if data is None and (forget or not has_task):
            raise ValueError(
                "there is nothing to do. Give examples, --definitions, --relabel, --relabel-role, "
                "--components or --encoder."
            )
        changes = dict(map(_change, relabel or ()))
        records = reading.records(data) if data else None
        defined = read_definitions(definitions, reading.encoding) if definitions else None
        parts = [(output / name).resolve() for name in pipelines.saved_names(output)]
        for file in filter(None, (data, definitions)):
            if any(map(file.resolve().is_relative_to, parts)):
                raise ValueError(
                    f"{file} is inside a part of the pipeline, and would be lost. Move it."
                )
        nlp = pipelines.load_to_teach(pipeline, encoder, split_names(components))
        roles = _role_changes(relabel_role or [], pipelines.known_types(nlp))
        if changes or roles:
            print(teaching.relabel(nlp, changes, roles=roles))
        if forget:
            print(teaching.forget(nlp, records or ()))
            records = None
        if records is not None or defined:
            print(teaching.teach(nlp, records or (), defined))
        pipelines.save(nlp, output)
    print(f"Saved the pipeline to {output}")


def rounds(
    context: Context,
    config: Annotated[Path, Argument(help="The first round's config.")],
    data: Annotated[Path, Argument(help="A folder with round-1.train.jsonl and so on.")],
    output: Annotated[Path, Option("--output", "-o", help="Where the rounds and the report go.")],
    lang: Lang,
    encoder: Encoder = None,
    components: Components = None,
    base: Annotated[str | None, Option(help="A pipeline of ours to train on from.")] = None,
    unless: Annotated[str | None, Option(help="Do nothing if this pipeline exists.")] = None,
    overwrite: Overwrite = False,
    gpu_id: Gpu = -1,
) -> None:
    """Check, train and score a folder of rounds. Other options override the config's settings."""
    from ..pipelines import exists
    from ..training.configs import fill_config
    from ..training.copies import FINAL
    from ..training.workflow import run_rounds

    if unless and exists(unless):
        return
    with plain_errors():
        if unless and Path(unless).resolve() != (output / FINAL).resolve():
            raise ValueError(
                f"{unless} is no pipeline. Give its folder, its package or blank:LANG."
            )
        use_gpu(gpu_id)
        if base and encoder:
            raise ValueError(f"{base} has its own encoder. Give either a base or an encoder.")
        filled = fill_config(config, lang, encoder, split_names(components), _overrides(context))
        report = run_rounds(data, output, filled, base, overwrite)
    print(f"\nPipeline: {output / FINAL}\nReport: {report}")


def classifier(
    context: Context,
    config: Annotated[Path, Argument(help="The classifier's config.")],
    data: Annotated[Path, Argument(help="A folder with train.jsonl and dev.jsonl.")],
    output: Annotated[Path, Option("--output", "-o", help="Where model-best goes.")],
    lang: Lang,
    encoder: Encoder = None,
    overwrite: Overwrite = False,
    gpu_id: Gpu = -1,
) -> None:
    """Train the classifier alone. Other options override the config's settings."""
    from spacy.training.loop import DIR_MODEL_BEST

    from ..storage.outputs import guarded
    from ..training.classifier_workflow import train_classifier
    from ..training.configs import fill_config

    with plain_errors():
        use_gpu(gpu_id)
        filled = fill_config(config, lang, encoder, overrides=_overrides(context))
        with guarded(output / DIR_MODEL_BEST, "classifier", overwrite):
            best, f1 = train_classifier(data, output, filled)
    print(f"\nPipeline: {best}" + ("" if f1 is None else f"\nSentence F1 on dev: {f1:.1f}"))


def _overrides(context: Context) -> dict[str, Any]:
    from weasel.util import parse_config_overrides

    # A project variable can't start with dashes, so NAME=VALUE works too.
    settings = [f"--{arg}" if re.match(r"\w[\w.*]+=", arg) else arg for arg in context.args]
    return parse_config_overrides(settings, env_var="SPACY_CONFIG_OVERRIDES")


def _change(option: str) -> tuple[str, str | None]:
    old, sign, new = option.partition("=")
    if not sign:
        raise ValueError(f"--relabel {option}: write OLD=NEW, or OLD= to remove the type.")
    return old, new or None


def _role_changes(options: list[str], types: list[str]) -> dict[str, dict[str, str | None]]:
    changes: dict[str, dict[str, str | None]] = {}
    for option in options:
        # Types and roles may have colons of their own.
        name = max((name for name in types if option.startswith(f"{name}:")), key=len, default="")
        old, sign, new = option.removeprefix(f"{name}:").partition("=")
        if not (name and sign):
            raise ValueError(
                f"--relabel-role {option}: write TYPE:OLD=NEW, or TYPE:OLD= to remove the role. "
                f"The types are {types}."
            )
        changes.setdefault(name, {})[old] = new or None
    return changes
