"""Seconds to teach five examples of a new type, up to and including the next prediction.

Pipelines of few and of many types take turns. Each is loaded from disk with an empty cache.
"""

import random
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import spacy

import spacy_icd
from spacy_icd.data import formats
from spacy_icd.data.records import Record

from .common import TURNS, blank, parser, time_pipe
from .processes import ICD, run_python
from .protocol import commonest_types, read_corpus, showing


def five(corpus: Sequence[Record], name: str, known: Sequence[str], seed: int) -> list[Record]:
    own = [record for record in corpus if name in record.types]
    return showing(random.Random(seed).sample(own, min(5, len(own))), [*known, name])


def time_python(pipeline: Path, records: Sequence[Record], text: str) -> float:
    nlp = spacy.load(pipeline)
    nlp("The weights are read from disk on first use.")
    start = time.perf_counter()
    spacy_icd.teach(nlp, records)
    nlp(text)
    return time.perf_counter() - start


def time_command(pipeline: Path, records: Sequence[Record]) -> float:
    file = pipeline.with_suffix(".jsonl")
    formats.write(records, file)
    output = pipeline.with_suffix(".out")
    return run_python(*ICD, "teach", pipeline, file, "--output", output, "--overwrite").seconds


def main() -> None:
    options = parser(__doc__, seeds=range(5)).parse_args()
    corpus = read_corpus(options.corpus)
    types = list(commonest_types(corpus))
    new = types.pop(10)
    with TemporaryDirectory() as scratch:
        nlp, folders = blank(options), {}
        for first, size in ((0, 10), (10, len(types))):
            examples = (five(corpus, types[n], types[:n], 0) for n in range(first, size))
            spacy_icd.teach(nlp, [record for own in examples for record in own])
            folders[size] = Path(scratch) / str(size)
            nlp.to_disk(folders[size])

        for title, is_checked in (("the new type alone", False), ("all types", True)):
            seconds: dict[int, list[float]] = {size: [] for size in folders}
            for seed in options.seeds:
                for size, folder in folders.items():
                    records = five(corpus, new, types[: size * is_checked], seed)
                    seconds[size].append(time_python(folder, records, corpus[seed].text))
            medians = (f"{size} types {median(own):.2f} s" for size, own in seconds.items())
            print(f"marked for {title}: {', '.join(medians)}")
        for size, folder in folders.items():
            command = time_command(folder, five(corpus, new, types[:size], 0))
            print(f"the command, {size} types: {command:.1f} s")

        texts = [record.text for record in random.Random(0).sample(corpus, 100)]
        pipelines = {size: spacy.load(folder) for size, folder in folders.items()}
        rounds = [[time_pipe(nlp, texts) for nlp in pipelines.values()] for _ in range(TURNS)]
        ratio = median(many / few for few, many in rounds)
        print(f"predicting with {len(types)} types takes {ratio:.2f} times as long as with 10")


if __name__ == "__main__":
    main()
