"""A second look at what the detectors find: its sense, its boundaries, and a calibrated score.

`weights` has what is shipped for the default encoders. `mentions` describes spans and compares
them with a type's triggers, `boundaries` picks a trigger's span, and `rescorer` gives the scores.
"""
