"""The classifier's constants that move results. Its settings are in the registry.

Each was set by hand on parts of the training splits of DuEE, FewFC and MAVEN, with the default
encoders.
"""

# The linear classifiers. Before any example, a word's logit is this multiple of its cosine to the
# type's name, plus this; and the direction and the bias are held to that so firmly.
NAME_SCALE, PRIOR_LOGIT = 12.0, -9.0
DIRECTION_PENALTY, BIAS_PENALTY = 0.008, 1.0
# Against a word of a text that lacks the type, these weigh: a text that has it; each of that
# text's words but the best; and a correction.
POSITIVE_WEIGHT, OTHER_WORD_WEIGHT, CORRECTION_WEIGHT = 2.0, 0.3, 10.0
# With few examples, "the" is what they have most in common. The penalty halves at this many.
STOP_WORD_PENALTY, STOP_WORD_TEXTS = 6.0, 20
# The softmax over a text's words starts at a higher temperature, so that the fit isn't stuck with
# the words that happen to be like the name. Only negatives can then tell the words apart, so the
# extra temperature grows with their number, and is half of the first at the second.
EXTRA_TEMPERATURE, TEMPERATURE_TEXTS = 4.0, 10
# Added to the bias, since unseen triggers score lower than fitted ones.
UNSEEN_BONUS = 0.5
# Gradient descent. The direction has further to go than the bias, by the last factor.
STEPS, ANNEALING_STEPS, RATE, MOMENTUM, DIRECTION_SCALE = 40, 20, 0.25, 0.75, 5

# The towers are asked only about types whose linear logit reaches the first of these, and count
# in full from the second. Most types are far below, and so cost nothing.
TOWER_GATE = (-5.5, -4.0)
# Their logits are cut here, so that a correction to the linear classifier can overrule them.
MAX_TOWER_LOGIT = 4.0
# A type that trained on this many texts gets half of the towers' weights.
HALF_WEIGHT_TEXTS = 2

# Training the towers. A window is read for its own types, and for this many that it could be
# mistaken for, which are drawn with this much noise.
RIVALS, RIVAL_NOISE = 4, 1.5
# A type that nobody looked for weighs this much as a negative, if its linear logit is below this.
UNCHECKED_WEIGHT, UNLIKELY_LOGIT = 0.1, -3.0
# Of a long text's sentences that have no type, only this many hard negatives are used.
MAX_EMPTY_SENTENCES = 2
WARMUP_SHARE = 0.1
LAYER_DROPOUT = 0.1  # As BERT was pretrained.
