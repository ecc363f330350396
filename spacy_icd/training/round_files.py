"""A folder of rounds: round-1.train.jsonl, round-1.dev.jsonl, round-1.test.jsonl and so on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..data.formats import read
from ..data.labels import infer_checked, require_labels, with_checked
from ..data.records import Record, event_types
from ..data.types import check_types
from ..storage.checksums import digest
from .round import check_round

_NAME = re.compile(r"round[-_ ]?(\d+)\.(train|dev|test)\.\w+(?:\.gz)?", re.IGNORECASE)
_LAYOUT = "Name the files round-1.train.jsonl, round-2.train.jsonl and so on; also .dev and .test."


@dataclass(frozen=True)
class Split:
    name: str
    path: Path
    records: list[Record]

    @property
    def fingerprint(self) -> int:
        return digest(self.name, self.records)


@dataclass(frozen=True)
class RoundFiles:
    number: int
    train: Split
    dev: Split | None = None
    test: Split | None = None

    @property
    def scored(self) -> Split:
        return self.test or self.dev or self.train


def read_rounds(folder: Path, known: Sequence[str], needs_triggers: bool) -> list[RoundFiles]:
    """Read and check every round, so that no fault waits until training has begun."""
    paths = _find(folder)
    rounds = []
    for number in range(min(1, *paths), max(paths) + 1):
        if "train" not in paths.get(number, {}):
            raise ValueError(f"{folder}: round-{number}.train.jsonl is missing. {_LAYOUT}")
        splits = {name: Split(name, path, read(path)) for name, path in paths[number].items()}
        files = RoundFiles(number, **splits)
        check_round(files.train.records, known, files.train.path, needs_triggers)
        known = list(dict.fromkeys([*known, *event_types(files.train.records)]))
        for split in filter(None, (files.dev, files.test)):
            require_labels(split.records, split.path, needs_triggers)
            check_types(split.records, known)
        rounds.append(files)
    return rounds


def training_records(folder: Path) -> list[Record]:
    """All that the rounds learn from, each record checked for what it is in its own round."""
    records: list[Record] = []
    for files in read_rounds(folder, (), needs_triggers=False):
        own = files.train.records
        records += with_checked(own, infer_checked(own, event_types(records)))
    return records


def has_rounds(path: Path) -> bool:
    return any(_NAME.fullmatch(file.name) for file in path.glob("*"))


def _find(folder: Path) -> dict[int, dict[str, Path]]:
    if not folder.is_dir():
        raise ValueError(f"{folder}: there is no such folder. Name the one that has your rounds.")
    paths: dict[int, dict[str, Path]] = {}
    for path in sorted(folder.iterdir()):
        if match := _NAME.fullmatch(path.name):
            other = paths.setdefault(int(match[1]), {}).setdefault(match[2].lower(), path)
            if other != path:
                raise ValueError(f"{path} and {other.name} are the same part. Remove one.")
        elif path.is_file() and path.name.lower().startswith("round"):
            raise ValueError(f"{path}: this name fits no round. {_LAYOUT}")
    if not paths:
        raise ValueError(f"{folder}: there are no rounds in it. {_LAYOUT}")
    return paths
