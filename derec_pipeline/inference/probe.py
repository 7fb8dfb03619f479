"""A linear head on the first token's state after every layer, in place of a model's own head.

An NLI model's last layer keeps little but its own three classes. Other labels need what the layers below still hold.
"""

from pathlib import Path
from typing import Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import linear, normalize

from .errors import InputError, first_line

PROBE_NAME = "derec-probe.safetensors"


class Probe(torch.nn.Module):
    """`mean` and `scale` are [layer, feature], `weight` is [class, layer * feature]. Checkpoints store these names."""

    mean: Tensor
    scale: Tensor
    weight: Tensor
    bias: Tensor

    def __init__(self, mean: Tensor, scale: Tensor, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        for name, tensor in {"mean": mean, "scale": scale, "weight": weight, "bias": bias}.items():
            self.register_buffer(name, tensor.float().contiguous())

    @classmethod
    def read(cls, folder: Path, checkpoint: str) -> Self:
        try:
            return cls(**load_file(folder / PROBE_NAME))
        except (OSError, SafetensorError, TypeError) as error:
            raise InputError(
                f"{checkpoint} needs its file {PROBE_NAME}: copy or download all of it again ({first_line(error)})"
            ) from error

    def save(self, folder: Path) -> None:
        save_file(self.state_dict(), folder / PROBE_NAME)

    def forward(self, states: Tensor) -> Tensor:
        """From [input, layer, feature] to logits, in float32 whatever the model runs in."""
        self.to(states.device)
        with torch.autocast(states.device.type, enabled=False):
            return linear(probe_features(states.float(), self.mean, self.scale), self.weight, self.bias)


def probe_features(states: Tensor, mean: Tensor, scale: Tensor) -> Tensor:
    """Each layer gets the same say, and an unusual input gets no more than a usual one."""
    return normalize((states - mean) / scale, dim=-1).flatten(1)
