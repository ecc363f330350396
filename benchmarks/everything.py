"""Time and peak memory of each feature through each interface, on a small input and a large one.

It needs Linux, for the memory. Nothing is cached from one row to the next.
"""

import random
import re
import subprocess
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import spacy

import spacy_icd
from spacy_icd.classifier.towers import Towers
from spacy_icd.data import formats
from spacy_icd.data.records import Record
from spacy_icd.encoder.layers import Layers

from .common import ROOT, TURNS
from .processes import ICD, review_server, run_python
from .protocol import commonest_types, read_corpus, showing

DOCUMENT_CHARACTERS = 100_000
# Importing spaCy varies by more than we add, so our imports are timed from inside.
_OUR_IMPORT = """
import time, spacy
start = time.perf_counter()
import spacy_icd.registry
print(time.perf_counter() - start)
"""


def row(interface: str, feature: str, seconds: float, gigabytes: float | None = None) -> None:
    memory = "" if gigabytes is None else f"{gigabytes:6.1f} GB"
    print(f"{interface:<9}{feature:<34}{seconds:8.2f} s{memory}", flush=True)


@contextmanager
def measured(interface: str, feature: str, process: int | str = "self") -> Iterator[None]:
    # This resets the peak to what the process holds now.
    Path(f"/proc/{process}/clear_refs").write_text("5")
    start = time.perf_counter()
    yield
    seconds, status = time.perf_counter() - start, Path(f"/proc/{process}/status").read_text()
    row(interface, feature, seconds, int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 2**20)


def run(interface: str, feature: str, *args: Any) -> None:
    row(interface, feature, *run_python(*args))


@contextmanager
def share_of(owner: type, method: str, name: str) -> Iterator[None]:
    """Print how much of the block's time went into a method."""
    seconds, inner = [], getattr(owner, method)

    def timed(*args: Any, **options: Any) -> Any:
        start, result = time.perf_counter(), inner(*args, **options)
        seconds.append(time.perf_counter() - start)
        return result

    start = time.perf_counter()
    with patch.object(owner, method, timed):
        yield
    print(f"{'':<9}{name}: {sum(seconds) / (time.perf_counter() - start):.0%}", flush=True)


def in_python(pipeline: Path, inputs: Sequence[Path], document: str, scratch: Path) -> None:
    with measured("Python", "spacy.load"):
        nlp = spacy.load(pipeline)
    sentence = min((one.text for one in spacy_icd.read(inputs[0])), key=len)
    with measured("Python", "the first result"):
        nlp(sentence[1:])
    with measured("Python", "one short sentence"):
        nlp(sentence)
    with measured("Python", f"a document of {len(document):,}"):
        nlp(document)
    for file in inputs:
        with measured("Python", f"read {file.stem}"):
            records = spacy_icd.read(file)
        texts, nlp = [one.text for one in records], spacy.load(pipeline)
        cache = nlp.get_pipe("icd_encoder").cache
        with (
            share_of(Towers, "forward", "the classifier's copy of its top layers"),
            share_of(Layers, "run", "the encoder"),
            measured("Python", f"predict {file.stem}"),
        ):
            sum(1 for _ in nlp.pipe(texts))
        for name, job in (("discover", spacy_icd.discover), ("teach", spacy_icd.teach)):
            cache.clear()
            with measured("Python", f"{name} {file.stem}"):
                job(nlp, records)
    with measured("Python", "save"):
        nlp.to_disk(scratch / "saved")


def by_command(pipeline: Path, inputs: Sequence[Path], scratch: Path) -> None:
    for file in inputs:
        run("CLI", f"convert {file.stem}", *ICD, "convert", file, scratch / "converted.spacy")
        for name, output in (("predict", "out.jsonl"), ("discover", file.stem), ("teach", "out")):
            arguments = (name, pipeline, file, "-o", scratch / output, "--overwrite")
            run("CLI", f"{name} {file.stem}", *ICD, *arguments)


def over_http(pipeline: Path, inputs: Sequence[Path], scratch: Path) -> None:
    start = time.perf_counter()
    with review_server(scratch / "workspace", "--pipeline", pipeline) as (client, server):
        row("HTTP", "start on a new workspace", time.perf_counter() - start)
        for file in inputs:
            records = spacy_icd.read(file)
            # The server caches, so its texts are new each time.
            texts = [f"{one.text} {file.stem}" for one in records]
            with measured("HTTP", f"predict {file.stem}", server):
                client.post("/api/predict", json={"texts": texts})
            with measured("HTTP", f"teach {file.stem}", server):
                client.post("/api/teach", json={"records": records})
                client.post("/api/predict", json={"texts": ["."]})


def benchmark(lang: str, corpus: Path, options: Namespace, scratch: Path) -> None:
    """The pipeline has all three components and ten types. The inputs bring ten more."""
    records = read_corpus(corpus)
    random.Random(0).shuffle(records)
    types, sizes = list(commonest_types(records)), (options.texts, 10 * options.texts)

    def draw(names: Sequence[str]) -> Iterator[list[Record]]:
        own = showing((one for one in records if not one.types.isdisjoint(names)), names)
        return iter((own[: sizes[0]], own[-sizes[1] :]))

    project = ["-m", "spacy", "project", "run", "incremental", ROOT, f"--vars.lang={lang}"]
    project += [f"--vars.encoder={options.encoder}"] if options.encoder else []
    for examples in draw(types[:10]):
        data = scratch / f"rounds-{len(examples)}"
        formats.write(examples, data / "round-1.train.jsonl")
        places = [f"--vars.data={data}", f"--vars.output={data / 'out'}"]
        run("Workflow", f"a round of {len(examples)}", *project, *places)
    pipeline, inputs = data / "out" / "model-final", []
    for examples in draw(types[10:20]):
        inputs.append(scratch / f"{len(examples)}.jsonl")
        formats.write(examples, inputs[-1])
    by_command(pipeline, inputs, scratch)
    over_http(pipeline, inputs, scratch)
    document = "\n\n".join(one.text for one in records)[:DOCUMENT_CHARACTERS]
    in_python(pipeline, inputs, document, scratch)


def main() -> None:
    arguments = ArgumentParser(description=__doc__)
    arguments.add_argument("corpora", nargs="+", metavar="LANG=CORPUS")
    arguments.add_argument("--texts", type=int, default=40, help="the size of the small input")
    arguments.add_argument("--encoder")
    options = arguments.parse_args()
    run("Python", "import spacy, and a blank", "-c", "import spacy; spacy.blank('en')")
    ours = (subprocess.check_output([sys.executable, "-c", _OUR_IMPORT]) for _ in range(TURNS))
    row("Python", "of which the plugin", median(map(float, ours)))
    for lang, _, corpus in (one.partition("=") for one in options.corpora):
        print(f"\n{lang}", flush=True)
        # A process inherits its parent's peak memory, so each language gets a fresh one.
        with TemporaryDirectory() as scratch, get_context("spawn").Pool(1) as pool:
            pool.apply(benchmark, (lang, Path(corpus), options, Path(scratch)))


if __name__ == "__main__":
    main()
