"""The pipeline's one pretrained encoder, which turns text into a vector for each token."""
