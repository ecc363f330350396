"""The product as users run it, in processes of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import httpx

ICD = ("-m", "spacy", "icd")


class Cost(NamedTuple):
    seconds: float
    peak_gb: float


def run_python(*args: Any) -> Cost:
    with TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, args)], stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            raise RuntimeError(log.read())
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 2**20)


@contextmanager
def review_server(*args: Any) -> Iterator[tuple[httpx.Client, int]]:
    """A client of `spacy icd review`, and the server's process ID."""
    command = [sys.executable, *ICD, "review", *map(str, args), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stdout if "http" in line).split()[-1]
            hooks = {"response": [httpx.Response.raise_for_status]}
            with httpx.Client(base_url=address, timeout=None, event_hooks=hooks) as client:
                yield client, server.pid
        finally:
            server.kill()
