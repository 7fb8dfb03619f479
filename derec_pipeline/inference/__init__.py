"""From a claim to a verdict.

`verifier.py` joins the paper's three stages: `extraction.py`, `retrieval.py` and `prediction.py`. `pipeline.py` is its
face for transformers. The other modules are their parts.

This folder is copied into every saved pipeline, beside the weights. So it stays flat, imports its siblings only as
`from .x import y`, imports nothing else of the package, and has no module that is named like one of Python's own.
The modules that an index needs import torch only when they come to use it.
"""
