"""A question-answering model with a question for each of PHEE's roles, beside five examples.

Both get the labelled triggers. The peer sees no example, and abstains where it has no answer.
"""

from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import Any

import torch
from spacy.util import minibatch
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

import spacy_icd
from spacy_icd.components.names import ARGUMENTS, ENCODER
from spacy_icd.data.records import Record, event_of

from .arguments import cpu_seconds, f1s, on_gold_triggers
from .cold_start import cut
from .common import TURNS, blank, parser, show
from .protocol import read_corpus

QUESTIONS = {
    "Adverse_event": {
        "Subject": "Who was the patient?",
        "Treatment": "Which drug or treatment caused the adverse effect?",
        "Effect": "What adverse effect did the treatment cause?",
    },
    "Potential_therapeutic_event": {
        "Subject": "Who was the patient?",
        "Treatment": "Which drug or treatment was given?",
        "Effect": "What benefit did the treatment have?",
    },
}
BATCH, MAX_PIECES, N_TIMED = 16, 50, 16


@torch.no_grad()
def answer(model: Any, tokenizer: Any, gold: Sequence[Record], bfloat16: bool) -> list[Any]:
    records = [{"events": [event_of(r.text, own) for own in r.triggers]} for r in gold]
    asked = [
        (truth.text, question, role, event.setdefault("arguments", []))
        for truth, record in zip(gold, records, strict=True)
        for event in record["events"]
        for role, question in QUESTIONS[event["type"]].items()
    ]
    for batch in minibatch(sorted(asked, key=lambda row: len(row[0])), BATCH):
        texts, questions, roles, targets = map(list, zip(*batch, strict=True))
        inputs = tokenizer(questions, texts, padding=True, return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16, bfloat16):
            output = model(**inputs)
        for i, (role, arguments) in enumerate(zip(roles, targets, strict=True)):
            scores = output.start_logits[i].float()[:, None] + output.end_logits[i]
            in_text = torch.tensor([part == 1 for part in inputs.sequence_ids(i)])
            allowed = (in_text[:, None] & in_text).triu().tril(MAX_PIECES)
            first, last = divmod(int(scores.where(allowed, -torch.inf).argmax()), len(scores))
            if scores[first, last] > scores[0, 0]:
                start, end = inputs.token_to_chars(i, first)[0], inputs.token_to_chars(i, last)[1]
                arguments.append({"role": role, "start": start, "end": end})
    return records


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--peer", default="deepset/roberta-base-squad2")
    arguments.add_argument("--sentences", type=int, default=100)
    options = arguments.parse_args()
    corpus = read_corpus(options.corpus)
    test = cut(corpus, 0, 0, 2)[1][: options.sentences]
    model = AutoModelForQuestionAnswering.from_pretrained(options.peer).eval()
    peer = partial(answer, model, AutoTokenizer.from_pretrained(options.peer))
    show(options.peer, [f1s(test, peer(test, options.bfloat16))])

    nlp, runs = blank(options, ARGUMENTS), []
    for seed in options.seeds:
        spacy_icd.forget(nlp, [{"text": own.text} for own in nlp.get_pipe(ARGUMENTS).fitted_on])
        spacy_icd.teach(nlp, cut(corpus, seed, 5, 2)[0])
        runs.append(f1s(test, on_gold_triggers(nlp, test)))
    show("five examples", runs)

    cache, timed, ratios = nlp.get_pipe(ENCODER).cache, test[:N_TIMED], []
    cache.file = None
    for _ in range(TURNS):
        cache.clear()
        ours = cpu_seconds(lambda: on_gold_triggers(nlp, timed))
        ratios.append(cpu_seconds(lambda: peer(timed, options.bfloat16)) / ours)
    show("with the encoder's pass", [{"times_as_fast": median(ratios)}])


if __name__ == "__main__":
    main()
