"""Types from a definition: likely trigger words, and a detector fitted on them."""
