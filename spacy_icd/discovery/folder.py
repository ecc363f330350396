"""The folder that `spacy icd discover` writes, and what the next run takes from it."""

import re
from collections.abc import Iterator
from pathlib import Path

from spacy.language import Language

from ..data import formats
from ..data.records import Record
from ..pipelines import known_types
from ..storage.atomic import replacing, write_json
from .report import Proposal, report_page
from .search import Discovery

CLUSTERS, DEFERRED, REPORT = "clusters.json", "deferred.jsonl", "report.html"
_OURS = re.compile(r"clusters\.json|report\.html|(cluster-\d+|known|deferred)\.jsonl")


def deferred_texts(folder: Path) -> Iterator[Record]:
    return formats.stream(folder / DEFERRED, "jsonl") if (folder / DEFERRED).exists() else iter(())


def write_folder(discovery: Discovery, folder: Path, nlp: Language, pipeline: str) -> None:
    """`pipeline` is the name by which `nlp` was loaded."""
    with replacing(folder, lambda name: bool(_OURS.fullmatch(name))) as draft:
        proposals, taken = [], {name.casefold() for name in known_types(nlp)}
        for number, cluster in enumerate(discovery, 1):
            # The commonest trigger stands in for a name, and serves as one.
            name, file = cluster.triggers[0], f"cluster-{number}.jsonl"
            while name.casefold() in taken:
                name = f"{name} {number}"
            taken.add(name.casefold())
            formats.write(cluster.records(name), draft / file)
            proposals.append(Proposal(cluster, name, folder / file))
        described = [
            {"name": p.name, "file": p.file.name, **p.cluster.to_dict()} for p in proposals
        ]
        write_json(draft / CLUSTERS, described)
        formats.write(discovery.known, draft / "known.jsonl")
        formats.write(discovery.deferred, draft / DEFERRED)
        page = report_page(discovery, proposals, nlp.lang or "xx", pipeline)
        (draft / REPORT).write_text(page, encoding="utf-8")
