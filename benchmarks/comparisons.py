"""The paper's baselines and ablations, each a set of config overrides, on a frozen encoder."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from .common import parser, predict, show, train
from .protocol import Episode, draw_episode, read_corpus

RECOMMENDER, DISTILLATION = "components.trigger_recommender", "initialize.after_init.*.distil"
HEADS = {f"{RECOMMENDER}.exemplars_in_rounds": False}
NO_REPLAY = {f"{RECOMMENDER}.memory_size": 0}
ALL_REPLAY = {f"{RECOMMENDER}.memory_size": 1_000_000}
NO_CONTRAST = {f"{RECOMMENDER}.loss.contrast_weight": 0.0}
NO_FEATURES = {f"{DISTILLATION}.feature_weight": 0.0}
NO_DISTILLATION = NO_FEATURES | {f"{DISTILLATION}.prediction_weight": 0.0}
REMEMBER = "training.before_to_disk.remember"


class Method(NamedTuple):
    overrides: dict[str, Any]
    shots: int = 5
    # One round whose `paths.train` lists every file.
    is_joint: bool = False


METHODS = {
    "default": Method({}),
    "icd": Method(HEADS),
    "joint": Method(HEADS | NO_CONTRAST, is_joint=True),
    "replay-all": Method(HEADS | NO_CONTRAST | NO_DISTILLATION | ALL_REPLAY),
    "fine-tune": Method(HEADS | NO_CONTRAST | NO_DISTILLATION | NO_REPLAY),
    "lwf": Method(HEADS | NO_CONTRAST | NO_FEATURES | NO_REPLAY),
    "kcn": Method(HEADS | NO_CONTRAST | {REMEMBER: ["representative"]}),
    "no-replay": Method(HEADS | NO_REPLAY),
    "random-replay": Method(HEADS | {REMEMBER: ["random"]}),
    "no-contrast": Method(HEADS | NO_CONTRAST),
    "no-distillation": Method(HEADS | NO_DISTILLATION),
    "icd-1-shot": Method(HEADS, shots=1),
    "icd-2-shot": Method(HEADS, shots=2),
}


def run(
    options: Any, episode: Episode, method: Method, seed: int, folder: Path
) -> dict[str, float]:
    episode.write(folder, ["train"])
    files = [folder / f"round-{n}.train.jsonl" for n in range(1, len(episode.rounds) + 1)]
    overrides = {"system.seed": seed, **method.overrides}
    previous = None
    for own in [files] if method.is_joint else [[file] for file in files]:
        nlp = train(options, own, folder / "model", previous, overrides)
        previous = folder / "model"
    return episode.score(predict(nlp, episode.open_test))


def main() -> None:
    arguments = parser(__doc__, seeds=range(2))
    arguments.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    options = arguments.parse_args()
    corpus = read_corpus(options.corpus)
    with TemporaryDirectory() as folder:
        options.cache = options.cache or Path(folder) / "cache.sqlite"
        for name in options.methods:
            method = METHODS[name]
            episodes = {seed: draw_episode(corpus, seed, method.shots) for seed in options.seeds}
            runs = [run(options, one, method, seed, Path(folder)) for seed, one in episodes.items()]
            show(name, runs)


if __name__ == "__main__":
    main()
