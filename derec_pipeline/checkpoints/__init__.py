"""Checkpoint folders: what they hold, how they are written, and how one is told from another.

What a checkpoint's own copy of the code needs in order to read and save itself is in `inference/`.
"""
