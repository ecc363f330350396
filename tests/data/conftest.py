import json

import pytest

import spacy_icd


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    """Write text, bytes or JSON objects to a new file."""

    def save(*content, name="a.json", folder=None):
        path = (folder or tmp_path_factory.mktemp("files")) / name
        parts = [c if isinstance(c, str | bytes) else json.dumps(c) + "\n" for c in content]
        path.write_bytes(b"".join(p if isinstance(p, bytes) else p.encode() for p in parts))
        return path

    return save


@pytest.fixture(scope="module")
def read(save):
    def read(*content, name="a.json", **options):
        return spacy_icd.read(save(*content, name=name), **options)

    return read
