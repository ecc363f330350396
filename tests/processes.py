"""Child processes that start quickly, from a server that has imported everything once."""

import io
import multiprocessing
import os
import signal
import sys
from concurrent.futures import ProcessPoolExecutor

from spacy.cli import app
from spacy.util import registry

context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(
    [
        "helpers",
        "serving",
        "spacy_icd.cli",
        "spacy_icd.review.server",
        "transformers.models.bert.modeling_bert",
    ]
)


def pool(workers=1):
    return ProcessPoolExecutor(workers, context)


def run_cli(output, *args):
    """spaCy's CLI, for a child process."""
    sys.stdout = output
    registry.cli.get_all()
    app(list(map(str, args)))


def kill_on(words, *args):
    """Run a command, and be killed as it prints these words."""

    class Output(io.StringIO):
        def write(self, text):
            if words in text:
                os.kill(os.getpid(), signal.SIGKILL)
            return len(text)

    run_cli(Output(), *args)
