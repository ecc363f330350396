"""Tuned values.

They were chosen at 5 and 50 examples on PHEE's dev split, FewFC's `train_trans` and DuEE, with
seeds from 10, and are the same for all languages and encoders.
"""

# Arguments are sought in the trigger's sentence, and up to this many words from the trigger.
REACH = 100
# A type is fitted on this many of its newest events, which bounds the time that teaching takes.
MAX_EVENTS = 1_000
MAX_ITERATIONS = 25
# How likely it must be that a role has a filler, or a further one. It is low because heads that
# were fitted on a few examples score new fillers lower than those.
THRESHOLD = 0.2

# A head's prior is Gaussian. These are its spreads on each kind of feature.
BIAS_SPREAD, SHAPE_SPREAD, PLACE_SPREAD, NETWORK_SPREAD = 1.0, 0.5, 0.3, 0.06
# That on a word's vector, beside the pretrained network and without it.
VECTOR_SPREAD, LONE_VECTOR_SPREAD = 2.5, 4.0
# The pretrained heads are surer than a new role's should be, so their mean and spread are scaled.
TRANSFER = 0.85
# Without pretrained weights: the prior score of a span, of each of its words, of a further filler.
SPAN_SCORE, WORD_SCORE, FURTHER_SCORE = -3.0, -0.5, -2.0
# The weight of each word's own loss, by which the roles compete for it.
WORD_LOSS = 0.3

# So many of the vectors' main directions tell a word's class, and not which word it is.
COMMON_DIRECTIONS = 48
