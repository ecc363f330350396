"""Sentences, words, and results on a Doc."""
