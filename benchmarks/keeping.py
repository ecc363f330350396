"""What keeps old types alive in a round: replay and distillation, each left out in turn.

Two rounds bring every other one of the commonest types. Each marks only its own.
"""

import random
from pathlib import Path
from tempfile import TemporaryDirectory

import spacy

from .common import parser, predict, scores_of, show, train_on
from .protocol import commonest_types, read_corpus, scores, showing

N_TYPES, N_TEXTS, N_TEST = 20, 800, 800
NO_REPLAY = {"training.before_update.batch_size": 0}
NO_DISTILLATION = {"initialize.after_init.*.distil.prediction_weight": 0}
# Each has its overrides, and says whether its base has the examples.
VARIANTS = {
    "default": ({}, True),
    "no distillation": (NO_DISTILLATION, True),
    "no replay": (NO_REPLAY, True),
    "neither": (NO_REPLAY | NO_DISTILLATION, True),
    "a base without examples": ({}, False),
    "that without distillation": (NO_DISTILLATION, False),
}


def main() -> None:
    arguments = parser(__doc__, seeds=())
    arguments.add_argument("--splits", nargs=2, default=["extra", "test"], help="train and test")
    options = arguments.parse_args()
    train, test = (read_corpus(options.corpus, split) for split in options.splits)
    types = [name for name, _ in commonest_types(train).most_common(N_TYPES)]
    old, new, test = types[::2], types[1::2], test[:N_TEST]
    random.Random(0).shuffle(train)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        nlp = train_on(options, showing(train[:N_TEXTS], old), folder / "whole")
        show("old types, before", [scores_of(nlp, showing(test, old))])
        spacy.load(folder / "whole").to_disk(folder / "bare", exclude=["examples"])
        later = showing(train[N_TEXTS : 2 * N_TEXTS], new)
        for name, (overrides, has_examples) in VARIANTS.items():
            base = folder / ("whole" if has_examples else "bare")
            predicted = predict(train_on(options, later, folder / name, base, overrides), test)
            f1s = (scores(showing(test, own), predicted)["f1"] for own in (old, new))
            show(name, [dict(zip(("old_f1", "new_f1"), f1s, strict=True))])


if __name__ == "__main__":
    main()
