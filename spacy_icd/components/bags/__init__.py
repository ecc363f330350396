"""Texts as unordered word vectors: what the classifier and the novelty detector learn from."""
