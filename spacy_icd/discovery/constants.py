"""Discovery's constants that move results.

Unless another origin is given, each was set by hand on dev seeds of DuEE, DuEE-fin, FewFC and
MAVEN, with the default encoders.
"""

# A passage keeps this many guesses at its trigger, for its cluster to choose from.
N_GUESSES = 6
# A new type's trigger recurs in the heap, and a stray verb doesn't. So a guess's eventness is
# raised by this weight times its mean cosine to the nearest other passages.
RECURRENCE_WEIGHT, NEIGHBOURS = 2.0, 10
# The heap's mean is its domain if it has many types, but its type if it has one. Half is removed.
DOMAIN_SHARE = 0.5

# Average linkage joins two groups while their members' mean cosine is at least this.
LINKAGE_COSINE = 0.22
# The other methods take the fewest groups whose silhouette is this close to the best.
SILHOUETTE_TOLERANCE = 0.02
# Groups whose centres are this alike are merged; so are all, if all are at least the second.
SAME_COSINE, ONE_KIND_COSINE = 0.75, 0.5
# A text is a stray if it is less than this share as like its centre as the usual member.
STRAY_SHARE = 0.5
# How much a word's own eventness counts, beside its likeness to the cluster, in being its trigger.
EVENTNESS_WEIGHT = 0.3

# Limits chosen for speed. Groups are found on a sample, and the other texts join the nearest.
MAX_CLUSTERS, MAX_CLUSTERED, MAX_COMPARED = 200, 4_000, 2_000
