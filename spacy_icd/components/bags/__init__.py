"""Texts as bags of word vectors: what the classifier and the novelty detector learn from."""
