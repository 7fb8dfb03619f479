"""Spare Python's garbage collector the libraries' million lasting objects. Searching them is much of a short run."""

import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import GeneratorType
from typing import Any

# Modules whose objects or unfinished generators are alive after a verdict, and only give back memory or a connection.
_HARMLESS_FINALISERS = ("regex", "socket", "ssl")
_HARMLESS_GENERATORS = ("importlib.resources._common", "numpy.f2py.symbolic", "transformers.initialization")
_FILES = (io.FileIO, io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.TextIOWrapper)
_kept_to_the_end: list[object] = []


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


def skip_last_collections() -> None:
    """For `atexit`. Python would search and free every object, which matters only if one has something left to do."""
    objects = gc.get_objects()
    finalised = {kind for kind in set(map(type, objects)) if _has_finaliser(kind)}
    if not any(_may_hold_work(item) for item in objects if type(item) in finalised):
        # Python empties a module that outlives `sys.modules`, so the program's own variables are still released.
        _kept_to_the_end.append(sys.modules.get("__main__"))
        gc.freeze()


def _has_finaliser(kind: type) -> bool:
    return hasattr(kind, "__del__") and kind.__module__.partition(".")[0] not in _HARMLESS_FINALISERS


def _may_hold_work(item: Any) -> bool:
    if isinstance(item, GeneratorType):
        return item.gi_frame is not None and item.gi_frame.f_globals.get("__name__") not in _HARMLESS_GENERATORS
    if type(item) not in _FILES:
        return True
    try:
        return not item.closed and item.writable() and item not in _standard_streams()
    except ValueError:  # it was detached from its file
        return True


def _standard_streams() -> list[object]:
    """With the layers under them. Python flushes these itself."""
    streams = [sys.stdout, sys.stderr]
    buffers = [getattr(stream, "buffer", None) for stream in streams]
    return [*streams, *buffers, *(getattr(buffer, "raw", None) for buffer in buffers)]
