"""The status of given triggers, how far a correction reaches, and whether triggers are found."""

import json
import re
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from statistics import median
from typing import Any

from sklearn.metrics import f1_score
from spacy.language import Language
from spacy.util import minibatch

import spacy_icd
from spacy_icd.components.names import ENCODER, RECOMMENDER, STATUS
from spacy_icd.data.docs import to_doc
from spacy_icd.data.records import STATUSES, Record

from .common import TURNS, blank, predict, show
from .protocol import read_corpus

PROBES = Path(__file__).parent / "probes" / "status"
LETTERS = {status[0]: status for status in STATUSES}
_MARK = re.compile(r"\[([^\[\]|]+)\|([anp])\]")
# UW's raters scored each event from -3, certainly not, to 3. These cut the scale in thirds.
UW_NEGATED, UW_ACTUAL = -1, 1


def parse_marked(line: str, name: str = "Event") -> dict:
    """The record of a line in which `[closed|n]` is a negated trigger."""
    text, events, done = "", [], 0
    for mark in _MARK.finditer(line):
        text += line[done : mark.start()] + mark[1]
        place = {"start": len(text) - len(mark[1]), "end": len(text)}
        events.append({"type": name, **place, "status": LETTERS[mark[2]]})
        done = mark.end()
    return {"text": text + line[done:], "events": events}


def read_groups(file: Path) -> list[list[str]]:
    """The lines between empty ones, without comments."""
    text = re.sub(r"(?m)^#.*\n", "", file.read_text(encoding="utf-8"))
    return [group.splitlines() for group in text.split("\n\n")]


def read_marked(file: Path) -> list[dict]:
    return [parse_marked(line) for group in read_groups(file) for line in group]


def read_uw(file: Path, actual_from: float) -> list[dict]:
    records = []
    for line in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
        starts = list(accumulate((len(word) + 1 for word in line["text"].split(" ")), initial=0))
        events = []
        for target in line["targets"]:
            (first, stop), score = target["span1"], target["label"]
            letter = "n" if score < UW_NEGATED else "a" if score > actual_from else "p"
            place = {"start": starts[first], "end": starts[stop] - 1}
            events.append({"type": "Event", **place, "status": LETTERS[letter]})
        records.append({"text": line["text"], "events": events})
    return records


def statuses(nlp: Language, records: Sequence[dict]) -> list[str]:
    docs = (to_doc(Record.parse(own), nlp.make_doc(own["text"])) for own in records)
    return [event.status for doc in nlp.get_pipe(STATUS).pipe(docs) for event in doc._.events]


def labels(records: Sequence[dict]) -> list[str]:
    return [event["status"] for record in records for event in record["events"]]


def f1_scores(records: Sequence[dict], found: Sequence[str]) -> dict[str, float]:
    each = 100 * f1_score(labels(records), found, labels=STATUSES, average=None, zero_division=0)
    return {"macro F1": each.mean(), **dict(zip(STATUSES, each, strict=True))}


def n_equal(first: Sequence[str], second: Sequence[str]) -> int:
    return sum(map(str.__eq__, first, second, strict=True))


def read_data(options: Any) -> list[dict]:
    if options.uw:
        return read_uw(options.uw, options.actual_from)
    if options.corpus:
        return [own for own in read_corpus(options.corpus, options.split) if own["events"]]
    return read_marked(PROBES / f"{options.split}.{options.lang}.txt")


def accuracy(options: Any) -> None:
    records = read_data(options)
    found = statuses(blank(options, STATUS), records)
    show(str(dict(Counter(labels(records)))), [f1_scores(records, found)])
    mentions = [(record["text"], event) for record in records for event in record["events"]]
    for (text, event), status in zip(mentions, found, strict=True):
        if options.errors and status != event["status"]:
            print(f"{text[event['start'] : event['end']]}: {status}, not {event['status']}: {text}")


def corrections(options: Any) -> None:
    """Each is taught alone. Even groups are for development, and odd ones for the test."""
    nlp, others = blank(options, STATUS), read_data(options)
    before, counts = statuses(nlp, others), Counter()
    groups = read_groups(PROBES / f"corrections.{options.lang}.txt")
    for first, *rest in groups[options.split == "test" :: 2]:
        alike = [parse_marked(line, "Other") for line in rest]
        counts["right before"] += n_equal(statuses(nlp, alike), labels(alike))
        spacy_icd.teach(nlp, [parse_marked(first)])
        counts["right after"] += n_equal(statuses(nlp, alike), labels(alike))
        counts["others changed"] += len(before) - n_equal(statuses(nlp, others), before)
        counts.update(alike=len(alike), others=len(before))
        spacy_icd.forget(nlp, [parse_marked(first)])
    print(dict(counts))


def recall(options: Any) -> None:
    """Five actual mentions of each type are taught. Then come the same words in each status."""
    nlp, taught, tried = blank(options, RECOMMENDER, STATUS), [], []
    for name, *lines in read_groups(PROBES / f"recall.{options.lang}.txt"):
        records = [parse_marked(line, name) for line in lines]
        taught += records[:5]
        tried += records[5:]
    spacy_icd.teach(nlp, taught)
    found = {status: [] for status in STATUSES}
    for record, guess in zip(tried, predict(nlp, list(map(Record.parse, tried))), strict=True):
        (event,) = record["events"]
        is_found = any(
            own.type == event["type"] and own.start < event["end"] and event["start"] < own.end
            for own in guess.triggers
        )
        found[event["status"]].append(is_found)
        if options.errors and not is_found:
            print("missed:", record["text"])
    print({status: f"{sum(own)} of {len(own)}" for status, own in found.items()})
    speed(nlp, [record["text"] for record in tried])


def speed(nlp: Language, texts: Sequence[str]) -> None:
    """CPU time with the component, as a multiple of that of the pipes before it."""
    ratios = []
    for batch in minibatch(texts, 1 + len(texts) // TURNS):
        nlp.get_pipe(ENCODER).cache.clear()
        start = time.process_time()
        docs = list(nlp.pipe(batch, disable=[STATUS]))
        without = time.process_time() - start
        list(nlp.get_pipe(STATUS).pipe(docs))
        ratios.append((time.process_time() - start) / without)
    print(f"time against triggers alone: {median(ratios):.3f}")


def make_parser(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("--lang", default="en")
    parser.add_argument("--split", default="test", help="of the probes or the corpus")
    parser.add_argument("--corpus", type=Path, help="records with statuses, in place of the probes")
    parser.add_argument("--uw", type=Path, help="a .jsonl of UW from njjiang/factuality_bert")
    parser.add_argument("--actual-from", type=float, default=UW_ACTUAL, help="on UW's scale")
    return parser


def main() -> None:
    measures = {measure.__name__: measure for measure in (accuracy, corrections, recall)}
    parser = make_parser(__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--encoder")
    parser.add_argument("--cache", type=Path, help="keeps the encoder's output between runs")
    parser.add_argument("--bfloat16", action="store_true", help="encode faster, in half precision")
    parser.add_argument("--errors", action="store_true", help="print each mistake")
    options = parser.parse_args()
    measures[options.measure](options)


if __name__ == "__main__":
    main()
