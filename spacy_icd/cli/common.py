"""What the commands share: their arguments, and how they fail."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from thinc.api import require_gpu
from typer import Argument, Option

Pipeline = Annotated[str, Argument(help="A folder, an installed package or blank:LANG.")]
From = Annotated[str | None, Option("--from", help="The input's format, if its file doesn't tell.")]
To = Annotated[str | None, Option("--to", help="The output's format, if its name doesn't tell.")]
Encoder = Annotated[
    str | None, Option(help="A Hugging Face name or folder, if the pipeline has none.")
]
Components = Annotated[str | None, Option(help="Factory names, comma-separated.")]
Texts = Annotated[Path, Argument(metavar="IN", help="Records, a text file or a folder.")]
Gpu = Annotated[int, Option("--gpu-id", "-g", help="The GPU to use, or -1 for the CPU.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="A Ray cluster, or `local`.")]
Lang = Annotated[str, Option(help="The texts' language.")]


def split_names(names: str | None) -> list[str] | None:
    return [name.strip() for name in names.split(",")] if names else None


@contextmanager
def plain_errors() -> Iterator[None]:
    """Bad data and file trouble end in their message, with no traceback."""
    try:
        yield
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")


def use_gpu(gpu_id: int) -> None:
    if gpu_id >= 0:
        require_gpu(gpu_id)


def check_distinct(source: Path, output: Path) -> None:
    if output.exists() and source.exists() and output.samefile(source):
        raise ValueError(f"{output} is also the input, which would be lost. Name another file.")
