"""How a round trains the adapter, blends it with the detectors, and checks it on held-out texts."""
