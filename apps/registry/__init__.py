"""Immutable model versions, and which one is active for each task."""
