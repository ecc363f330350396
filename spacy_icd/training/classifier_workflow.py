"""Train the classifier alone on one folder of data, and keep its best epoch."""

import json
import sys
from io import StringIO
from pathlib import Path
from typing import IO

from spacy.training.initialize import init_nlp
from spacy.training.loop import DIR_MODEL_BEST, train
from thinc.api import Config

from ..data.formats import read
from ..data.labels import check_types, require_labels
from ..data.records import event_types
from ..pipelines import check_output
from ..storage.atomic import replacing
from .configs import round_config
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
    check_output(best)

    config = round_config(config, [train_file], dev_file, None)
    config["paths"]["cache"] = config["paths"].get("cache") or str(output / "cache.sqlite")
    _score_each_epoch(config, count_batches(config.interpolate()["training"], records))
    with replacing(best) as draft:
        # spaCy writes its best epoch under the draft's name, or the last if nothing is scored.
        shown = _WithoutDraftPath(log or sys.stdout)
        train(init_nlp(config), draft.parent, stdout=shown, stderr=shown)
    performance = json.loads((best / "meta.json").read_bytes())["performance"]
    return best, 100 * performance["types_f"] if dev_file else None


class _WithoutDraftPath(StringIO):
    """spaCy's log ends by naming the folder that it saved to, which is gone by then."""

    def __init__(self, log: IO[str]) -> None:
        super().__init__()
        self.log = log

    def write(self, text: str) -> int:
        return 0 if "Saved pipeline" in text else self.log.write(text)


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
