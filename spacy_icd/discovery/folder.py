"""The folder that `spacy icd discover` writes, and what the next run takes from it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..data import formats
from ..data.records import Record
from ..storage.atomic import replacing, restore, write_json
from ..storage.checksums import checksum
from .report import report_page
from .search import Discovery

CLUSTERS, DEFERRED, REPORT = "clusters.json", "deferred.jsonl", "report.html"
_OURS = re.compile(r"clusters\.json|report\.html|(cluster-\d+|known|deferred)\.jsonl|\.DS_Store")


def check_folder(folder: Path) -> None:
    """Writing replaces the whole folder, so it may hold nothing but an earlier run."""
    restore(folder)
    names = [path.name for path in folder.glob("*")]
    if (
        folder.is_file()
        or (names and CLUSTERS not in names)
        or not all(map(_OURS.fullmatch, names))
    ):
        raise ValueError(f"{folder} holds more than an earlier discovery. Name a new folder.")
    try:
        clusters = json.loads((folder / CLUSTERS).read_bytes()) if names else []
    except ValueError:
        raise ValueError(f"{folder / CLUSTERS} is damaged. Name a new folder.") from None
    for one in clusters:
        if (file := folder / one["file"]).exists() and checksum(file) != one["checksum"]:
            raise ValueError(f"{file} was edited, and would be lost. Move it out first.")


def deferred_texts(folder: Path) -> Iterator[Record]:
    return formats.stream(folder / DEFERRED, "jsonl") if (folder / DEFERRED).exists() else iter(())


def write_folder(discovery: Discovery, folder: Path, lang: str) -> None:
    with replacing(folder) as draft:
        described: list[dict[str, Any]] = []
        for number, cluster in enumerate(discovery, 1):
            # The commonest trigger stands in for a name, and serves as one.
            name, file = cluster.triggers[0], f"cluster-{number}.jsonl"
            if any(one["name"].casefold() == name.casefold() for one in described):
                name = f"{name} {number}"
            formats.write(cluster.records(name), draft / file)
            written = {"file": file, "checksum": checksum(draft / file)}
            described.append({"name": name, **written, **cluster.to_dict()})
        write_json(draft / CLUSTERS, described)
        formats.write(discovery.known, draft / "known.jsonl")
        formats.write(discovery.deferred, draft / DEFERRED)
        (draft / REPORT).write_text(report_page(discovery, lang), encoding="utf-8")
