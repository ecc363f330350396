"""Versioned saving, and writes that are all or nothing."""
