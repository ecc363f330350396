"""Rebuilds the weights of `event_status`."""
