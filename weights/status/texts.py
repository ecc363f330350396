"""The natural sentences to train on.

A language model wrote and labelled `sentences.txt`, where `[closed|n]` is a negated trigger. It
also gave the labels in `labels.txt`: a public sentence's id, and a trigger's offsets and status.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import spacy_icd
from benchmarks.status import LETTERS, read_marked

from .grammar import FOLDER

_CONLLU = re.compile(r"^# sent_id = (.*)\n(?:#.*\n)*?# text = (.*)", re.MULTILINE)


def read_written(lang: str) -> list[dict]:
    return read_marked(FOLDER / lang / "sentences.txt")


def read_labelled(lang: str, corpora: Iterable[Path]) -> list[dict]:
    texts = {name: text for file in corpora for name, text in _texts(file)}
    events = defaultdict(list)
    for line in (FOLDER / lang / "labels.txt").read_text(encoding="utf-8").splitlines():
        name, start, end, letter = line.split()
        events[name].append({"start": int(start), "end": int(end), "status": LETTERS[letter]})
    if missing := sorted(events.keys() - texts.keys()):
        raise ValueError(f"no corpus has the sentence {missing[0]}. Give all that are listed.")
    return [{"text": texts[name], "events": own} for name, own in events.items()]


def _texts(file: Path) -> list[tuple[str, str]]:
    if file.suffix == ".conllu":
        return _CONLLU.findall(file.read_text(encoding="utf-8"))
    return [(record["id"], record.text) for record in spacy_icd.read(file)]
