"""A linear head on the first token's state after every layer, in place of a model's own head.

An NLI model's last layer keeps little but its own three classes. Other labels need what the layers below still hold.
A probe may also weigh the words of all the evidence, of which the model's window holds only the start.
"""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import regex
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import linear, normalize

from .checkpoint import PROBE_NAME
from .errors import InputError, first_line

_WORD = regex.compile(r"\w\w+")


class Probe:
    """Checkpoints store its tensors by name.

    mean, scale    [layer, feature]
    weight, bias   [class, layer * feature] and [class]
    words, rarity  [word]: the sorted hashes of the words that it knows, if any, and their inverse frequencies
    word_weight    [class, word]
    """

    def __init__(self, **tensors: Tensor) -> None:
        self.tensors = {name: tensor.contiguous() for name, tensor in tensors.items()}
        self.weight = self.tensors["weight"]
        self.weighs_words = "words" in tensors

    @classmethod
    def read(cls, folder: Path, checkpoint: str) -> Self:
        try:
            return cls(**load_file(folder / PROBE_NAME))
        except (KeyError, OSError, SafetensorError) as error:
            raise InputError(
                f"{checkpoint} needs its file {PROBE_NAME}: copy or download all of it again ({first_line(error)})"
            ) from error

    def save(self, folder: Path) -> None:
        save_file(self.tensors, folder / PROBE_NAME)

    def logits(self, states: Tensor, words: Sequence[Sequence[int]]) -> Tensor:
        """From each input's states as [layer, feature] and its `word_hashes`, on the CPU and in float32."""
        own = self.tensors
        with torch.autocast("cpu", enabled=False):
            logits = linear(state_features(states, own["mean"], own["scale"]), own["weight"], own["bias"])
            if self.weighs_words:
                logits += linear(word_features(words, own["words"], own["rarity"]), own["word_weight"])
        return logits


def state_features(states: Tensor, mean: Tensor, scale: Tensor) -> Tensor:
    """Each layer gets the same say, and an unusual input gets no more than a usual one."""
    return normalize((states - mean) / scale, dim=-1).flatten(1)


def word_hashes(evidence: Sequence[str]) -> tuple[int, ...]:
    return tuple(zlib.crc32(word.encode()) for text in evidence for word in _WORD.findall(text.casefold()))


def word_features(words: Sequence[Sequence[int]], known: Tensor, rarity: Tensor) -> Tensor:
    """TF-IDF with damped counts, at unit length."""
    counts = torch.zeros(len(words), len(known))
    for row, own in zip(counts, words, strict=True):
        hashes = torch.tensor(own, dtype=torch.int64)
        row += torch.searchsorted(known, hashes[torch.isin(hashes, known)]).bincount(minlength=len(known))
    return normalize((1 + counts.log()).clamp(min=0) * rarity)
