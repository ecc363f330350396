"""The novelty detector: whether a sentence has a known event, a new one or none."""
