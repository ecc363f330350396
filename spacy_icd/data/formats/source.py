"""A file to read, with what the user says about it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from ..records import MAX_TEXT_LENGTH
from .decoding import pieces
from .notes import Notes

MAX_LINE_LENGTH = 200_000_000
_SYSTEM_FILES = ("Thumbs.db", "desktop.ini", ".DS_Store", ".stats_cache", ".written")


@dataclass(frozen=True)
class Source:
    """What every reader takes. `spacy_icd.read` describes the options."""

    path: Path
    encoding: str | None = None
    text_column: str | None = None
    event_labels: Collection[str] = ()
    label_config: str | Path | None = None
    empty_is_negative: bool = False
    texts_only: bool = False
    notes: Notes = field(default_factory=Notes)

    def at(self, path: Path) -> Self:
        """Another file, read in the same way."""
        return replace(self, path=path)

    def quiet(self) -> Self:
        """For a look ahead, whose remarks the real read will make again."""
        return replace(self, notes=Notes())

    def pieces(self) -> Iterator[tuple[int, str]]:
        return pieces(self.path, self.encoding, self.notes)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number and its own line end."""
        parts: list[str] = []
        for number, piece in self.pieces():
            parts.append(piece)
            if piece.endswith(("\n", "\r")):
                yield number, "".join(parts)
                parts.clear()
            elif sum(map(len, parts)) >= MAX_LINE_LENGTH:
                raise ValueError(
                    f"{self.path}:{number}: the line reaches {MAX_LINE_LENGTH:,} characters. "
                    "Write one record a line."
                )
        if parts:
            yield number, "".join(parts)

    def text(self) -> str:
        """The file with its own line ends, so offsets fit it; reading stops past the limit."""
        text = ""
        for _, piece in self.pieces():
            text += piece
            if len(text) > MAX_TEXT_LENGTH:
                break
        return text

    def files(self) -> list[Path]:
        """The files in and below a folder, relative to it, through links too."""
        found, seen = [], set()
        for folder, folders, names in self.path.walk(on_error=_fail, follow_symlinks=True):
            if folder.resolve() in seen:
                self.notes.add("Skipped links to folders that were read already", folder)
                folders.clear()
                continue
            seen.add(folder.resolve())
            for name in sorted({*folders, *names} - {*_SYSTEM_FILES}):
                if name.startswith(".") or not (name in folders or (folder / name).is_file()):
                    self.notes.add("Skipped hidden files and broken links", folder / name)
                elif name not in folders:
                    found.append((folder / name).relative_to(self.path))
            folders[:] = sorted(name for name in folders if not name.startswith("."))
        return sorted(found)


def _fail(error: OSError) -> None:
    raise error
