"""The trigger recommender: detectors that are fitted from the store, and heads that train."""
