import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from spacy.cli import app
from spacy.util import registry
from typer.testing import CliRunner

import spacy_icd
from spacy_icd.components.base import components_of
from spacy_icd.components.reader import Reader
from spacy_icd.data.formats import WRITERS
from spacy_icd.evaluation.metrics import evaluate

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "assets" / "sample"
CONFIG = ROOT / "configs" / "default.cfg"
# The formats that hold whole records, and not only the table of events.
WHOLE_FORMATS = [name for name in WRITERS if name not in ("xlsx", "parquet")]


def sample_path(number, part="train", lang="en"):
    return SAMPLE / lang / f"round-{number}.{part}.jsonl"


def sample(number, part="train", lang="en"):
    return spacy_icd.read(sample_path(number, part, lang))


def record(text, **triggers):
    """record("Acme fired Lee.", Dismiss="fired")"""
    return {"text": text, "events": [{"type": k, "trigger": v} for k, v in triggers.items()]}


def unchecked(records):
    return [{"text": one["text"], "events": one["events"]} for one in records]


def write_lines(path, objects):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(one, ensure_ascii=False) + "\n" for one in objects), "utf-8")
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def events(doc):
    return [(span.text, span.label_) for span in doc.spans["events"]]


def results(docs):
    """Every score on the Docs, by its place and type."""
    found = {}
    for number, doc in enumerate(docs):
        found |= {(number, "cat", label): score for label, score in doc.cats.items()}
        if "icd_novelty" in doc.spans:
            score, verdict, label = doc._.novelty
            found[number, "novelty", verdict, label] = score
        if (group := doc.spans.get("events")) is None:
            continue
        for span, score in zip(group, group.attrs["scores"], strict=True):
            found[number, "event", span.start, span.end, span.label_] = score
        for event in doc._.events:
            for role, span, score in event.arguments:
                found[number, "argument", event.span.start, event.type, role, span.text] = score
        for best, *_ in doc._.suggestions:
            found[number, "suggestion", best.span.start, best.span.end, best.label] = best.score
    return found


def behaviour(nlp, lang="en"):
    return results(nlp.pipe(one.text for one in sample(3, "test", lang)))


def same(expected, tolerance=1e-3):
    assert expected
    return pytest.approx(expected, abs=tolerance)


def f1(nlp, records):
    return evaluate(nlp, records)["all"]["f1"]


def sentence_f1(nlp, records):
    return evaluate(nlp, records)["sentences"]["all"]["f1"]


def types_only(records):
    return [one.changed(events=[{"type": name} for name in sorted(one.types)]) for one in records]


def classifier(nlp):
    return nlp.get_pipe("event_classifier")


def store(nlp):
    return components_of(nlp)[0].examples.store


def replayed(nlp):
    """The sentences that a round on this pipeline would replay."""
    reader, chosen = Reader(nlp, nlp.get_pipe("icd_encoder")), []
    for component in components_of(nlp):
        chosen = component.choose_replay(reader.examples.store, chosen, reader) or chosen
    return chosen


def unlabelled(lang="en"):
    return [one.text for one in spacy_icd.read(SAMPLE / lang / "unlabelled.txt")]


def recommender(nlp):
    return nlp.get_pipe("trigger_recommender")


def spacy_cli(*args):
    """spaCy's CLI in this process, which saves importing torch for every command."""
    registry.cli.get_all()
    result = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)
    return result.exit_code, result.output


def icd(*args):
    code, output = spacy_cli("icd", *args)
    assert code == 0, output
    return output


def icd_error(*args):
    code, output = spacy_cli("icd", *args)
    assert code != 0, output
    return output


def python(*args, executable=sys.executable, **options):
    done = subprocess.run([executable, *map(str, args)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def project_run(*args):
    """`spacy project run`, with the project's commands in this process too."""

    def run(command, capture):
        assert command[:4] == [sys.executable, "-m", "spacy", "icd"]
        print(icd(*command[4:]))

    with patch("weasel.cli.run.run_command", run):
        code, output = spacy_cli("project", "run", *args)
    assert code == 0, output
    return output


def run_project(command, **variables):
    options = [part for name, value in variables.items() for part in (f"--vars.{name}", value)]
    return project_run(command, ROOT, *options)
