"""Seconds to teach five examples of a new type, up to and including the next prediction.

Pipelines of few and of many types take turns. Each is loaded from disk with an empty cache.
"""

import random
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import spacy

import spacy_icd
from spacy_icd import formats
from spacy_icd.records import Record

from .common import blank, parser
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
    command = ["spacy", "icd", "teach", pipeline, file, "--output", pipeline.with_suffix(".out")]
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", *command], check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    options = parser(__doc__, seeds=range(7)).parse_args()
    corpus = read_corpus(options.corpus)
    types = list(commonest_types(corpus))
    new = types.pop(10)
    with TemporaryDirectory() as scratch:
        nlp, folders = blank(options), {}
        for size, name in enumerate(types, 1):
            spacy_icd.teach(nlp, five(corpus, name, types[: size - 1], 0))
            if size in (10, len(types)):
                folders[size] = Path(scratch) / str(size)
                nlp.to_disk(folders[size])

        seconds: dict[int, list[float]] = {size: [] for size in folders}
        for seed in options.seeds:
            for size, folder in folders.items():
                records = five(corpus, new, types[:size], seed)
                seconds[size].append(time_python(folder, records, corpus[seed].text))
        for size, folder in folders.items():
            command = time_command(folder, five(corpus, new, types[:size], 0))
            print(f"{size} types: {median(seconds[size]):.2f} s; the command {command:.1f} s")


if __name__ == "__main__":
    main()
