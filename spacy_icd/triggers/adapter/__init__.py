"""What a round trains: a small network that adapts the frozen encoder's vectors to the types.

Its scores are blended with the detectors', by weights that are fitted on held-out texts.
"""
