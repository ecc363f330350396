"""Incidents, against the rule that one type in one text is one incident.

Triggers are given, and the pipeline finds their status. In the probes, a mention is marked as
`[trigger|Type incident|role=text|...]`. In a corpus, events of one type with different triggers are
different incidents, so it shows only how many are kept apart.
"""

import re
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from spacy.language import Language

from spacy_icd.components.names import STATUS
from spacy_icd.data.docs import to_doc
from spacy_icd.data.records import Record
from spacy_icd.text.results import Argument, update_events

from .common import blank, show
from .protocol import read_corpus

PROBES = Path(__file__).parent / "probes" / "incidents"
_MARK = re.compile(r"\[([^|\]]+)\|(\w+) (\d+)((?:\|[^|\]]+)*)\]")


def parse(line: str) -> Record:
    text, events = _MARK.sub(r"\1", line), []
    for mark in _MARK.finditer(line):
        start = len(_MARK.sub(r"\1", line[: mark.start()]))
        arguments = []
        for role, words in (part.split("=") for part in mark[4].split("|")[1:]):
            places = (found.span() for found in re.finditer(re.escape(words), text))
            first, stop = min(places, key=lambda place: abs(place[0] - start))
            arguments.append({"role": role, "start": first, "end": stop})
        place = {"start": start, "end": start + len(mark[1])}
        events.append({"type": mark[2], **place, "incident": int(mark[3]), "arguments": arguments})
    return Record.parse({"text": text, "events": events})


def with_several(records: Sequence[Record]) -> Iterator[Record]:
    for record in records:
        events = {(e["start"], e["type"]): e for e in record["events"]}.values()
        if len({event["type"] for event in events}) < len(events):
            yield record.changed(events=[e | {"incident": i} for i, e in enumerate(events)])


def incidents(nlp: Language, record: Record, with_arguments: bool) -> list[int]:
    doc = to_doc(record, nlp.make_doc(record.text))
    events = doc._.events
    for i, given in enumerate(record["events"] if with_arguments else ()):
        arguments = [
            Argument(
                own["role"], doc.char_span(own["start"], own["end"], alignment_mode="expand"), 1
            )
            for own in given["arguments"]
        ]
        events[i] = events[i]._replace(arguments=arguments)
    update_events(doc, events)
    return [event.incident for event in nlp.get_pipe(STATUS)(doc)._.events]


def pair_scores(records: Sequence[Record], found: Sequence[Sequence[object]]) -> dict[str, float]:
    """Over the pairs of mentions that have one type in one text."""
    pairs: Counter[tuple[bool, bool]] = Counter()
    right_texts = 0
    for record, numbers in zip(records, found, strict=True):
        own = [
            (first["incident"] == second["incident"], i == j)
            for (first, i), (second, j) in combinations(
                zip(record["events"], numbers, strict=True), 2
            )
            if first["type"] == second["type"]
        ]
        pairs.update(own)
        right_texts += all(is_same == is_joined for is_same, is_joined in own)
    joined, apart = pairs[True, True], pairs[False, False]
    return {
        "pairs": pairs.total(),
        "pair F1": 200 * joined / max(1, pairs.total() - apart + joined),
        "kept apart": 100 * apart / (apart + pairs[False, True]),
        "texts right": 100 * right_texts / len(records),
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--lang", required=True)
    parser.add_argument("--split", default="test", help="of the probes or the corpus")
    parser.add_argument(
        "--corpus", type=Path, help="records with arguments, in place of the probes"
    )
    parser.add_argument("--encoder")
    parser.add_argument("--cache", type=Path, help="keeps the encoder's output between runs")
    options = parser.parse_args()
    if options.corpus:
        records = list(with_several(read_corpus(options.corpus, options.split)))
    else:
        file = PROBES / f"{options.split}.{options.lang}.txt"
        records = list(map(parse, file.read_text(encoding="utf-8").splitlines()))
    nlp = blank(options, STATUS)
    by_type = [[event["type"] for event in record["events"]] for record in records]
    show("one incident a type", [pair_scores(records, by_type)])
    for title, with_arguments in (("without arguments", False), ("with the true arguments", True)):
        found = [incidents(nlp, record, with_arguments) for record in records]
        show(title, [pair_scores(records, found)])


if __name__ == "__main__":
    main()
