"""Half-precision weights as float32 that is mapped from a file, as a checkpoint's is if it was stored in float32.

More than half of the default classifier is its table of words, of which a verdict reads a few hundred rows. Mapped
weights take the process's memory only where they are read.
"""

from __future__ import annotations

import mmap
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from huggingface_hub import constants

if TYPE_CHECKING:
    from transformers import PreTrainedModel

_MIN_WEIGHTS = 50_000_000  # a smaller model saves too little
# Linux caches a file in pieces as large as its writes, and reading one number maps a whole piece.
_WORD_TABLE_WRITE = 2**14  # numbers
_OTHER_WRITE = 2**18
_ALIGNMENT = 2**16  # bytes


def map_as_float32(model: PreTrainedModel) -> None:
    """Cast a large model on the CPU. Any other model is left as it is, and so is one for whose file there is no room.

    The file has no name and goes with the weights. Changes to the weights stay in the process that makes them.
    """
    weights = list(model.parameters())
    if sum(weight.numel() for weight in weights) < _MIN_WEIGHTS or not all(map(_is_plain_half, weights)):
        return
    with suppress(OSError):
        mapping, offsets = _write(weights, max(weights, key=torch.numel))
        for weight, offset in zip(weights, offsets, strict=True):
            numbers = torch.frombuffer(mapping, dtype=torch.float32, count=weight.numel(), offset=offset)
            weight.data = numbers.view(weight.shape)
        model.float()  # its buffers


def _is_plain_half(weight: torch.Tensor) -> bool:
    is_half = weight.dtype in (torch.float16, torch.bfloat16)
    return is_half and type(weight) is torch.nn.Parameter and weight.is_cpu and weight.numel() > 0


def _write(weights: list[torch.nn.Parameter], word_table: torch.Tensor) -> tuple[mmap.mmap, list[int]]:
    """The mapped file, and where each weight starts in it."""
    folder = Path(constants.HF_ASSETS_CACHE)  # the system's temporary folder is often held in memory
    folder.mkdir(parents=True, exist_ok=True)
    offsets = []
    with tempfile.TemporaryFile(dir=folder) as file:
        for weight in weights:
            offsets.append(file.seek(-file.tell() % _ALIGNMENT, os.SEEK_CUR))
            for part in weight.detach().flatten().split(_WORD_TABLE_WRITE if weight is word_table else _OTHER_WRITE):
                file.write(part.float().numpy().data)
        file.flush()
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), offsets
