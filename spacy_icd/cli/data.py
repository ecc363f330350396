"""The commands that need no pipeline."""

import shlex
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument

from .common import From, To, check_distinct, plain_errors


def init(folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Make a project folder of your own, with the workflows, the configs and the sample."""
    from ..storage.atomic import replacing

    with plain_errors():
        if folder.is_file() or any(folder.glob("[!.]*")):
            raise ValueError(f"{folder} is not empty. Name a new folder.")
        # It may be the shell's own folder, so its parts are put in place and not itself.
        with ExitStack() as drafts:
            for part in (Path(__file__).parent.parent / "project").iterdir():
                copy: Callable = shutil.copytree if part.is_dir() else shutil.copy
                copy(part, drafts.enter_context(replacing(folder / part.name)))
    print(f"Made the project. Try: spacy project run incremental {shlex.quote(str(folder))}")


def convert(
    source: Annotated[Path, Argument(metavar="IN")],
    output: Annotated[Path, Argument(metavar="OUT")],
    from_format: From = None,
    to_format: To = None,
) -> None:
    """Check a file, and write it in another format."""
    from ..data import formats

    with plain_errors():
        check_distinct(source, output)
        count = formats.write(formats.stream(source, from_format), output, to_format)
    print(f"Wrote {count} records to {output}")
