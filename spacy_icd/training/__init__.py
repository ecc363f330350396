"""The two ways to learn: rounds of training, and teaching a loaded pipeline."""
