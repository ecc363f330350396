"""Read corpora with arguments, and encode the sentences that have events."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
from spacy.language import Language
from spacy.util import minibatch
from torch import Tensor

from spacy_icd.arguments.features import sentences_at
from spacy_icd.arguments.spans import Range
from spacy_icd.arguments.words import Words, covering, read_words

from .treebanks import read_treebank

# Unit vectors are kept in a byte for each dimension, with this many steps to 1 / sqrt(width).
STEPS_PER_SPREAD = 24
MAX_WORDS = 160
# PropBank's roles, but for those such as negation that no event has as arguments.
_PROPBANK_ROLE = re.compile(r"ARG([0-4]|M-(TMP|LOC|MNR|CAU|PRP|EXT|DIR))")
_MARK = re.compile(r"\[([A-Z])(\d*):(.+?)\]")


class Event(NamedTuple):
    type: str
    words: list[str]
    codes: Tensor
    shapes: Tensor
    trigger: Range
    fillers: dict[str, list[Range]]


def read_events(
    nlp: Language, file: Path, sense: tuple[int, Tensor], cache: Path | None
) -> list[Event]:
    """`file` has records as JSON lines, is CoNLL-U of Universal Propositions, or is `zh.txt`."""
    saved = cache and cache / f"{file.name}.pt"
    if saved and saved.exists():
        return list(map(Event._make, torch.load(saved)))
    if file.suffix == ".conllu":
        records = read_treebank(file, nlp.lang)
    elif file.suffix == ".txt":
        records = map(written_record, file.read_text(encoding="utf-8").splitlines())
    else:
        records = map(json.loads, file.read_text(encoding="utf-8").splitlines())
    sentences = {}
    for record in records:
        doc, starts = nlp.make_doc(record["text"]), [event["start"] for event in record["events"]]
        for event, sentence in zip(record["events"], sentences_at(doc, starts, True), strict=True):
            sentences.setdefault(sentence, []).append(event)
    events, encoder = [], nlp.get_pipe("icd_encoder")
    for chunk in minibatch(sorted(sentences, key=len), 200):
        for sentence, words in zip(chunk, read_words(encoder, chunk, sense), strict=True):
            steps = words.vectors * STEPS_PER_SPREAD * words.vectors.shape[-1] ** 0.5
            words = words._replace(vectors=steps.round().clamp(-127, 127).to(torch.int8))
            events += events_of(sentence.doc.text, words, sentences[sentence])
        encoder.cache.clear()
    if saved:
        torch.save(list(map(tuple, events)), saved)
    return events


def written_record(line: str) -> dict[str, Any]:
    """A line of `zh.txt`, which a language model wrote and labelled for this project.

    A span is `[ROLE:words]`. V is the trigger, A the agent, P the patient, R the other party, T the
    time, L the place, C the cause, Q a quantity and O any other. Digits name its events, if not 1.
    """
    marked: dict[str, list[dict[str, Any]]] = {}
    for mark in _MARK.finditer(line):
        start = len(_MARK.sub(r"\3", line[: mark.start()]))
        for number in mark[2] or "1":
            span = {"role": mark[1], "start": start, "end": start + len(mark[3])}
            marked.setdefault(number, []).append(span)
    events = [
        {**trigger, "type": "written", "arguments": [span for span in own if span is not trigger]}
        for own in marked.values()
        for trigger in own
        if trigger["role"] == "V"
    ]
    return {"text": _MARK.sub(r"\3", line), "events": events}


def events_of(text: str, words: Words, given: list[dict[str, Any]]) -> Iterator[Event]:
    """Events that share a trigger and a type are joined, as they are in teaching."""
    by_trigger: dict[tuple[str, Range], dict[str, set[Range]]] = {}
    for event in given:
        # PropBank's roles mean much the same for all predicates, and a sense has few examples.
        is_proposition = any("ARG" in argument["role"] for argument in event["arguments"])
        name = "predicate" if is_proposition or "." in event["type"] else event["type"]
        trigger = covering(words.offsets, event["start"], event["end"])
        fillers = by_trigger.setdefault((name, trigger), {})
        for argument in event["arguments"]:
            first, stop = covering(words.offsets, argument["start"], argument["end"])
            if first < stop and (not is_proposition or _PROPBANK_ROLE.fullmatch(argument["role"])):
                fillers.setdefault(argument["role"], set()).add((first, stop))
    texts = [text[start:end].lower() for start, end in words.offsets.tolist()]
    for (name, trigger), fillers in by_trigger.items():
        if trigger[0] < trigger[1] and len(texts) <= MAX_WORDS:
            ranges = {role: sorted(own) for role, own in fillers.items()}
            yield Event(name, texts, words.vectors, words.shapes, trigger, ranges)
