"""MAVEN's five-task stream on full data: teach each task's types, then score all so far."""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import spacy_icd

from .common import blank, parser, predict, scores_of, show
from .protocol import read_corpus, scores, showing


def read_tasks(folder: Path) -> list[list[str]]:
    numbers = json.loads((folder / "label2id.json").read_bytes())
    names = {number: name for name, number in numbers.items()}
    # Number 0 stands for "no event".
    tasks = json.loads((folder / "streams.json").read_bytes())
    return [[names[number] for number in task if number] for task in tasks]


def main() -> None:
    arguments = parser(__doc__, seeds=())
    arguments.add_argument("--tasks", type=Path, required=True, help="the folder of streams.json")
    options = arguments.parse_args()
    train, test = (read_corpus(options.corpus, split) for split in ("extra", "test"))
    nlp, known = blank(options), []
    for number, types in enumerate(read_tasks(options.tasks), 1):
        # Each task shows its own types only, so its texts hide old and future triggers.
        records = showing((one for one in train if not one.types.isdisjoint(types)), types)
        start = time.perf_counter()
        spacy_icd.teach(nlp, records)
        print(f"task {number}: {len(records)} examples, {time.perf_counter() - start:.0f} s")
        known += types
        if number == 1:
            first = showing(test, types)
            show("task 1", [scores_of(nlp, first)])
    predicted = predict(nlp, test)
    show(f"all {len(known)} types", [scores(showing(test, known), predicted)])
    show("task 1's types at the end", [scores(first, predicted)])

    with TemporaryDirectory() as folder:
        nlp.to_disk(folder, exclude=["icd_encoder"])
        size = sum(file.stat().st_size for file in Path(folder).glob("*/*"))
    examples = nlp.get_pipe("trigger_recommender").examples.store.n_versions
    print(f"saved: {size / 1e6:.0f} MB for {examples} examples")


if __name__ == "__main__":
    main()
