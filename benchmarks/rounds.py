"""The rounds protocol through `spacy project run incremental`, with its time and memory."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import spacy

from .common import ROOT, parser, predict, show
from .processes import run_python
from .protocol import Episode, draw_episode, read_corpus


def run(options: Any, episode: Episode, seed: int, folder: Path) -> dict[str, float]:
    episode.write(folder / "data")
    settings = f"system.seed={seed} {options.settings}"
    if options.cache:
        settings += f" paths.cache={options.cache.resolve()}"
    variables = {"data": folder / "data", "output": folder / "out", "lang": options.lang}
    variables |= {"encoder": options.encoder} if options.encoder else {}
    variables |= {"components": options.components} if options.components else {}
    command = ["-m", "spacy", "project", "run", "incremental", str(ROOT)]
    command += [f"--vars.{name}={value}" for name, value in variables.items()]
    command += [f"--vars.settings={settings}"]
    cost = run_python(*command)._asdict()

    nlp = spacy.load(folder / "out" / "model-final")
    nlp.get_pipe("icd_encoder").cache.file = options.cache or folder / "out" / "cache.sqlite"
    predicted = predict(nlp, episode.open_test)
    sentences = {"sentence_f1": episode.sentence_f1(predicted)} if "cats" in predicted[0] else {}
    return episode.score(predicted) | sentences | cost


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--shots", type=int, default=5)
    arguments.add_argument("--settings", default="", help="config overrides, as NAME=VALUE")
    arguments.add_argument("--components", help="factory names, comma-separated")
    options = arguments.parse_args()
    corpus = read_corpus(options.corpus)
    runs = []
    for seed in options.seeds:
        with TemporaryDirectory() as folder:
            runs.append(run(options, draw_episode(corpus, seed, options.shots), seed, Path(folder)))
        show(f"seed {seed}", runs[-1:])
    show(f"rounds, {options.shots}-shot", runs)


if __name__ == "__main__":
    main()
