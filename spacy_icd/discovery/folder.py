"""The folder that `spacy icd discover` writes, and what the next run takes from it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..data import formats
from ..data.records import Record
from ..storage.atomic import replacing, write_json
from .report import report_page
from .search import Discovery

CLUSTERS, DEFERRED, REPORT = "clusters.json", "deferred.jsonl", "report.html"
_OURS = re.compile(r"clusters\.json|report\.html|(cluster-\d+|known|deferred)\.jsonl")


def deferred_texts(folder: Path) -> Iterator[Record]:
    return formats.stream(folder / DEFERRED, "jsonl") if (folder / DEFERRED).exists() else iter(())


def write_folder(discovery: Discovery, folder: Path, lang: str) -> None:
    with replacing(folder, lambda name: bool(_OURS.fullmatch(name))) as draft:
        described: list[dict[str, Any]] = []
        for number, cluster in enumerate(discovery, 1):
            # The commonest trigger stands in for a name, and serves as one.
            name, file = cluster.triggers[0], f"cluster-{number}.jsonl"
            if any(one["name"].casefold() == name.casefold() for one in described):
                name = f"{name} {number}"
            formats.write(cluster.records(name), draft / file)
            described.append({"name": name, "file": file, **cluster.to_dict()})
        write_json(draft / CLUSTERS, described)
        formats.write(discovery.known, draft / "known.jsonl")
        formats.write(discovery.deferred, draft / DEFERRED)
        (draft / REPORT).write_text(report_page(discovery, lang), encoding="utf-8")
