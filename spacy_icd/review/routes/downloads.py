"""A file as the answer to a request."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import Response


def download(name: str, write: Callable[[Path], object]) -> Response:
    with TemporaryDirectory() as scratch:
        write(path := Path(scratch) / name)
        content = path.read_bytes()
    kind = "x-ndjson" if name.endswith(".jsonl") else "octet-stream"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=f"application/{kind}")
