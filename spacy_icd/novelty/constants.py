"""The novelty detector's constants that move results.

Unless another origin is given, each was set by hand on dev seeds of DuEE, DuEE-fin, FewFC and
MAVEN, with the default encoders.
"""

# The fit uses each type's newest texts: an even share of the first number, and at least the second.
MAX_TEXTS, MIN_TEXTS_A_TYPE, MAX_PLAIN_WORDS = 2_000, 10, 4_000  # Chosen for speed.

# Eventness. Shrinking the covariance keeps to what triggers share, which carries over to new types.
SHRINKAGE, STOP_WORD_PENALTY = 1.5, 0.15
# A text's event vector is its words' mean, weighted by a softmax of eventness at this temperature.
POOLING_TEMPERATURE = 0.2
# The threshold for an event is above this share of the built-in ordinary sentences,
ORDINARY_SHARE = 0.95
# but above no more than this share of the texts of types that the fit never saw.
MOST_MISSED_SHARE = 0.3
# Without built-in sentences for the language, or if the encoder can't keep to both shares on them,
# it is above this share of those texts.
MISSED_SHARE = 0.1
# With one type none can be left out, and its triggers are taken to overstate others' by this.
LONE_TYPE_SHARE = 0.5
# The threshold for a second event is reached by this share of the known texts. Examples are often
# plainer than real text, so it has a floor.
FALSE_ALARM_SHARE, LOWEST_SECOND_THRESHOLD = 0.1, 0.6

# Familiarity is the logit of the best trigger's score, plus weighted likeness to known examples.
# Likeness is the mean cosine to the nearest few, less what this share of the examples fall below.
NEIGHBOURS, REFERENCE_SHARE = 2, 0.25
LIKENESS_WEIGHT, MOST_DOUBT, LOWEST_SCORE = 10.0, 4.0, 0.03
# Without a recommender, the familiarity of a text whose likeness is 0.
AT_REFERENCE = 2.0
# Up to this familiarity an event is of no known type.
NOVEL_UP_TO = -1.0
# Without a recommender, and for the paper's scorer, a type is named from this familiarity.
KNOWN_FROM = 3.0
# With one, a logistic model decides. It was fitted on those dev seeds and on the probes' `tune`
# part. It was then made stricter by hand where types are alike, as on MAVEN, the hardest.
KNOWN_BIAS = -8.0
# Its weights for the pipeline: how alike the examples are, the share of their nearest neighbours
# that have their type, and the threshold for a second event.
KNOWN_PIPELINE_WEIGHTS = (1.85, 5.2, 0.5)
# For the sentence: the trigger's logit, likeness to that type's examples, the trigger's eventness,
# the highest of any other word, and a rival type's score.
KNOWN_SENTENCE_WEIGHTS = (0.4, 3.7, 1.0, -0.5, -2.0)
# A sentence in which no word looks like a trigger has no event, unless one scores at least this.
SURE_SCORE = 0.85
# A word is a known trigger, and so no sign of a new event, if it is suggested this strongly;
# without a recommender, if it is this like the most event-like word of a familiar sentence.
EXPLAINED_FROM, SAME_WORD_COSINE = 0.3, 0.6

# The sentences around a known event mostly go on about it, this far on either side.
CONTEXT = 8
# How quickly the score follows familiarity, and eventness.
FAMILIARITY_SCALE, EVENTNESS_SCALE = 4.0, 0.04
# Eventness is the weaker sign: only this far below its threshold does a score fall, to this share.
LEEWAY, EVENTLESS_SHARE = 0.15, 0.55
# A second event beside a known one scores about as the least novel sentence on its own.
SECOND_EVENT_SCORE = 0.45

# The paper's scorer. It reads its thresholds off a plot; ours are quantiles of held-out errors.
KNOWN_QUANTILE, NOVEL_QUANTILE = 0.5, 0.9
