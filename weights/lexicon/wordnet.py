"""Open English WordNet, read from its YAML sources."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import yaml

# How surely a sense names an event, by its file. Every verb does.
EVENT_NOUNS = {"act": 1, "event": 1, "process": 1, "phenomenon": 0.6, "state": 0.4}
EVENT_NOUNS |= {"communication": 0.4}


@dataclass(frozen=True)
class WordNet:
    # By id, each with the name of its file under "file".
    synsets: dict[str, dict[str, Any]]
    # By lemma and part of speech. Senses are in order of frequency.
    entries: dict[str, dict[str, Any]]

    @classmethod
    def read(cls, folder: Path) -> Self:
        synsets, entries = {}, {}
        for path in sorted(folder.glob("*.yaml")):
            content = yaml.load(path.read_text(encoding="utf-8"), yaml.CBaseLoader)
            if path.stem.startswith("entries"):
                entries |= content
            elif "." in path.stem:
                synsets |= {key: {**synset, "file": path.stem} for key, synset in content.items()}
        return cls(synsets, entries)

    @cached_property
    def rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.synsets)}

    @cached_property
    def eventness(self) -> list[float]:
        files = (synset["file"].split(".") for synset in self.synsets.values())
        return [
            EVENT_NOUNS.get(kind, 0) if part == "noun" else float(part == "verb")
            for part, kind in files
        ]

    def senses(self, lemma: str, parts: str) -> list[tuple[int, float]]:
        """The rows of the lemma's synsets in these parts of speech, with their likely shares."""
        found = [
            (self.rows[sense["synset"]], rank**-1.2)
            for part, entry in self.entries[lemma].items()
            if part[0] in parts
            for rank, sense in enumerate(entry["sense"], 1)
        ]
        total = sum(weight for _, weight in found)
        return [(row, weight / total) for row, weight in found]

    def hypernyms(self) -> list[set[int]]:
        return [
            {self.rows[key] for key in synset.get("hypernym", []) + synset.get("similar", [])}
            for synset in self.synsets.values()
        ]

    def linked(self, relation: str) -> list[set[int]]:
        """For each synset, those that a relation between senses leads to."""
        parts = [part for entry in self.entries.values() for part in entry.values()]
        senses = [sense for part in parts for sense in part["sense"]]
        rows = {sense["id"]: self.rows[sense["synset"]] for sense in senses}
        links: list[set[int]] = [set() for _ in self.synsets]
        for sense in senses:
            links[rows[sense["id"]]].update(rows[key] for key in sense.get(relation, []))
        return links
