"""The names of our factories."""

ENCODER = "icd_encoder"
RECOMMENDER = "trigger_recommender"
CLASSIFIER = "event_classifier"
NOVELTY = "novelty_detector"
