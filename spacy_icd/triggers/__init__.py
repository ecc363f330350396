"""The trigger recommender: heads that rounds train, and exemplars that teaching fits."""
