"""The command that works on annotation files alone."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from .common import From, To, check_distinct, plain_errors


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
