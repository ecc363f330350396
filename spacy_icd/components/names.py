"""The names of our factories."""

ENCODER = "icd_encoder"
RECOMMENDER = "trigger_recommender"
STATUS = "event_status"
ARGUMENTS = "event_arguments"
CLASSIFIER = "event_classifier"
NOVELTY = "novelty_detector"
EXAMPLES = "icd_examples"

# The components that learn from the examples, in the order in which they run.
COMPONENTS = (RECOMMENDER, STATUS, ARGUMENTS, CLASSIFIER, NOVELTY)
DEFAULT_COMPONENTS = (RECOMMENDER, STATUS, ARGUMENTS)
OURS = (ENCODER, EXAMPLES, *COMPONENTS)
