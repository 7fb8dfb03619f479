"""Read the layers of a model, and leave it as it was."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch


@contextmanager
def reading_layers(model: torch.nn.Module) -> Iterator[None]:
    """For `output_hidden_states`, transformers adds hooks that cannot be pickled. This takes them off again."""
    try:
        yield
    finally:
        for module in model.modules():
            vars(module).pop("_output_capturing_hooks_installed", None)
            hooks = module._forward_hooks  # noqa: SLF001
            for key, hook in list(hooks.items()):
                if getattr(hook, "__module__", None) == "transformers.utils.output_capturing":
                    del hooks[key]
