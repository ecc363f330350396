"""Replacing a file or a folder."""

import os
from pathlib import Path

import pytest

from spacy_icd.storage.atomic import replacing, write_json


def mode(path):
    return path.stat().st_mode & 0o777


def write_folder(target, **files):
    with replacing(target) as draft:
        draft.mkdir()
        for name, permissions in files.items():
            (draft / name).touch()
            (draft / name).chmod(permissions)


def test_permissions_are_kept(tmp_path):
    file, folder = tmp_path / "a.json", tmp_path / "folder"
    file.touch(0o600)
    write_json(file, 1)
    write_folder(folder, shared=0o640, private=0o644)
    folder.chmod(0o700)
    write_folder(folder, shared=0o644, private=0o600)
    modes = map(mode, (file, folder, folder / "shared", folder / "private"))
    assert list(modes) == [0o600, 0o700, 0o640, 0o600]


def test_a_file_never_takes_a_folders_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine").touch()
    with pytest.raises(OSError, match="is as it was"):
        write_json(Path(), 1)
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


def test_the_new_folder_is_on_the_disk_before_the_old_one_goes(tmp_path, monkeypatch):
    folder, synced = tmp_path / "folder", {}
    write_folder(folder, old=0o644)

    def fsync(descriptor):
        synced[os.fstat(descriptor).st_ino] = any(tmp_path.rglob("old"))

    monkeypatch.setattr(os, "fsync", fsync)
    write_folder(folder, new=0o644)
    assert synced == {Path(path).stat().st_ino: True for path in (folder / "new", folder, tmp_path)}
    assert [path.name for path in tmp_path.rglob("*")] == ["folder", "new"]
