"""The names of our factories."""

ENCODER = "icd_encoder"
RECOMMENDER = "trigger_recommender"
ARGUMENTS = "event_arguments"
CLASSIFIER = "event_classifier"
NOVELTY = "novelty_detector"
EXAMPLES = "icd_examples"

# The components that learn from the examples, in the order in which they run.
COMPONENTS = (RECOMMENDER, ARGUMENTS, CLASSIFIER, NOVELTY)
DEFAULT_COMPONENTS = (RECOMMENDER, ARGUMENTS)
OURS = (ENCODER, EXAMPLES, *COMPONENTS)
