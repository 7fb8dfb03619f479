"""Lay out checkpoints, datasets, indexes and Spaces as Hub repositories."""
