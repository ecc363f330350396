"""A simulated reviewer answers from gold labels, through the API, starting with no types.

It plots F1 against the texts reviewed, for the informative queue and for random order.
"""

import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from matplotlib.figure import Figure

import spacy_icd
from spacy_icd.data.records import Record, Trigger
from spacy_icd.review.workspace import BASE, Workspace

from .common import parser, show
from .processes import review_server
from .protocol import commonest_types, read_corpus, scores, showing

POOL, TEST = 2_000, 500
MARKS = (25, 50, 100, 200, 300, 400)
# A person is slower than the model; the simulation lets it catch up after this many texts.
PAUSE_EVERY = 10


@contextmanager
def serving(options: Any, texts: Sequence[str]) -> Iterator[httpx.Client]:
    with TemporaryDirectory() as scratch:
        workspace = Path(scratch)
        config = {"icd_encoder": {"precision": "bfloat16"}} if options.bfloat16 else {}
        spacy_icd.blank(options.lang, options.encoder, config=config).to_disk(workspace / BASE)
        with closing(Workspace(workspace)) as opened:
            opened.texts.add(Record(text=text) for text in texts)
        if options.cache:
            (workspace / "cache.sqlite").symlink_to(options.cache.resolve())
        with review_server(workspace) as (client, _):
            yield client


def answer(client: httpx.Client, item: dict[str, Any], gold: Record) -> Counter[str]:
    """Save the gold events, and count how each could have been settled."""
    for name in gold.types - set(item["types"]):
        client.post("/api/types", json={"name": name})
    decision = {"version": item["version"], "events": [one._asdict() for one in gold.triggers]}
    client.put(f"/api/texts/{item['id']}", json=decision)
    offered = Record(events=[one for group in item["suggestions"] for one in group]).triggers
    accepted: list[Trigger] = Record(item).triggers
    return Counter(
        events=len(gold.triggers),
        no_key=len(set(gold.triggers) & set(accepted)),
        one_key=len(set(gold.triggers) & {*offered, *accepted}),
    )


def simulate(options: Any, pool: Sequence[Record], test: list[Record], order: str) -> dict:
    gold, result, effort = {one.text: one for one in pool}, {}, Counter()
    with serving(options, list(gold)) as client:
        for count in range(1, MARKS[-1] + 1):
            item = client.get("/api/next", params={"order": order}).json()
            if order == "informative":
                item = client.get(f"/api/texts/{item['id']}").json()
            effort += answer(client, item, gold[item["text"]])
            if order == "informative" and count % PAUSE_EVERY == 0:
                while not client.get("/api/status").json()["is_idle"]:
                    time.sleep(0.1)
            if count in MARKS:
                texts = {"texts": [one.text for one in test]}
                found = client.post("/api/predict", json=texts).json()["records"]
                result[f"f1_at_{count}"] = scores(test, found)["f1"]
    if order == "informative":
        result |= {key: 100 * effort[key] / effort["events"] for key in ("no_key", "one_key")}
    return result


def main() -> None:
    arguments = parser(__doc__, seeds=[0])
    arguments.add_argument("--train", required=True, help="the split to review")
    arguments.add_argument("--test", required=True)
    arguments.add_argument("--orders", nargs="+", default=["informative", "random"])
    arguments.add_argument("--plot", type=Path)
    options = arguments.parse_args()
    train, test = (read_corpus(options.corpus, split) for split in (options.train, options.test))
    types = list(commonest_types(train))[:10]
    figure = Figure(figsize=(5, 3.3), layout="constrained")
    axes = figure.add_subplot(xlabel="Texts reviewed", ylabel="F1")
    for order in options.orders:
        runs = []
        for seed in options.seeds:
            rng = random.Random(seed)
            samples = (rng.sample(train, POOL), rng.sample(test, TEST))
            runs.append(simulate(options, *(showing(one, types) for one in samples), order))
        show(order, runs)
        axes.plot(
            MARKS, [mean(run[f"f1_at_{n}"] for run in runs) for n in MARKS], "o-", label=order
        )
    if options.plot:
        axes.legend()
        figure.savefig(options.plot, dpi=90)


if __name__ == "__main__":
    main()
