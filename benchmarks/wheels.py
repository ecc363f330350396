"""What a pipeline loses by being shipped without its examples, and what it can still learn."""

from tempfile import TemporaryDirectory
from typing import Any

import spacy
from spacy.language import Language

import spacy_icd

from .common import blank, parser, scores_of, show
from .protocol import draw_episode, read_corpus, showing


def shipped(nlp: Language, options: Any) -> Language:
    """As its wheel loads."""
    with TemporaryDirectory() as folder:
        nlp.to_disk(folder, exclude=["examples"])
        copy = spacy.load(folder)
    copy.get_pipe("icd_encoder").cache.file = options.cache
    return copy


def main() -> None:
    options = parser(__doc__).parse_args()
    corpus, runs = read_corpus(options.corpus), []
    for seed in options.seeds:
        episode, folder = draw_episode(corpus, seed, shots=5), blank(options)
        *earlier, last = episode.rounds
        for step in earlier:
            spacy_icd.teach(folder, step.train)
        old_types = earlier[-1].types
        old = showing(episode.open_test, old_types)
        new = showing(episode.open_test, [name for name in last.types if name not in old_types])
        run = {}
        for name, nlp in {"wheel": shipped(folder, options), "folder": folder}.items():
            run[name] = scores_of(nlp, old)["f1"]
            spacy_icd.teach(nlp, last.train)
            run[f"{name}_old_after"] = scores_of(nlp, old)["f1"]
            run[f"{name}_new"] = scores_of(nlp, new)["f1"]
        runs.append(run)
        show(f"seed {seed}", runs[-1:])
    show("open F1", runs)


if __name__ == "__main__":
    main()
