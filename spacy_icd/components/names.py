"""The names of our factories."""

ENCODER = "icd_encoder"
RECOMMENDER = "trigger_recommender"
CLASSIFIER = "event_classifier"
NOVELTY = "novelty_detector"
EXAMPLES = "icd_examples"

# The components that learn from the examples, in the order in which they run.
COMPONENTS = (RECOMMENDER, CLASSIFIER, NOVELTY)
OURS = (ENCODER, EXAMPLES, *COMPONENTS)
