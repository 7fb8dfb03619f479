"""What the libraries keep for a whole process: set up for one call, and put back after it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ..inference.errors import InputError, first_line

_DEVICE_VARIABLE = "ACCELERATE_TORCH_DEVICE"


@contextmanager
def ready_for_models(device: str | None) -> Iterator[None]:
    """This imports torch, so enter it once the input has been checked."""
    require_device(device)
    with quiet_libraries(), _own_accelerate_state():
        yield


def require_device(device: str | None) -> None:
    import torch

    try:
        torch.zeros(1, device=device).item()
    except (AssertionError, ImportError, RuntimeError) as error:
        raise InputError(f"Cannot use the device {device!r}: try --device cpu ({first_line(error):.200})") from None


def quiet_libraries() -> ExitStack:
    """Keep their chatter, but not their download bars, off the terminal. Closing the result undoes that."""
    from huggingface_hub import utils as hub
    from transformers.utils import logging

    undo = ExitStack()
    undo.callback(hub.disable_progress_bars if hub.are_progress_bars_disabled() else hub.enable_progress_bars)
    if logging.is_progress_bar_enabled():
        undo.callback(logging.enable_progress_bar)
    logging.disable_progress_bar()  # and the Hub's with it
    if sys.stderr.isatty():
        hub.enable_progress_bars()
    for library in (logging, hub.logging):
        undo.callback(library.set_verbosity, library.get_verbosity())
        library.set_verbosity_error()
    return undo


@contextmanager
def _own_accelerate_state() -> Iterator[None]:
    """Accelerate holds a process to the device and precision of its first Accelerator, which may be the caller's.

    It has no public way to start again. A process group stays open, and the next Accelerator joins it.
    """
    from accelerate.state import AcceleratorState, GradientState, PartialState

    states = [kind._shared_state for kind in (AcceleratorState, GradientState, PartialState)]  # noqa: SLF001
    before = [dict(state) for state in states]
    device = os.environ.get(_DEVICE_VARIABLE)
    for state in states:
        state.clear()
    try:
        yield
    finally:
        for state, content in zip(states, before, strict=True):
            state.clear()
            state.update(content)
        os.environ.pop(_DEVICE_VARIABLE, None)
        if device is not None:
            os.environ[_DEVICE_VARIABLE] = device
