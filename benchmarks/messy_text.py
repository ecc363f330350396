"""The F1 that a cold start loses when its test sentences are damaged, for each kind of damage."""

from collections import defaultdict

import spacy_icd

from .cold_start import cut
from .common import blank, parser, scores_of, show
from .damage import DAMAGES, damaged
from .protocol import read_corpus


def main() -> None:
    arguments = parser(__doc__, seeds=range(3))
    arguments.add_argument("--types", type=int, default=20, help="how many of the commonest")
    arguments.add_argument("--splits", nargs="+", default=[], help="use only these")
    arguments.add_argument("--as-given", action="store_true", help="without normalising")
    options = arguments.parse_args()
    corpus, runs = read_corpus(options.corpus, *options.splits), defaultdict(list)
    for seed in options.seeds:
        train, test = cut(corpus, seed, 5, options.types)
        nlp = blank(options)
        nlp.get_pipe("icd_encoder").normalises = not options.as_given
        spacy_icd.teach(nlp, train)
        plain = scores_of(nlp, [damaged(record, lambda text, _: list(text)) for record in test])
        runs["plain"].append({"f1": plain["f1"]})
        for name, damage in DAMAGES[options.lang].items():
            found = scores_of(nlp, [damaged(record, damage) for record in test])
            runs[name].append({"f1_lost": plain["f1"] - found["f1"]})
    for name, own in runs.items():
        show(name, own)


if __name__ == "__main__":
    main()
