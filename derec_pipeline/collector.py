"""Spare Python's garbage collector the libraries' million lasting objects. Searching them is much of a short run."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and little garbage, such as imports."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # what a program froze itself must stay frozen
            # This moves everything to the oldest generation, or each younger one would search it once.
            gc.freeze()
            gc.unfreeze()
        gc.enable()
