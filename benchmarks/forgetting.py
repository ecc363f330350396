"""The first two types' F1 after 20 rounds of teaching, against after the first round."""

import spacy_icd

from .common import blank, parser, scores_of, show
from .protocol import draw_episode, read_corpus


def main() -> None:
    options = parser(__doc__).parse_args()
    corpus = read_corpus(options.corpus)
    runs = []
    for seed in options.seeds:
        first, *later = draw_episode(corpus, seed, shots=5, n_types=40).rounds
        nlp = blank(options)
        spacy_icd.teach(nlp, first.train)
        before = scores_of(nlp, first.test)["f1"]
        for one in later:
            spacy_icd.teach(nlp, one.train)
        after = scores_of(nlp, first.test)["f1"]
        runs.append({"first_f1": before, "last_f1": after, "loss": before - after})
    show("forgetting", runs)


if __name__ == "__main__":
    main()
