"""BERTopic with its defaults, on the same texts and the mean of the same encoder's vectors.

Install bertopic first.
"""

import torch
from bertopic import BERTopic
from sklearn.feature_extraction.text import CountVectorizer

from .common import blank, show
from .discovery import agreement, draw, open_set_options, read_located


def main() -> None:
    options = open_set_options(__doc__).parse_args()
    corpus, nlp = read_located(options.corpus), blank(options)
    encoder, runs = nlp.get_pipe("icd_encoder"), []
    for seed in options.seeds:
        records = draw(corpus, seed, options.known, options.new, 0).new
        texts = [one.text for one in records]
        vectors = torch.stack([encoder.encode([nlp.make_doc(text)[:]]).mean(0) for text in texts])
        # Its keywords need words, which Chinese doesn't space; they don't affect the clusters.
        model = BERTopic(language=None, vectorizer_model=CountVectorizer(analyzer="char"))
        model.umap_model.random_state = seed
        runs.append(agreement(records, model.fit_transform(texts, vectors.numpy())[0]))
    show("BERTopic", runs)


if __name__ == "__main__":
    main()
