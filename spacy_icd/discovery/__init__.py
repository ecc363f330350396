"""Find new event types in unlabelled text: cluster what is novel, and describe the clusters."""
