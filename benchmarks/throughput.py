"""Texts a second beside `spancat` on the same encoder, in turns, each with its open F1."""

import random
import time
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import spacy

import spacy_icd
from spacy_icd.cli import predict as command
from spacy_icd.data import formats
from spacy_icd.data.records import Record
from spacy_icd.deploy.optimizing import Search, best_of
from spacy_icd.deploy.packaging import build_wheel
from spacy_icd.encoder.defaults import default_encoder

from .common import TURNS, blank, parser, predict, show, time_pipe
from .protocol import draw_episode, read_corpus
from .spancat_peer import Spancat


def time_command(pipeline: Path, source: Path) -> float:
    """It loads, reads and writes too. Only Python's imports are left out."""
    start = time.perf_counter()
    with redirect_stdout(StringIO()):
        command.predict(str(pipeline), source, source.with_name("events.jsonl"))
    return time.perf_counter() - start


def main() -> None:
    arguments = parser(__doc__, seeds=[0])
    arguments.add_argument("--texts", type=int, default=100)
    arguments.add_argument("--wheels", action="store_true", help="also build them, for their size")
    options = arguments.parse_args()
    episode = draw_episode(read_corpus(options.corpus), options.seeds[0], shots=5)
    train = [record for one in episode.rounds for record in one.train]
    nlp = blank(options)
    spacy_icd.teach(nlp, train)
    search = Search(nlp, train, "the training texts")
    trials = list(search.trials(max_drop=1))
    print(*trials, sep="\n")
    print("Chosen:", chosen := best_of(trials, 1).variant)

    # The peer's speed doesn't depend on its training, as long as it accepts few spans.
    peer = Spancat(options.lang, options.encoder or default_encoder(options.lang), train[:8]).nlp
    peer.get_pipe("spancat").cfg["threshold"] = 0.5
    texts = [one.text for one in random.Random(0).sample(episode.open_test, options.texts)]
    size = min((1, 4, 16), key=lambda one: time_pipe(peer, texts[:16], batch_size=one))

    with TemporaryDirectory() as scratch:
        source, facts = Path(scratch) / "texts.jsonl", {}
        formats.write((Record(text=text) for text in texts), source)
        for name, one in {"default": nlp, "optimized": search.build(chosen)}.items():
            one.to_disk(folder := Path(scratch) / name)
            facts[folder] = {"open_f1": episode.score(predict(one, episode.open_test))["open_f1"]}
            if options.wheels:
                wheel = build_wheel(str(folder), Path(scratch), name, "1", with_memory=False)
                facts[folder]["wheel_mb"] = wheel.stat().st_size / 1e6
        loaded = {folder: spacy.load(folder) for folder in facts}
        turns = [
            {"peer": time_pipe(peer, texts, batch_size=size)}
            | {(folder, "pipe"): time_pipe(one, texts) for folder, one in loaded.items()}
            | {(folder, "command"): time_command(folder, source) for folder in loaded}
            for _ in range(TURNS)
        ]
    speed = len(texts) / median(turn["peer"] for turn in turns)
    show(f"spancat, batches of {size}", [{"a_second": speed}])
    for folder, own in facts.items():
        ratios = {
            f"{way}_times_the_peer": median(turn["peer"] / turn[folder, way] for turn in turns)
            for way in ("pipe", "command")
        }
        show(folder.name, [ratios | own])


if __name__ == "__main__":
    main()
