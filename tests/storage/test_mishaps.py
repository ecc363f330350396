"""Kills, full disks, cut files, rival runs and huge input: the old state or the new survives."""

import gzip
import resource
import shutil
import signal
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import processes
import pytest
import spacy
from helpers import (
    CONFIG,
    ROOT,
    icd,
    icd_error,
    read_lines,
    recommender,
    record,
    sample,
    sample_path,
    spacy_cli,
    write_lines,
)

from spacy_icd import pipelines
from spacy_icd.storage.atomic import claimed

TEST = sample_path(3, "test")
CLASSIFIER_CONFIG = ROOT / "configs" / "classifier.cfg"
TRAINING = "--lang en --encoder {encoder} --training.max_epochs 1 --system.seed {run}"
# Each command, with what it promises to write whole.
COMMANDS = {
    "convert": ("convert {test} out.jsonl", "out.jsonl"),
    "teach": ("teach {pipeline} {test} -o out --overwrite", "out"),
    "predict": ("predict {pipeline} {test} -o out.jsonl", "out.jsonl"),
    "evaluate": ("evaluate {pipeline} {test} -o out.json", "out.json"),
    "discover": ("discover {pipeline} {test} -o out", "out"),
    "optimize": ("optimize {pipeline} {test} -o out", "out"),
    "package": ("package {pipeline} -o . --name a --version 1", "en_a-1-py3-none-any.whl"),
    "export": ("review work --pipeline {pipeline} --export-pipeline out", "out"),
    "rounds": (f"rounds {{config}} {{data}} -o out {TRAINING}", "out/model-final"),
    "classifier": (f"classifier {{classifier}} {{data}} -o out {TRAINING}", "out/model-best"),
}


