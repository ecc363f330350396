"""Train the classifier alone on one folder of data, and keep its best epoch."""

import copy
import sys
from pathlib import Path
from typing import IO, Any

from spacy.training.initialize import init_nlp
from spacy.training.loop import DIR_MODEL_BEST, train
from thinc.api import Config

from ..classifier.component import EventClassifier
from ..classifier.model import ClassifierModel
from ..components.names import CLASSIFIER
from ..data.formats import read
from ..data.labels import require_labels
from ..data.records import event_types
from ..data.types import check_types
from ..pipelines import find_pipe
from .configs import finish, gpu_id, round_config
from .copies import CACHE
from .corpus import make_example
from .round import check_round, count_batches, count_steps


def train_classifier(
    data: Path, output: Path, config: Config, log: IO[str] | None = None
) -> tuple[Path, float | None]:
    """Returns the pipeline's folder, and its F1 on the dev file if there is one."""
    train_file, dev_file = (_find(data, name) for name in ("train", "dev"))
    if train_file is None:
        raise ValueError(f"{data}: there is no train.jsonl. Put it there, with a dev.jsonl.")
    records = read(train_file)
    check_round(records, (), train_file, needs_triggers=False)
    if dev_file:
        dev = read(dev_file)
        require_labels(dev, dev_file, needs_triggers=False)
        check_types(dev, event_types(records))
    best = output / DIR_MODEL_BEST

    config = round_config(config, [train_file], dev_file, None)
    config["paths"]["cache"] = config["paths"].get("cache") or str(output / CACHE)
    _score_each_epoch(config, count_batches(config.interpolate()["training"], records))
    nlp, log = init_nlp(config, use_gpu=gpu_id()), log or sys.stdout
    classifier = find_pipe(nlp, CLASSIFIER)
    classifier.scorer = epochs = _BestEpoch(classifier)
    if dev_file and classifier.settings.linear_weight:
        whole = classifier.model
        classifier.model = ClassifierModel(whole.linear)
        nlp.evaluate([make_example(nlp, record) for record in dev])
        classifier.model = whole
        log.write(f"F1 on dev without the towers: {100 * epochs.scores['types_f']:.1f}\n")
    if classifier.trainer:
        train(nlp, use_gpu=gpu_id(), stdout=log, stderr=log)
    classifier.scorer, classifier.model = epochs.scorer, epochs.model
    if not epochs.model.towers:
        classifier.drop_towers()
    nlp.meta["performance"] = nlp.meta.get("performance", {}) | epochs.scores
    finish(nlp, best)
    return best, 100 * epochs.scores["types_f"] if dev_file else None


class _BestEpoch:
    """Stands in for the classifier's scorer, and keeps the model that scored best, or the last.

    Towers have to do better than none.
    """

    def __init__(self, classifier: EventClassifier) -> None:
        self.classifier, self.scorer, self.model = classifier, classifier.scorer, classifier.model
        self.scores: dict[str, Any] = {"types_f": 0.0}

    def __call__(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        scores = self.scorer(*arguments, **options)
        f1, best = scores["types_f"], self.scores["types_f"]
        if f1 > best or (f1 == best and self.model.towers):
            self.scores, self.model = scores, copy.deepcopy(self.classifier.model)
        return scores


def _find(folder: Path, name: str) -> Path | None:
    found = sorted(path for path in folder.glob("*.*") if path.name.lower().startswith(f"{name}."))
    if len(found) > 1:
        raise ValueError(f"{found[0]} and {found[1].name} are the same part. Remove one.")
    return found[0] if found else None


def _score_each_epoch(config: Config, batches: int) -> None:
    """spaCy scores at multiples of a step count only, so training must end on one."""
    training = config["training"]
    if steps := count_steps(training, batches):
        epochs = max(1, round(steps / batches))
        interval = steps // epochs
        training |= {"max_epochs": 0, "max_steps": epochs * interval, "eval_frequency": interval}
