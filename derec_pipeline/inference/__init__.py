"""From a claim to a verdict.

This folder travels with a saved pipeline, so it stays flat, imports its siblings only as `from .x import y`, and
imports nothing else of the package. The modules that an index needs import torch only when they come to use it.
"""
