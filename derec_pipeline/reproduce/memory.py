"""The most memory that this process has held so far."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch


def peak_memory(device: torch.device) -> dict[str, int]:
    """In bytes: "host", and "gpu" for a device whose peak torch records, which Apple's does not."""
    import torch

    on_device = getattr(torch.get_device_module(device), "max_memory_allocated", None)
    return {"host": _on_host()} | ({"gpu": on_device(device)} if on_device else {})


def _on_host() -> int:
    if sys.platform == "win32":
        import psutil

        return int(psutil.Process().memory_info().peak_wset)
    import resource

    unit = 1 if sys.platform == "darwin" else 1_024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
