"""Train a folder of rounds in turn, redoing only those whose data or settings have changed."""

import json
import shutil
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spacy.util import load_config
from thinc.api import Config
from wasabi import msg

from ..components.names import ENCODER
from ..evaluation.metrics import evaluate
from ..evaluation.reports import headlines, warnings_about, write_report
from ..pipelines import known_types, load, needs_triggers, our_components, saved_names
from ..storage.atomic import claimed, replacing, write_json
from ..storage.checksums import contents, digest
from ..storage.outputs import check, mark
from ..storage.saving import STATE
from .configs import factories_of, pipe_named, round_config, train_round
from .copies import CACHE, COMMAND, FINAL
from .round import round_notes
from .round_files import RoundFiles, read_rounds

_CONFIG, _REPORTS = "config.cfg", ("report.md", "report.json", "report.png")


def run_rounds(
    data: Path, output: Path, config: Config, base: str | None = None, overwrite: bool = False
) -> Path:
    """Train, score and report. `base` is a pipeline to start from. Returns the report's path."""
    previous, known, factories = None, [], list(factories_of(config).values())
    if base:
        nlp = load(base)
        previous, known, factories = nlp.path, known_types(nlp), list(our_components(nlp))
        if previous and previous.resolve().is_relative_to(output.resolve()):
            raise ValueError(f"the base {base} is inside {output}. Name another output folder.")
    rounds = read_rounds(data, known, needs_triggers(factories))
    encoder = config["components"][pipe_named(config, ENCODER)]["model"]["name"]
    fingerprint = digest(
        version("spacy_icd"), config.to_str(interpolate=False), *map(contents, (encoder, previous))
    )
    config = config.copy()
    config["paths"]["cache"] = config["paths"].get("cache") or str(output / CACHE)
    with claimed(output / FINAL):
        parts = [f"round-{files.number}/{name}" for files in rounds for name in (_CONFIG, "model")]
        for name in () if overwrite else (FINAL, *parts, *_REPORTS):
            check(output / name, COMMAND)
        scores = []
        for files in rounds:
            # Each round's fingerprint covers all that came before it.
            fingerprint = digest(fingerprint, files.train.fingerprint)
            folder = output / f"round-{files.number}"
            scores.append(_run_round(files, folder, config, previous, fingerprint))
            previous = folder / "model"
        _publish(folder / "model", output)
        return _report(scores, output)


def _run_round(
    files: RoundFiles, folder: Path, first: Config, previous: Path | None, fingerprint: int
) -> dict[str, Any]:
    msg.divider(f"Round {files.number}")
    model, stamp_file = folder / "model", folder / "round.json"
    stamp, nlp = _read_stamp(stamp_file), None
    if stamp.get("fingerprint") == fingerprint and stamp.get("contents") == contents(model):
        msg.info("Skipping: it is already trained on this data with these settings")
    else:
        dev = files.dev.path if files.dev else None
        config = round_config(first, [files.train.path], dev, previous)
        folder.mkdir(exist_ok=True)
        _write(folder / _CONFIG, config.to_bytes(interpolate=False))
        nlp = train_round(config, model, sys.stdout, folder.parent)
        for note in round_notes(nlp):
            msg.info(note)
        if previous:
            _share_weights(previous, model)
        stamp = {"fingerprint": fingerprint, "contents": contents(model)}
        write_json(stamp_file, stamp)

    split = files.scored
    if stamp.get("scored") != split.fingerprint:
        scores = evaluate(nlp or load(model), split.records)
        stamp |= {"scored": split.fingerprint, "scores": scores}
        write_json(stamp_file, stamp)
    scores = stamp["scores"]
    figures = (f"{measure.title} {measure.of('all') or 0:.1f}" for measure in headlines(scores))
    msg.good(f"On {split.name}: {', '.join(figures) or 'nothing to score'}")
    for warning in warnings_about(scores):
        msg.warn(warning)
    return {"round": files.number, "split": split.name, **scores}


def _publish(model: Path, output: Path) -> None:
    """The copy brings its note of who wrote it."""
    final = output / FINAL
    if contents(final) != contents(model):
        with replacing(final, saved_names(final).__contains__) as draft:
            shutil.copytree(model, draft)
            _share_weights(model, draft)


def _report(scores: list[dict[str, Any]], output: Path) -> Path:
    with TemporaryDirectory() as scratch:
        write_report(scores, Path(scratch))
        for name in _REPORTS:
            _write(output / name, (Path(scratch) / name).read_bytes())
    return output / "report.md"


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
    mark(path, COMMAND)


def _share_weights(source: Path, copy: Path) -> None:
    """Let identical encoders share their disk space, where the file system allows."""
    encoder = pipe_named(load_config(copy / _CONFIG), ENCODER) or ENCODER
    old, new = (
        _read_stamp(model / encoder / STATE).get("checksums", {}) for model in (source, copy)
    )
    for name in (
        name for name in new if name.endswith(".safetensors") and old.get(name) == new[name]
    ):
        with suppress(OSError), replacing(copy / encoder / name) as draft:
            draft.hardlink_to(source / encoder / name)


def _read_stamp(path: Path) -> dict[str, Any]:
    """A missing or damaged one vouches for nothing."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError, ValueError:
        return {}
