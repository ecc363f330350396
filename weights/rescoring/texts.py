"""The texts to train on: event corpora, ordinary sentences, and those in `en.txt` and `zh.txt`.

A language model wrote and labelled those two files for this project. `#` starts a domain and `##`
a type. A mention has its trigger in square brackets, and the whole phrase in braces. After `-`
comes a sentence that uses one of the type's words in another sense.
"""

import re
from collections import defaultdict
from pathlib import Path

from spacy_icd.data.records import Record

_MENTION = re.compile(r"(.*)\{(.*)\[(.*)\](.*)\}(.*)")
_TEXT = "# text = "


def read_written(lang: str, with_phrases: bool) -> list[list[Record]]:
    """Each domain's records. `about` names the type that a sentence was written for."""
    domains: defaultdict[str, list[Record]] = defaultdict(list)
    domain = name = ""
    for line in Path(__file__).with_name(f"{lang}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            name = line[3:]
        elif line.startswith("# "):
            domain = line[2:]
        elif match := _MENTION.fullmatch(line):
            parts, (first, last) = match.groups(), (1, 4) if with_phrases else (2, 3)
            start, end = (len("".join(parts[:stop])) for stop in (first, last))
            events = [{"type": name, "start": start, "end": end}]
            record = {"text": "".join(parts), "events": events, "about": name}
            domains[domain].append(Record.parse(record))
        else:
            record = {"text": line.removeprefix("- "), "events": [], "about": name}
            domains[domain].append(Record.parse(record))
    return list(domains.values())


def read_ordinary(file: Path) -> list[str]:
    """The sentences of a CoNLL-U file, without fragments."""
    lines = file.read_text(encoding="utf-8").splitlines()
    texts = (line.removeprefix(_TEXT) for line in lines if line.startswith(_TEXT))
    return [text for text in texts if 20 < len(text) < 200]
