"""Seconds and memory to cluster and describe many encoded texts: real ones, copied with noise."""

import resource
import time
from itertools import cycle, islice

import numpy as np

import spacy_icd
from spacy_icd.discovery import MIN_CLUSTER_SIZE, search

from .common import blank, show
from .discovery import draw, open_set_options, read_located


def main() -> None:
    options = open_set_options(__doc__).parse_args()
    data = draw(read_located(options.corpus), options.seeds[0], options.known, options.new, 0)
    nlp, rng = blank(options, "novelty_detector"), np.random.RandomState(0)
    spacy_icd.teach(nlp, data.train)
    detector = search.detector_of(nlp)
    found = list(zip(data.new, search.findings(nlp, data.new, detector, True), strict=True))

    def noisy(codes: np.ndarray) -> np.ndarray:
        return (codes + rng.randint(-25, 26, codes.shape)).clip(-127, 127).astype(np.int8)

    for size in (10_000, 100_000):
        copies = []
        for number, (record, finding) in enumerate(islice(cycle(found), size)):
            passages = [
                one._replace(code=noisy(one.code), guess_codes=noisy(one.guess_codes))
                for one in finding.passages
            ]
            text = f"{record.text} {number}"
            copies.append((record.changed(text=text), finding._replace(passages=passages)))
        start = time.perf_counter()
        clusters = search.sort_out(copies, detector, detector.clustering, None, MIN_CLUSTER_SIZE)
        gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        result = {
            "seconds": time.perf_counter() - start,
            "gb": gigabytes,
            "clusters": len(clusters),
        }
        show(f"{size} texts", [result])


if __name__ == "__main__":
    main()
