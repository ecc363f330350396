"""Faster pipelines, and wheels."""
