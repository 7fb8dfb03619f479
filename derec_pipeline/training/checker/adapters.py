"""Low-rank changes to a frozen encoder (LoRA), which are merged into its weights when training ends."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

_SCALE = 2.0
# DeBERTa makes its tables of offsets with these. While they are frozen, the tables are made only once.
_LEFT_FROZEN = ("query_proj", "key_proj")
# Token types start at zero beside word vectors of a tenth, so they must learn faster than the rest.
_TYPE_SPEED = 4.0


class _LowRank(nn.Module):
    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Linear(frozen.in_features, rank, bias=False)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, -2).to(self.frozen.weight.dtype)
        return torch.addmm(self.frozen(rows), self.down(rows), self.up.T, alpha=_SCALE).view(*states.shape[:-1], -1)

    def change(self) -> Tensor:
        return _SCALE * self.up @ self.down.weight


class _Shifted(nn.Module):
    def __init__(self, frozen: nn.Embedding) -> None:
        super().__init__()
        self.frozen = frozen
        self.shift = nn.Parameter(torch.zeros_like(frozen.weight))

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.frozen.weight + self.change())

    def change(self) -> Tensor:
        return _TYPE_SPEED * self.shift


@contextmanager
def adapted(model: PreTrainedModel, rank: int, in_bfloat16: bool) -> Iterator[None]:
    """Within it, the head learns, and adapters on what was not frozen. After it, the model has its stock modules."""
    base = model.base_model
    adapters: dict[str, _LowRank | _Shifted] = {}
    for name, module in base.named_modules():
        if isinstance(module, nn.Linear) and module.weight.requires_grad and not name.endswith(_LEFT_FROZEN):
            adapters[name] = _LowRank(module, rank)
        if isinstance(module, nn.Embedding) and module.weight.requires_grad and name.endswith("token_type_embeddings"):
            adapters[name] = _Shifted(module)
    linears = [module for module in base.requires_grad_(False).modules() if isinstance(module, nn.Linear)]
    exact = {weight: weight.data for module in linears for weight in module.parameters()}
    for weight in exact if in_bfloat16 else ():  # autocast would cast them again in each pass
        weight.data = weight.data.bfloat16()
    for name, adapter in adapters.items():
        base.set_submodule(name, adapter)
    yield
    model.cpu()
    for weight, data in exact.items():
        weight.data = data
    for name, adapter in adapters.items():
        adapter.frozen.weight.data = adapter.frozen.weight.data + adapter.change().detach()
        base.set_submodule(name, adapter.frozen)
