"""Work that the main process does for all. Each gets its result, so that a launched script can go on to a next step."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from ..inference.index_update import EmbedLists, embed_here
from ..processes import _help, _lead, shared_map, start_accelerator

if TYPE_CHECKING:
    from accelerate import Accelerator

R = TypeVar("R")


def in_main_process(work: Callable[[], R], accelerator: Accelerator) -> R:
    """The others wait for it, and raise what it raises."""
    return shared_map(lambda share: [work() for _ in share], [None], accelerator)[0]


def is_launched() -> bool:
    """Whether this is one of several processes."""
    return "LOCAL_RANK" in os.environ and int(os.environ.get("WORLD_SIZE", "1")) > 1


def embedding_together(run: Callable[[str | None, EmbedLists], R], device: str | None) -> R:
    """The main process calls `run`, with its device and a way to embed that the others help with."""
    if not is_launched():
        return run(device, embed_here)
    accelerator = start_accelerator(device, "no")

    def work(_: Sequence[None]) -> list[R]:
        results: list[R] = []
        if accelerator.is_main_process:
            _lead(lambda own_device, embed_lists: results.append(run(own_device, embed_lists)), accelerator)
        else:
            _help(accelerator)
        return results

    return shared_map(work, [None], accelerator)[0]
