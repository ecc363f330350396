"""What the commands share: their arguments, and how they fail."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from thinc.api import require_gpu
from typer import Argument, Option

if TYPE_CHECKING:
    from ..data.formats import Input
    from ..data.records import Record

Pipeline = Annotated[str, Argument(help="A folder, an installed package or blank:LANG.")]
To = Annotated[str | None, Option("--to", help="The output's format, if its name doesn't tell.")]
Encoder = Annotated[
    str | None, Option(help="A Hugging Face name or folder, for a new pipeline or to move one.")
]
Components = Annotated[str | None, Option(help="Factory names, comma-separated.")]
Texts = Annotated[Path, Argument(metavar="IN", help="Records, a text file or a folder.")]
Gpu = Annotated[int, Option("--gpu-id", "-g", help="The GPU to use, or -1 for the CPU.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="A Ray cluster, or `local`.")]
Per = Annotated[
    Literal["mention", "incident"] | None,
    Option(help="What a row of the table of events stands for. By default, a mention."),
]
Host = Annotated[str, Option(help="Any but a loopback address needs a token.")]
Port = Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")]
Token = Annotated[str | None, Option(envvar="SPACY_ICD_TOKEN", show_default=False)]
AllowHost = Annotated[
    list[str] | None, Option(help="A name that the server is reached by. Repeatable.")
]
Lang = Annotated[str, Option(help="The texts' language.")]
Overwrite = Annotated[
    bool, Option("--overwrite/--keep", help="Replace an output that someone else wrote or changed.")
]


def _reading_option(name: str, help: str, metavar: str | None = None) -> Any:
    return Option(name, help=help, metavar=metavar, rich_help_panel="Reading the input")


class Reading(NamedTuple):
    """The options of every command that reads a file."""

    from_format: Annotated[
        str | None, _reading_option("--from", "Its format, if the file doesn't tell.", "FORMAT")
    ] = None
    encoding: Annotated[
        str | None, _reading_option("--encoding", "Such as big5, in place of a guess.", "NAME")
    ] = None
    text_column: Annotated[
        str | None,
        _reading_option("--text-column", "The text's column or key, or a column's number.", "NAME"),
    ] = None
    event_labels: Annotated[
        str | None,
        _reading_option(
            "--event-labels", "The labels that are events, or their Label Studio control.", "A,B"
        ),
    ] = None
    label_config: Annotated[
        Path | None, _reading_option("--label-config", "A Label Studio export's config.", "XML")
    ] = None
    empty_is_negative: Annotated[
        bool,
        _reading_option(
            "--empty-is-negative", "A text that a tool gives with no span has no event."
        ),
    ] = False

    def open(self, path: Path, texts_only: bool = False) -> Input:
        from ..data.formats import Input

        options = self._asdict() | {"event_labels": split_names(self.event_labels) or ()}
        del options["from_format"]
        return Input(path, self.from_format, is_strict=True, texts_only=texts_only, **options)

    def records(self, path: Path) -> list[Record]:
        """All of a labelled file, once the report on it is printed."""
        records = list(file := self.open(path))
        print(file.report())
        return records


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `Reading`, which it gets as its argument `reading`."""

    @wraps(command)
    def run(**given: Any) -> None:
        command(reading=Reading(*(given.pop(name) for name in Reading._fields)), **given)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    added = inspect.signature(Reading).parameters.values()
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *added)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


def split_names(names: str | None) -> list[str] | None:
    return [name.strip() for name in names.split(",")] if names else None


def address(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def plain_errors() -> Iterator[None]:
    """Bad data and file trouble end in their message, with no traceback."""
    # Reports quote the user's text, which a console's own encoding may lack.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")


def use_gpu(gpu_id: int) -> None:
    if gpu_id >= 0:
        require_gpu(gpu_id)
