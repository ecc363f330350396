"""Rebuilds the weights of `event_arguments`."""
