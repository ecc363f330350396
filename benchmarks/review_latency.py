"""How quickly the server answers while it learns, with 100,000 texts in its workspace."""

import random
import time
from collections import defaultdict
from itertools import cycle, islice
from typing import Any
from uuid import uuid4

import httpx
import numpy as np

from spacy_icd.data.formats.label_studio import result_of
from spacy_icd.data.records import Record

from .common import parser, show
from .protocol import commonest_types, read_corpus, showing
from .reviewing import serving

TEXTS, TAUGHT, SAVES, CORRECTIONS = 100_000, 150, 100, 8
# A quick reviewer; the model never catches up with them.
SECONDS_A_TEXT = 0.25


def answer(client: httpx.Client, item: dict[str, Any], gold: Record) -> None:
    """Save the gold events, with a key, as the page does."""
    events = [trigger._asdict() for trigger in gold.triggers]
    decision = {"version": item["version"], "events": events, "new_types": sorted(gold.types)}
    client.put(f"/api/texts/{item['id']}", json=decision, headers={"Idempotency-Key": uuid4().hex})


def main() -> None:
    options = parser(__doc__, seeds=()).parse_args()
    corpus = read_corpus(options.corpus)
    records = showing(corpus, list(commonest_types(corpus))[:10])
    random.Random(0).shuffle(records)
    numbered = enumerate(islice(cycle(records), TEXTS))
    gold = {(text := f"{one.text} ({n})"): one.changed(text=text) for n, one in numbered}
    seconds = defaultdict(list)
    with serving(options, list(gold)) as client:

        def timed(name: str, method: str, path: str, **details: object) -> dict:
            start = time.perf_counter()
            response = client.request(method, path, **details)
            seconds[name].append(time.perf_counter() - start)
            return response.json()

        client.post("/api/teach", json={"records": records[:TAUGHT]})
        client.post("/api/predict", json={"texts": ["."]})

        def fresh() -> dict:
            return client.get(f"/api/texts/{client.get('/api/next').json()['id']}").json()

        for _ in range(CORRECTIONS):
            item, start = fresh(), time.perf_counter()
            answer(client, item, gold[item["text"]])
            fresh()
            seconds["correction"].append(time.perf_counter() - start)

        learning = 0
        for number, record in enumerate(records[TAUGHT : TAUGHT + SAVES]):
            item = timed("next", "GET", "/api/next")
            time.sleep(SECONDS_A_TEXT)
            start = time.perf_counter()
            answer(client, item, gold[item["text"]])
            seconds["save"].append(time.perf_counter() - start)
            timed("health", "GET", "/health")
            annotation = {"id": number, "result": result_of(record["events"])}
            task = {"id": number, "data": {"text": record.text}}
            payload = {"action": "ANNOTATION_CREATED", "annotation": annotation, "task": task}
            timed("webhook", "POST", "/webhook", json=payload)
            learning += client.get("/api/status").json()["is_learning"]
    for name, own in seconds.items():
        shares = {"median_ms": 50, "p95_ms": 95, "max_ms": 100}
        show(name, [{key: 1000 * np.percentile(own, share) for key, share in shares.items()}])
    print(f"It was learning after {learning} of {SAVES} saves.")


if __name__ == "__main__":
    main()
