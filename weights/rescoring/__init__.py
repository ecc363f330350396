"""Train the weights that rescore what the trigger detectors find."""
