"""Find new event types in unlabelled text: cluster what is novel, and describe the clusters."""

MIN_CLUSTER_SIZE = 5
