"""The ICD paper's method, baselines and ablations: `paper.cfg`, each with a few overrides."""

import resource
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.util import load_config
from weasel.util import parse_config_overrides

from spacy_icd.data.records import Record
from spacy_icd.storage.checksums import digest
from spacy_icd.training.configs import fill_config, round_config, train_round

from .common import ROOT, parser, predict, scores_of, show
from .protocol import Episode, draw_episode, read_corpus

ENCODER, RECOMMENDER = "components.icd_encoder", "components.trigger_recommender"
DISTILLATION, REMEMBER = "initialize.after_init.*.distil", "training.before_to_disk.remember"
NO_REPLAY = {f"{RECOMMENDER}.memory_size": 0}
ALL_REPLAY = {f"{RECOMMENDER}.memory_size": 1_000_000}
NO_CONTRAST = {f"{RECOMMENDER}.loss.contrast_weight": 0.0}
NO_FEATURES = {f"{DISTILLATION}.feature_weight": 0.0}
NO_DISTILLATION = NO_FEATURES | {f"{DISTILLATION}.prediction_weight": 0.0}
# The trigger thresholds that are tried on dev, and the paper's 33% with room for chance.
ALPHAS, SAFE_PRECISION = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4), 36


class Method(NamedTuple):
    overrides: dict[str, Any]
    # One round on every file, with as many steps as the others take in all.
    is_joint: bool = False


METHODS = {
    "icd": Method({}),
    "joint": Method(NO_CONTRAST, is_joint=True),
    "replay-all": Method(NO_CONTRAST | NO_DISTILLATION | ALL_REPLAY),
    "fine-tune": Method(NO_CONTRAST | NO_DISTILLATION | NO_REPLAY),
    "lwf": Method(NO_CONTRAST | NO_FEATURES | NO_REPLAY),
    "kcn": Method(NO_CONTRAST | {REMEMBER: ["representative"]}),
    "no-replay": Method(NO_REPLAY),
    "random-replay": Method({REMEMBER: ["random"]}),
    "no-contrast": Method(NO_CONTRAST),
    "no-distillation": Method(NO_DISTILLATION),
}


def schedule(options: Any, steps: int) -> dict[str, Any]:
    """The paper's warm-up and decay, shortened to `steps`."""
    return {
        f"{ENCODER}.trainable_layers": options.layers,
        f"{ENCODER}.precision": "bfloat16" if options.bfloat16 else "float32",
        f"{RECOMMENDER}.memory_size": 2,
        f"{RECOMMENDER}.words": {"@misc": "spacy_icd.default_words.v1"},
        "paths.cache": options.cache and str(options.cache),
        "training.max_steps": steps,
        "training.eval_frequency": options.score_every,
        "training.optimizer.learn_rate.warmup_steps": steps // 6,
        "training.optimizer.learn_rate.total_steps": round(steps * 1.1),
        "training.logger.logger.progress_bar": None,
    }


def run(
    options: Any, episode: Episode, method: Method, overrides: dict[str, Any], folder: Path
) -> dict[str, float]:
    """Methods that would train the same first round share it, through `folder`."""
    episode.write(folder, ["train", "dev"])
    numbers = range(1, len(episode.rounds) + 1)

    def train(rounds: Any, steps: int, output: Path, previous: Path | None) -> Any:
        settings = schedule(options, steps) | overrides | method.overrides
        config = fill_config(
            ROOT / "configs/paper.cfg", options.lang, options.encoder, None, settings
        )
        files = [folder / f"round-{n}.train.jsonl" for n in rounds]
        config = round_config(config, files, folder / f"round-{rounds[-1]}.dev.jsonl", previous)
        if previous:
            # A sourced component keeps the settings that it was saved with.
            _resave(previous, settings)
        return train_round(config, output, sys.stderr)

    if method.is_joint:
        steps = options.first_steps + options.steps * len(numbers[1:])
        nlp = train(numbers, steps, folder / "model", None)
    else:
        felt = {key: method.overrides.get(key) for key in (*NO_CONTRAST, REMEMBER)}
        previous = folder / f"first-{digest(felt)}"
        if not previous.exists():
            train([1], options.first_steps, previous, None)
        for number in numbers[1:]:
            nlp = None  # Frees the last round's weights.
            nlp = train([number], options.steps, folder / "model", previous)
            previous = folder / "model"
    return score(nlp, episode)


def score(nlp: Language, episode: Episode) -> dict[str, float]:
    """At the paper's trigger threshold, and at the one that is best on dev by the paper's rule."""
    recommender, last = nlp.get_pipe("trigger_recommender"), episode.rounds[-1]

    def at(alpha: float, records: list[Record]) -> tuple[float, float]:
        recommender.settings = replace(recommender.settings, alpha=alpha)
        found = scores_of(nlp, records)
        return found["recall_at_k"], found["suggestion_precision"]

    def rank(alpha: float) -> tuple[float, float]:
        recall, precision = at(alpha, last.dev)
        return recall * (precision > SAFE_PRECISION), precision

    result = episode.score(predict(nlp, episode.open_test))
    alpha = max(ALPHAS, key=rank)
    recall, precision = at(alpha, last.test)
    return result | {"dev_alpha": alpha, "its_recall_at_3": recall, "its_suggestion_p": precision}


def _resave(pipeline: Path, settings: dict[str, Any]) -> None:
    own = {key: value for key, value in settings.items() if key.startswith(RECOMMENDER)}
    load_config(pipeline / "config.cfg", own).to_disk(pipeline / "config.cfg", interpolate=False)


def main() -> None:
    arguments = parser(f"{__doc__} Other options override the config.", seeds=[0])
    arguments.add_argument("--methods", nargs="+", choices=METHODS, default=["icd"])
    arguments.add_argument("--shots", type=int, default=5)
    arguments.add_argument("--layers", type=int, default=12, help="how many top layers train")
    arguments.add_argument("--first-steps", type=int, default=3_000, help="of the first round")
    arguments.add_argument("--steps", type=int, default=3_000, help="of each later round")
    arguments.add_argument("--score-every", type=int, default=50, help="steps between dev scores")
    arguments.add_argument("--keep", type=Path, help="a folder to leave the pipelines in")
    options, settings = arguments.parse_known_args()
    corpus = read_corpus(options.corpus)
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in options.methods}
    for seed in options.seeds:
        episode = draw_episode(corpus, seed, options.shots)
        overrides = {"system.seed": seed, **parse_config_overrides(settings)}
        with TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)) / f"seed-{seed}"
            for name, own in runs.items():
                start = time.process_time()
                own.append(run(options, episode, METHODS[name], overrides, folder))
                own[-1]["cpu_minutes"] = (time.process_time() - start) / 60
                own[-1]["gb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
                show(f"{name}, seed {seed}", own[-1:])
    for name, own in runs.items():
        show(name, own)


if __name__ == "__main__":
    main()
