"""The recommender's constants that move results. Its settings are in the registry.

Unless another origin is given, each was set by hand on dev seeds of DuEE, MAVEN and FewFC, with
the default encoders.
"""

# The support vector machine.
KERNEL_SHARPNESS = 2.5
# A span's margin before any evidence, by its Shape. Triggers are fitted to 1, the rest to -1.
PRIOR_MARGINS = (-1.1, -1.45, -1.45, -1.7)
# How cheaply a row may miss its target, by its Role; and for a row that corrects earlier ones.
SLACKS = (0, 0.2, 0.6, 0.2, 0.002, 0.1, 0.2, 1e9)
CORRECTION_SLACK = 0.02
# A definition counts half once its type has this many examples.
DEFINITION_EXAMPLES = 3
# A span counts as a near miss of a trigger from this intersection over union.
NEAR_OVERLAP = 0.25
# A row of another text joins a type's fit if the first stage misses its target by more than the
# first of these. An unmarked one that misses by less than the second is only a weak negative.
HARD_MISS, WEAK_MISS = 0.2, 0.5

# Limits on the size of a fit, chosen for speed.
MAX_OWN_TEXTS, MAX_OTHER_ROWS, MANY_WEAK_ROWS = 200, 2_000, 64

# Scores. A span's strength is its margin above that of a negative, over its type's scale.
THRESHOLD_STRENGTH, STEEPNESS = 0.65, 6.0
# The scale follows the type's held-out strength, which starts at a prior worth so many examples.
PRIOR_STRENGTH, PRIOR_EXAMPLES, SCALE_POWER = 0.8, 4, 0.4
# Past this many texts the scale grows, by this power, since fewer triggers are unseen.
MANY_TEXTS, MANY_TEXTS_POWER = 100, 0.2
# The share of its strength that a span keeps when it overlaps a stronger one, by its Shape.
OVERLAPPED_SHARES = (1, 0.5, 0.25, 0.15)
# Below this F1 on its own texts, each left out in turn, a type is said to need more examples.
ENOUGH_HELD_OUT_F1 = 0.5
# A type is accepted beside its rivals only if its log-odds reach this share of their best.
RIVAL_SHARE = 0.6

# The threshold for suggestions rises with the root of the noise: the number of unmarked words a
# text that score in this range. Types share much of it, so it grows as a power of their number.
NOISE_RANGE, NOISE_GROWTH = (0.12, 0.3), 0.4
# The noise that is assumed for a type with no text to measure it on.
DEFINITION_NOISE = 2.0
SUGGESTION_AT_UNIT_NOISE, SUGGESTION_RANGE = 0.116, (0.08, 0.3)

# Rescoring; set on dev seeds of the five cold-start corpora, and on the `tune` probes.
# A detector's peaks are looked at from this strength.
LOWEST_PEAK = 0.08
# From these cosines a span has a taught trigger's words, or is that trigger in its own sentence.
SAME_WORDS, SAME_MENTION = 0.9, 0.985
# What such a span adds to its log-odds against the others around its peak.
PRECEDENCE = 6.0
# A peak this strong makes the later ones in its sentence likely to be the same event again.
REPEAT_STRENGTH = 0.6
# Another span for the same peak scores at most this share of the best one.
RUNNER_UP_SHARE = 0.5
# The odds rise faster with a peak's strength below this than above.
STEEP_BELOW = 0.5
# The cosine to the nearest trigger, less this, may stand for the mean cosine to all.
NEAREST_DISCOUNT = 0.25
# So much of a likeness in words is taken off the likeness in sense, which it inflates.
WORD_IN_SENSE = 0.25
# And so much of a shortfall in words is forgiven in sense. It was not tuned.
SYNONYM_ALLOWANCE = 0.75
# The share of its likeness in word, sense and context that a mention loses in a long sentence.
DILUTION = (0.0, 0.25, 0.25)
# A rescored span is suggested from the second score, or from the first if its strength is this
# many times the threshold that the noise sets.
SUGGESTION_SCORES, SUGGESTION_MARGIN = (0.015, 0.18), 1.4
# The shipped weights were fitted on few examples, and with many they are too sure. Past this many
# texts, the odds are divided by this power of their growth.
FEW_TEXTS, MANY_TEXTS_DISCOUNT = 10, 0.13
MAX_PROFILE_TEXTS = 200  # For speed.

# The heads. A soft label is discounted so for cutting a word, or for an unseen part of speech.
SOFT_LABEL_DISCOUNT = 0.5  # From the ICD paper.
MIN_JOINT_CONFIDENCE = 0.01
# Between these cosines to a corrected span, the heads' score fades to nothing.
VETO_RANGE = (0.8, 0.95)

# The adapter; set on parts of PHEE, FewFC and MAVEN that no reported figure is scored on.
ADAPTER_WIDTH, SPAN_WIDTH = 256, 128
# How fast attention falls with each word of distance: for two near heads and two far ones.
ATTENTION_SLOPES = (0.3, 0.03)
INPUT_DROPOUT, WORD_DROPOUT, HIDDEN_DROPOUT = 0.3, 0.05, 0.1
ADAPTER_RATE, ADAPTER_DECAY, WARM_UP_SHARE = 0.0015, 0.05, 0.1
# Passes over a round's texts, within this range of steps.
ADAPTER_EPOCHS, ADAPTER_STEPS = 6, (400, 6_000)
# The weight of a span as a negative for a type that nobody looked for in its text.
UNCHECKED_WEIGHT = 0.1
# A type with fewer triggers is left to its detector.
MIN_ADAPTED_TRIGGERS = 10
HELD_OUT_EVERY, MAX_HELD_OUT = 8, 1_000
# Below this logit the network has no opinion of a span. From this score a span is suggested.
LOWEST_LOGIT, SUGGESTED_BLEND = -7.0, 0.05
# About what a detector gives a trigger that it was taught.
TAUGHT_SCORE = 0.85
