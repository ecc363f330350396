"""Child processes that start quickly, from a server that has imported everything once."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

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
