"""The event classifier: which types a sentence has, learned from types alone."""
