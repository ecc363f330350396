"""What a spaCy user does today to add a type: retrain `spancat` on all the data so far.

It fine-tunes the same encoder, and its threshold is chosen on the dev file. Two changes
favour it: torch's faster optimizer, and outputs that start low, without which a few hundred
steps teach it little.
"""

import random
import time
from collections.abc import Sequence
from typing import Any

import spacy
import torch
from spacy.language import Language
from spacy.training import Example
from spacy.util import filter_spans, fix_random_seed, minibatch
from thinc.api import Adam

from spacy_icd.data.records import Record, Trigger, event_of
from spacy_icd.encoder.defaults import default_encoder

from .common import parser, show
from .protocol import draw_episode, read_corpus, scores

BATCH = 4
ENCODER_RATE, HEAD_RATE = 5e-5, 1e-3
RARE_LOGIT = -6
LISTENER = {
    "@architectures": "spacy-transformers.TransformerListener.v1",
    "pooling": {"@layers": "reduce_mean.v1"},
}


def build(lang: str, encoder: str) -> Language:
    nlp = spacy.blank(lang)
    nlp.add_pipe("transformer", config={"model": {"name": encoder}})
    suggester = {"@misc": "spacy.ngram_suggester.v1", "sizes": [1, 2, 3, 4, 5]}
    config = {"model": {"tok2vec": LISTENER}, "suggester": suggester, "threshold": 0.001}
    nlp.add_pipe("spancat", config=config)
    return nlp


def example(nlp: Language, record: Record) -> Example:
    doc = nlp.make_doc(record.text)
    spans = [doc.char_span(*trigger, alignment_mode="expand") for trigger in record.triggers]
    doc.spans["sc"] = spans
    return Example(nlp.make_doc(record.text), doc)


def fit(nlp: Language, records: Sequence[Record], epochs: int) -> None:
    examples = sorted((example(nlp, record) for record in records), key=len)
    nlp.initialize(lambda: examples)
    batches = list(minibatch(examples, BATCH))
    spancat, head_optimizer = nlp.get_pipe("spancat"), Adam(HEAD_RATE)
    spancat.model.get_ref("scorer").layers[0].get_param("b")[:] = RARE_LOGIT
    weights = list(nlp.get_pipe("transformer").model.transformer.parameters())
    optimizer = torch.optim.AdamW(weights, fused=True)
    total = epochs * len(batches)
    for number in range(total):
        if number % len(batches) == 0:
            random.shuffle(batches)
        batch = batches[number % len(batches)]
        step(nlp, spancat, batch, optimizer, head_optimizer, HEAD_RATE, (number + 1) / total)


def step(
    nlp: Language,
    head: Any,
    batch: Sequence[Example],
    optimizer: torch.optim.Optimizer,
    head_optimizer: Any,
    head_rate: float,
    progress: float,
) -> None:
    nlp.update(batch, sgd=False, drop=0.1)
    share = min(10 * progress, 1.1 - progress)
    optimizer.param_groups[0]["lr"] = ENCODER_RATE * share
    head_optimizer.learn_rate = head_rate * share
    torch.nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1.0)
    optimizer.step()
    optimizer.zero_grad()
    head.finish_update(head_optimizer)


def predict(nlp: Language, records: Sequence[Record]) -> list[list[tuple[float, Any]]]:
    docs = nlp.pipe((record.text for record in records), batch_size=8)
    return [
        sorted(
            zip(doc.spans["sc"].attrs["scores"], doc.spans["sc"], strict=True), key=lambda x: -x[0]
        )
        for doc in docs
    ]


def decode(scored: Sequence[tuple[float, Any]], threshold: float) -> dict[str, Any]:
    """Each best span that reaches the threshold is an event, with its three best as suggestions."""

    def event(span: Any) -> dict[str, Any]:
        return event_of(span.doc.text, Trigger(span.start_char, span.end_char, span.label_))

    leaders: list[Any] = []
    for score, span in scored:
        if score >= threshold and len(filter_spans([*leaders, span])) > len(leaders):
            leaders.append(span)
    groups = [
        [event(span) for _, span in scored if span.start < one.end and one.start < span.end][:3]
        for one in leaders
    ]
    return {"events": list(map(event, leaders)), "suggestions": groups}


def main() -> None:
    arguments = parser(__doc__, seeds=[0])
    arguments.add_argument("--epochs", type=int, default=6)
    options = arguments.parse_args()
    corpus = read_corpus(options.corpus)
    for seed in options.seeds:
        fix_random_seed(seed)
        episode = draw_episode(corpus, seed, shots=5)
        nlp = build(options.lang, options.encoder or default_encoder(options.lang))
        start = time.perf_counter()
        fit(nlp, [record for one in episode.rounds for record in one.train], options.epochs)
        seconds = time.perf_counter() - start

        dev = episode.rounds[-1].dev
        on_dev, on_test = predict(nlp, dev), predict(nlp, episode.open_test)
        levels = (0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7)
        tried = {level: scores(dev, [decode(one, level) for one in on_dev]) for level in levels}
        accept = max(levels, key=lambda level: tried[level]["f1"])
        suggest = min(
            (one for one in levels if tried[one]["suggestion_precision"] > 33), default=accept
        )
        predicted = [
            decode(one, suggest) | {"events": decode(one, accept)["events"]} for one in on_test
        ]
        show(f"spancat, seed {seed}", [episode.score(predicted) | {"seconds": seconds}])


if __name__ == "__main__":
    main()
