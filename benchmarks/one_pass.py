"""All three components, trained on every type, against one bare pass through the whole encoder."""

import random
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import spacy
import torch
from transformers import AutoModel, AutoTokenizer

from spacy_icd.components.names import COMPONENTS
from spacy_icd.data import formats
from spacy_icd.encoder.precision import on_onednn
from spacy_icd.encoder.windows import batch_windows
from spacy_icd.evaluation.metrics import evaluate
from spacy_icd.pipelines import known_types

from .common import TURNS, parser, show, time_pipe, train
from .protocol import read_corpus


@torch.no_grad()
def time_bare(tokenizer: AutoTokenizer, model: AutoModel, texts: Sequence[str]) -> float:
    """With the same kernels and length-sorted batches as ours."""
    start = time.perf_counter()
    for batch in batch_windows(tokenizer(list(texts), truncation=True)["input_ids"]):
        model(**tokenizer.pad({"input_ids": batch}, return_tensors="pt"))
    return time.perf_counter() - start


def main() -> None:
    arguments = parser(__doc__, seeds=())
    arguments.add_argument("--train", required=True, help="the split to train on")
    arguments.add_argument("--test", required=True)
    arguments.add_argument("--pipeline", type=Path, required=True, help="trained if it is missing")
    arguments.add_argument("--texts", type=int, default=64)
    options = arguments.parse_args()
    test = read_corpus(options.corpus, options.test)
    if not options.pipeline.exists():
        file = options.pipeline.with_suffix(".jsonl")
        formats.write(read_corpus(options.corpus, options.train), file)
        scores = evaluate(train(options, [file], options.pipeline, None, {}, COMPONENTS), test)
        show("F1", [{"triggers": scores["all"]["f1"], "types": scores["sentences"]["all"]["f1"]}])

    nlp = spacy.load(options.pipeline)
    source = nlp.get_pipe("icd_encoder").source
    model = on_onednn(AutoModel.from_pretrained(source).eval(), "float32")
    bare = AutoTokenizer.from_pretrained(source), model
    texts = [one.text for one in random.Random(0).sample(test, options.texts)]
    ratios = [time_pipe(nlp, texts) / time_bare(*bare, texts) for _ in range(TURNS)]
    show(f"{len(known_types(nlp))} types", [{"times_a_bare_pass": median(ratios)}])


if __name__ == "__main__":
    main()
