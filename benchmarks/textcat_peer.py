"""spaCy's `textcat_multilabel` on the same encoder, for as long as the classifier trained.

As for `spancat`, it gets torch's faster optimizer and outputs that start low, and its threshold
is chosen on dev.
"""

import random
import time
from collections.abc import Sequence
from itertools import cycle

import spacy
import torch
from spacy.language import Language
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch
from thinc.api import Adam

from spacy_icd.data.records import Record
from spacy_icd.encoder.defaults import default_encoder
from spacy_icd.evaluation.counts import summarise
from spacy_icd.evaluation.sentence_metrics import count_types

from .classifier import read_splits, split_options
from .common import show
from .spancat_peer import ENCODER_RATE, LISTENER, step

BATCH, HEAD_RATE, RARE_LOGIT = 4, 5e-3, -4


def fit(nlp: Language, records: Sequence[Record], seconds: float) -> int:
    """Returns the number of texts that it got through."""
    examples = [
        Example.from_dict(
            nlp.make_doc(one.text), {"cats": {n: float(n in one.types) for n in one.looked_for}}
        )
        for one in sorted(records, key=lambda one: len(one.text))
    ]
    nlp.initialize(lambda: examples[:10])
    textcat = nlp.get_pipe("textcat_multilabel")
    textcat.model.get_ref("output_layer").get_param("b")[:] = RARE_LOGIT
    weights = nlp.get_pipe("transformer").model.transformer.parameters()
    optimizers = torch.optim.AdamW(weights, ENCODER_RATE, fused=True), Adam(HEAD_RATE)
    batches = list(minibatch(examples, BATCH))
    random.shuffle(batches)
    start, seen = time.perf_counter(), 0
    for batch in cycle(batches):
        if (progress := (time.perf_counter() - start) / seconds) >= 1:
            break
        step(nlp, textcat, batch, *optimizers, HEAD_RATE, min(10 * progress, 1.1 - progress))
        seen += len(batch)
    return seen


def f1(records: Sequence[Record], cats: Sequence[dict[str, float]], threshold: float) -> float:
    found = ({"cats": {name: score >= threshold for name, score in one.items()}} for one in cats)
    return summarise(count_types(records, found, ()))["f1"]


def main() -> None:
    arguments = split_options(__doc__)
    arguments.add_argument("--seconds", type=float, required=True)
    options = arguments.parse_args()
    for seed in options.seeds:
        fix_random_seed(seed)
        splits, nlp = read_splits(options, seed), spacy.blank(options.lang)
        name = options.encoder or default_encoder(options.lang)
        nlp.add_pipe("transformer", config={"model": {"name": name}})
        reductions = {
            f"use_reduce_{how}": how == "mean" for how in ("first", "last", "max", "mean")
        }
        model = {"@architectures": "spacy.TextCatReduce.v1", "exclusive_classes": False}
        nlp.add_pipe(
            "textcat_multilabel", config={"model": model | reductions | {"tok2vec": LISTENER}}
        )
        seen = fit(nlp, splits["train"], options.seconds)
        dev, test = (
            [doc.cats for doc in nlp.pipe((one.text for one in splits[part]), batch_size=2)]
            for part in ("dev", "test")
        )
        threshold = max((n / 20 for n in range(1, 16)), key=lambda one: f1(splits["dev"], dev, one))
        result = {"f1": f1(splits["test"], test, threshold), "epochs": seen / len(splits["train"])}
        show(f"textcat_multilabel, seed {seed}", [result])


if __name__ == "__main__":
    main()