def past_size(size, is_killed, *args):
    """The system refuses a write past `size`, or kills the process in the middle of it."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_killed else signal.SIG_IGN)
    return icd_error(*args)


def files(path):
    return {one: one.read_bytes() for one in (path, *path.rglob("*")) if one.is_file()}


def leftovers():
    meant = (".written", ".examples.safetensors")
    return [path for path in Path().rglob(".*") if not path.name.endswith(meant)]


@pytest.fixture
def pipeline(blank, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nlp = blank()
    pipelines.save(nlp, Path("pipeline"))
    icd("teach", "pipeline", TEST, "-o", "pipeline")
    return tmp_path / "pipeline"


@pytest.mark.usefixtures("steady_clock")
@pytest.mark.parametrize("name", COMMANDS)
def test_a_full_disk_or_a_kill_leaves_the_old_output(name, pipeline, encoder, tmp_path):
    for file in ("round-1.train.jsonl", "train.jsonl"):
        write_lines(tmp_path / "data" / file, sample(2))
    values = {"config": CONFIG, "classifier": CLASSIFIER_CONFIG, "data": "data", "test": TEST}
    template, output = COMMANDS[name]

    def command(run):
        given = {**values, "pipeline": pipeline, "encoder": encoder, "run": run}
        return [word.format(**given) for word in template.split()]

    icd(*command(0))
    old = files(Path(output))
    size = max(map(len, old.values())) // 2
    with processes.pool() as pool:
        message = pool.submit(past_size, size, False, *command(1)).result()
    assert "Error: " in message and ("too large" in message or "disk" in message)
    assert files(Path(output)) == old
    with processes.pool() as pool, pytest.raises(BrokenProcessPool):
        pool.submit(past_size, size, True, *command(1)).result()
    assert files(Path(output)) == old
    icd(*command(1))
    assert files(Path(output)).keys() == old.keys() and not leftovers()


def test_a_full_disk_is_not_taken_for_damaged_reviews(pipeline):
    icd("review", "work", "--pipeline", pipeline, "--export", "out.jsonl")
    with processes.pool() as pool:
        message = pool.submit(past_size, 100, False, "review", "work", "--export", "out.jsonl")
        assert "the disk is full" in message.result()


def test_an_init_that_was_cut_short_can_be_run_again(tmp_path):
    (tmp_path / ".git").mkdir()
    with processes.pool() as pool:
        assert "writing failed" in pool.submit(past_size, 4_000, False, "init", tmp_path).result()
    with processes.pool() as pool, pytest.raises(BrokenProcessPool):
        pool.submit(past_size, 4_000, True, "init", tmp_path).result()
    icd("init", tmp_path)
    assert {one.name for one in tmp_path.iterdir()} == {".git", "assets", "configs", "project.yml"}
    assert "is not empty" in icd_error("init", tmp_path)


def test_a_kill_between_two_renames_leaves_the_old_pipeline(pipeline):
    pipeline.rename(".pipeline.replaced")
    assert len(recommender(pipelines.load(pipeline)).labels) == 6


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() - {"rounds", "classifier", "package"}))
def test_an_output_that_another_run_has_is_refused(name, pipeline):
    template, output = COMMANDS[name]
    command = [word.format(pipeline=pipeline, test=TEST) for word in template.split()]
    with processes.pool() as pool, claimed(Path(output)):
        assert "another run is writing" in pool.submit(icd_error, *command).result()
    assert not Path(output).exists()


def test_two_lessons_at_once_are_both_kept_or_one_is_refused(pipeline):
    lessons = {"Dismiss": "fired", "Fine": "fined"}
    with processes.pool(2) as pool:
        runs = {}
        for name, word in lessons.items():
            data = write_lines(Path(f"{name}.jsonl"), [record(f"It {word} Lee.", **{name: word})])
            runs[name] = pool.submit(spacy_cli, "icd", "teach", pipeline, data, "-o", pipeline)
    learned = lessons.keys() & recommender(spacy.load(pipeline)).labels
    assert learned == {name for name, run in runs.items() if run.result()[0] == 0} != set()
    assert all("another run" in runs[name].result()[1] for name in lessons.keys() - learned)


def test_a_pipeline_with_any_file_cut_short_is_refused_or_predicts_the_same(trained, tmp_path):
    folder = shutil.copytree(trained / "model-final", tmp_path / "pipeline")
    source, output = write_lines(tmp_path / "in.jsonl", sample(2)), tmp_path / "out.jsonl"
    icd("predict", folder, source, "-o", output)
    expected = read_lines(output)
    for file, content in files(folder).items():
        file.write_bytes(content[: len(content) // 2])
        code, message = spacy_cli("icd", "predict", folder, source, "-o", output)
        assert not code or ("damaged" in message and str(folder) in message), file
        assert read_lines(output) == expected, file
        file.write_bytes(content)


def test_a_round_with_a_file_cut_short_is_trained_again(encoder, tmp_path):
    data = write_lines(tmp_path / "data" / "round-1.train.jsonl", sample(2)).parent
    command = ["rounds", CONFIG, data, "-o", tmp_path / "out", "--lang", "en", "--encoder", encoder]
    command += ["--training.max_epochs", "1"]
    icd(*command)
    for name in ("round.json", "model/trigger_recommender/arrays.safetensors"):
        file = tmp_path / "out" / "round-1" / name
        file.write_bytes(file.read_bytes()[:20])
        assert "Skipping" not in icd(*command, "--overwrite")
    assert "Skipping" in icd(*command)


def with_little_memory(*args):
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 2**31, used + 2**31))
    return icd_error(*args)


@pytest.mark.parametrize(
    ("start", "filler", "megabytes", "message"),
    [
        (b'{"text": "', b"a", 4_000, "the line reaches 200,000,000"),
        (b"[[", b" " * 999_999 + b"\n", 4_000, "one JSON value is over 200,000,000"),
        (b"", b'{"text": "%b"}\n' % (b"a" * 1_000_001), 4_000, "over 1,000,000 characters"),
        (b'{"a":', b"[", 1, "nested too deeply"),
    ],
    ids=["line", "array", "text", "nesting"],
)
def test_input_past_a_limit_is_refused_in_little_memory(
    start, filler, megabytes, message, tmp_path
):
    block = gzip.compress(filler * max(1, 1_000_000 // len(filler)))
    (tmp_path / "in.jsonl.gz").write_bytes(gzip.compress(start) + block * megabytes)
    with processes.pool() as pool:
        command = ["convert", tmp_path / "in.jsonl.gz", tmp_path / "out.jsonl"]
        assert message in pool.submit(with_little_memory, *command).result()
    assert not (tmp_path / "out.jsonl").exists()


def test_too_many_types_are_refused_before_any_is_learned(pipeline):
    data = write_lines(Path("ids.jsonl"), [record("a", **{f"T{n}": "a"}) for n in range(5_001)])
    assert "over 5,000 types" in icd_error("teach", pipeline, data, "-o", "out")
