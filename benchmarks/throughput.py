"""Texts a second beside `spancat` on the same encoder, in turns, each with its open F1."""

import random
from statistics import median

import spacy_icd
from spacy_icd.encoder.defaults import default_encoder
from spacy_icd.learning.tradeoff import Search, best_of

from . import spancat_peer
from .common import blank, parser, predict, show, time_pipe
from .protocol import draw_episode, read_corpus

TURNS = 5


def main() -> None:
    arguments = parser(__doc__, seeds=[0])
    arguments.add_argument("--texts", type=int, default=48)
    options = arguments.parse_args()
    episode = draw_episode(read_corpus(options.corpus), options.seeds[0], shots=5)
    train = [record for one in episode.rounds for record in one.train]
    nlp = blank(options)
    spacy_icd.teach(nlp, train)
    search = Search(nlp, train, "the training texts")
    trials = list(search.trials(max_drop=1))
    print(*trials, sep="\n")
    ours = {"default": nlp, "optimized": search.build(best_of(trials, 1).variant)}
    f1s = {
        name: episode.score(predict(one, episode.open_test))["open_f1"]
        for name, one in ours.items()
    }
    nlp.get_pipe("icd_encoder").cache.file = None

    # The peer's speed doesn't depend on its training, as long as it accepts few spans.
    peer = spancat_peer.build(options.lang, options.encoder or default_encoder(options.lang))
    spancat_peer.fit(peer, train[:8], epochs=0)
    peer.get_pipe("spancat").cfg["threshold"] = 0.5
    texts = [one.text for one in random.Random(0).sample(episode.open_test, options.texts)]
    size = min((1, 4, 16), key=lambda one: time_pipe(peer, texts[:16], batch_size=one))
    turns = [
        {"peer": time_pipe(peer, texts, batch_size=size)}
        | {name: time_pipe(one, texts) for name, one in ours.items()}
        for _ in range(TURNS)
    ]
    show(
        f"spancat, batches of {size}", [{"a_second": len(texts) / median(t["peer"] for t in turns)}]
    )
    for name, f1 in f1s.items():
        show(name, [{"times_the_peer": median(t["peer"] / t[name] for t in turns), "open_f1": f1}])


if __name__ == "__main__":
    main()
