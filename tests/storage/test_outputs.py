"""The rule for outputs: a command replaces only what it wrote and nobody has changed."""

import os
import shutil
import tempfile
from pathlib import Path

import processes
import pytest
from helpers import icd, icd_error, read_lines, record, write_lines

from spacy_icd.storage.atomic import replacing, restore

FIRED = record("Acme fired Lee.", Dismiss="fired")


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_lines(Path("in.jsonl"), [FIRED, FIRED])


def test_a_file_is_replaced_while_it_is_ours_and_unchanged(source):
    output = write_lines(Path("out.jsonl"), [{"text": "Mine."}])
    assert "exists, and would be lost" in icd_error("convert", source, output)
    icd("convert", source, output, "--overwrite")
    icd("convert", source, output)
    edited = write_lines(output, read_lines(output)[:1]).read_bytes()
    assert "out.jsonl was changed" in icd_error("convert", source, output)
    assert output.read_bytes() == edited


def test_the_input_may_be_the_output_and_stays_the_users(source):
    icd("convert", source, source)
    assert read_lines(source)[0]["events"][0]["start"] == 5
    assert "would be lost" in icd_error("convert", write_lines(Path("b.jsonl"), [FIRED]), source)


def test_edits_in_a_folder_are_refused_and_other_files_outlive_overwriting(source):
    command = ["convert", source, "brat", "--to", "brat"]
    icd(*command)
    Path("brat/.stats_cache").touch()
    icd(*command)
    Path("brat/0000002.ann").write_text("")
    assert "0000002.ann was changed" in icd_error(*command)
    Path("brat/notes.md").write_text("Mine.")
    write_lines(source, [FIRED])
    icd(*command, "--overwrite")
    assert Path("brat/notes.md").exists() and not Path("brat/0000002.ann").exists()


def test_the_shells_own_folder_stays_where_it_is(source, monkeypatch):
    icd("convert", source, "brat", "--to", "brat")
    monkeypatch.chdir("brat")
    icd("convert", "../in.jsonl", ".", "--to", "brat")
    assert Path("0000001.txt").read_text() == FIRED["text"]


def test_a_swap_that_was_cut_short_is_finished(tmp_path, monkeypatch):
    for name in ("mine", "a", "b", "stale"):
        (tmp_path / name).write_text("old")
    rename = Path.rename

    def dying(path, target):
        if (tmp_path / "a").exists() != (tmp_path / "b").exists() and "new" in texts():
            raise KeyboardInterrupt
        return rename(path, target)

    def texts():
        return [path.read_text() for path in sorted(tmp_path.glob("[!.]*"))]

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", dying)
        with replacing(tmp_path, lambda name: name != "mine") as draft:
            draft.mkdir()
            (draft / "a").write_text("new")
            (draft / "b").write_text("new")
    restore(tmp_path)
    assert texts() == ["new", "new", "old"] and not list(tmp_path.glob(".*"))


def without_privileges(folder):
    """Permissions don't bind root."""
    icd("convert", folder / "in.jsonl", folder / "first.jsonl")  # All imports, while they can be.
    folder.chmod(0o555)
    if not os.getuid():
        os.setuid(65534)
    os.chdir(folder)
    icd("convert", "in.jsonl", "out.jsonl")
    icd("convert", "in.jsonl", "brat", "--to", "brat")
    return icd_error("convert", "in.jsonl", "new.jsonl")


def test_a_writable_output_in_a_read_only_folder_is_written():
    folder = write_lines(Path(tempfile.mkdtemp()) / "in.jsonl", [FIRED]).parent
    try:
        (folder / "out.jsonl").touch()
        (folder / "brat").mkdir()
        for name in ("out.jsonl", "brat"):
            (folder / name).chmod(0o777)
        with processes.pool() as pool:
            assert "new.jsonl can't be written" in pool.submit(without_privileges, folder).result()
        assert len(read_lines(folder / "out.jsonl")) == 1 and any(folder.glob("brat/*.ann"))
    finally:
        folder.chmod(0o700)
        shutil.rmtree(folder)
