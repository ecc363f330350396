"""MAVEN's five-task stream on full data: a round for each task, then a score on all types."""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from .common import parser, predict, scores_of, show, train_on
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
    tasks, previous = read_tasks(options.tasks), None
    with TemporaryDirectory() as scratch:
        for number, types in enumerate(tasks, 1):
            # Each task shows its own types only, so its texts hide old and future triggers.
            records = showing((one for one in train if not one.types.isdisjoint(types)), types)
            start, output = time.process_time(), Path(scratch) / str(number)
            nlp, previous = train_on(options, records, output, previous), output
            seconds = time.process_time() - start
            print(f"task {number}: {len(records)} texts, {seconds:.0f} s of CPU")
            if number == 1:
                show("task 1", [scores_of(nlp, showing(test, types))])
    predicted, known = predict(nlp, test), [name for types in tasks for name in types]
    show(f"all {len(known)} types", [scores(showing(test, known), predicted)])
    show("task 1's types at the end", [scores(showing(test, tasks[0]), predicted)])


if __name__ == "__main__":
    main()
