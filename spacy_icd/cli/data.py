"""The commands that need no pipeline."""

import shlex
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument

from .common import Overwrite, Per, Reading, To, plain_errors, with_reading


def init(folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Make a project folder of your own, with the workflows, the configs and the sample."""
    from ..storage.atomic import replacing

    # A wheel has them inside the package, and a checkout beside it.
    package = Path(__file__).parent.parent
    source = (
        package / "project" if (package / "project" / "project.yml").exists() else package.parent
    )
    with plain_errors():
        if folder.is_file() or any(folder.glob("[!.]*")):
            raise ValueError(f"{folder} is not empty. Name a new folder.")
        # It may be the shell's own folder, so its parts are put in place and not itself.
        with ExitStack() as drafts:
            configs, assets, file = (
                drafts.enter_context(replacing(folder / name))
                for name in ("configs", "assets", "project.yml")
            )
            shutil.copytree(source / "configs", configs)
            shutil.copytree(source / "assets" / "sample", assets / "sample")
            shutil.copy(source / "project.yml", file)
    print(f"Made the project. Try: spacy project run incremental {shlex.quote(str(folder))}")


@with_reading
def convert(
    reading: Reading,
    source: Annotated[Path, Argument(metavar="IN")],
    output: Annotated[Path, Argument(metavar="OUT")],
    to_format: To = None,
    per: Per = None,
    overwrite: Overwrite = False,
) -> None:
    """Check a file, and write it in another format."""
    from ..data import formats
    from ..storage.outputs import guarded

    with plain_errors():
        formats.output_format(output, to_format, is_table=bool(per))
        file, notes = reading.open(source), formats.Notes()
        with guarded(output, "convert", overwrite, updates=source):
            count = formats.write(file, output, to_format, notes, per and formats.Layout(per))
    print(file.report())
    print(f"Wrote {count} records to {output}", *notes, sep="\n  ")
