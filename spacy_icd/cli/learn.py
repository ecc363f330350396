"""The commands that change what a pipeline knows."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from .common import Encoder, From, Pipeline, plain_errors


def teach(
    pipeline: Pipeline,
    output: Annotated[Path, Option("--output", "-o", help="May be the pipeline's own folder.")],
    data: Annotated[Path | None, Argument(help="The examples.")] = None,
    forget: Annotated[bool, Option("--forget", help="Take the examples back.")] = False,
    relabel: Annotated[
        list[str] | None,
        Option(
            metavar="OLD=NEW", help="Rename or merge a type first; OLD= removes it. Repeatable."
        ),
    ] = None,
    encoder: Encoder = None,
    from_format: From = None,
) -> None:
    """Add types or examples, take them back, or change types."""
    from .. import formats, pipelines
    from ..learning import teaching

    with plain_errors():
        if data is None and (forget or not relabel):
            raise ValueError("there is nothing to do. Give a file of examples, or --relabel.")
        changes = dict(map(_change, relabel or ()))
        records = formats.read(data, from_format) if data else None
        pipelines.check_output(output)
        nlp = pipelines.load(pipeline, encoder)
        if changes:
            print(teaching.relabel(nlp, changes))
        if records is not None:
            print((teaching.forget if forget else teaching.teach)(nlp, records))
        pipelines.save(nlp, output)
    print(f"Saved the pipeline to {output}")


def rounds(
    context: Context,
    config: Annotated[Path, Argument(help="The first round's config.")],
    data: Annotated[Path, Argument(help="A folder with round-1.train.jsonl and so on.")],
    output: Annotated[Path, Option("--output", "-o", help="Where the rounds and the report go.")],
    lang: Annotated[str, Option(help="The texts' language.")],
    encoder: Encoder = None,
    components: Annotated[str | None, Option(help="Factory names, comma-separated.")] = None,
    base: Annotated[str | None, Option(help="A pipeline of ours to train on from.")] = None,
) -> None:
    """Check, train and score a folder of rounds. Other options override the config's settings."""
    from spacy.cli._util import parse_config_overrides

    from ..learning.training import fill_config
    from ..learning.workflow import FINAL, run_rounds
    from ..pipelines import COMPONENTS

    with plain_errors():
        if base and encoder:
            raise ValueError(f"{base} has its own encoder. Give either a base or an encoder.")
        names = [name.strip() for name in components.split(",")] if components else COMPONENTS
        # A project variable can't start with dashes, so NAME=VALUE works too.
        settings = [f"--{one}" if re.match(r"\w[\w.*]+=", one) else one for one in context.args]
        filled = fill_config(config, lang, encoder, names, parse_config_overrides(settings))
        report = run_rounds(data, output, filled, base)
    print(f"\nPipeline: {output / FINAL}\nReport: {report}")


def _change(option: str) -> tuple[str, str | None]:
    old, sign, new = option.partition("=")
    if not sign:
        raise ValueError(f"--relabel {option}: write OLD=NEW, or OLD= to remove the type.")
    return old, new or None
