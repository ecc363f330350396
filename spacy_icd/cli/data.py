"""The commands that need no pipeline."""

import shlex
import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument

from .common import From, To, check_distinct, plain_errors


def init(folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Make a project folder of your own, with the workflows, the configs and the sample."""
    from ..storage import replacing

    with plain_errors():
        if folder.is_file() or any(folder.glob("*")):
            raise ValueError(f"{folder} is not empty. Name a new folder.")
        source = Path(__file__).parent.parent / "project"
        if folder.is_dir():
            # It may be the shell's own folder, which replacing would pull from under it.
            shutil.copytree(source, folder, dirs_exist_ok=True)
        else:
            with replacing(folder) as draft:
                shutil.copytree(source, draft)
    print(f"Made {folder}. Try: spacy project run incremental {shlex.quote(str(folder))}")


def convert(
    source: Annotated[Path, Argument(metavar="IN")],
    output: Annotated[Path, Argument(metavar="OUT")],
    from_format: From = None,
    to_format: To = None,
) -> None:
    """Check a file, and write it in another format."""
    from .. import formats

    with plain_errors():
        check_distinct(source, output)
        count = formats.write(formats.stream(source, from_format), output, to_format)
    print(f"Wrote {count} records to {output}")
