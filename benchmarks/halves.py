"""FewFC: learn its base half and then its transfer half, and see what the base types lose.

Then teach the transfer types to the base pipeline from a few examples each instead. Only a
quarter of `test_trans` is scored.
"""

import random
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import spacy

import spacy_icd
from spacy_icd.data.records import Record

from .common import parser, scores_of, show, train_on
from .protocol import commonest_types, read_corpus


def examples_of_each(records: Sequence[Record], shots: int, seed: int) -> list[Record]:
    rng = random.Random(seed)
    return [
        record
        for name in commonest_types(records)
        for record in rng.sample([one for one in records if name in one.types], shots)
    ]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--base", type=Path, help="a trained base pipeline; skips the rounds")
    options = arguments.parse_args()
    names = ("train_base", "test_base", "train_trans", "test_trans")
    splits = {name: read_corpus(options.corpus, name) for name in names}
    splits["test_trans"] = splits["test_trans"][::4]
    with TemporaryDirectory() as scratch:
        folder, previous = Path(scratch), None
        options.cache = options.cache or folder / "cache.sqlite"
        halves = {"base": ["test_base"], "trans": ["test_base", "test_trans"]}
        for half, tests in () if options.base else halves.items():
            start = time.process_time()
            nlp = train_on(options, splits[f"train_{half}"], folder / half, previous)
            previous = folder / half
            print(f"train_{half}: {time.process_time() - start:.0f} s of CPU")
            for test in tests:
                show(f"after train_{half}, {test}", [scores_of(nlp, splits[test])])

        for shots in (5, 10):
            runs = []
            for seed in options.seeds:
                nlp = spacy.load(options.base or folder / "base")
                nlp.get_pipe("icd_encoder").cache.file = options.cache
                spacy_icd.teach(nlp, examples_of_each(splits["train_trans"], shots, seed))
                runs.append(scores_of(nlp, splits["test_trans"]))
            show(f"taught from {shots}, test_trans", runs)


if __name__ == "__main__":
    main()
