"""Build the lexicons that turn a definition into likely trigger words."""
