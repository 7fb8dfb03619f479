"""Stage three: one pass over a claim and its evidence gives the verdict's probabilities."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch

from .batching import batches_by_length
from .classifier_input import MAX_TOKENS, ClassifierInput
from .cpu_cores import across_cores
from .cpu_linear import fast_products
from .errors import InputError
from .fast_deberta import FastDeberta, aligned, covers

_CPU_TOKEN_BUDGET = 512  # larger batches leave a core's cache and run slower
_CPU_TRAINING_TOKEN_BUDGET = 1_024  # each pass projects the offsets anew, which a larger one does for more claims
_GPU_TOKEN_BUDGET = 16_384


class Classifier(torch.nn.Module):
    """Calling it is one pass over a padded batch, for training. `logits` batches any number of inputs."""

    def __init__(self, model: Any, tokenizer: Any, fast: bool = True) -> None:
        super().__init__()
        # From a folder without tokenizer files, transformers makes one that reads every word as unknown.
        if len(tokenizer) < len(tokenizer.all_special_ids) + 5:
            raise InputError(f"{model.name_or_path} has no tokenizer: save the model's tokenizer in the same folder.")
        self.model = model
        self._pad_id = tokenizer.pad_token_id or 0
        self._takes_token_types = "token_type_ids" in tokenizer.model_input_names
        positions = max(0, getattr(model.config, "max_position_embeddings", None) or 0) or MAX_TOKENS  # XLNet's is -1
        self.window = min(MAX_TOKENS, tokenizer.model_max_length, positions)
        self.fast = FastDeberta(model, self.window) if fast and covers(model) else None

    def forward(self, **tensors: torch.Tensor) -> torch.Tensor:
        return self.fast(**tensors) if self.fast else self.model(**tensors).logits

    @torch.inference_mode()
    def logits(self, inputs: Sequence[ClassifierInput]) -> torch.Tensor:
        """One float32 row for each input, in their order, on the CPU."""
        model = self.model.eval()
        batches = self.batches(inputs)

        def run(batch: list[int]) -> torch.Tensor:
            with nullcontext() if self.fast else fast_products(model.device):
                return self(**self.pad([inputs[position] for position in batch]))

        # Another architecture's forward pass may keep state.
        stateless = self.fast or (model.config.model_type == "bert" and not hasattr(model, "_hf_hook"))
        outputs = across_cores(run, batches, model.device) if stateless else list(map(run, batches))
        logits = torch.empty(len(inputs), model.config.num_labels)
        if outputs:
            logits[[position for batch in batches for position in batch]] = torch.cat(outputs).float().cpu()
        if not logits.isfinite().all():
            raise InputError(f"The classifier gave scores that are not numbers in {model.dtype}: try dtype float32.")
        return logits

    def batches(self, inputs: Sequence[ClassifierInput]) -> list[list[int]]:
        budget = _CPU_TRAINING_TOKEN_BUDGET if torch.is_grad_enabled() else _CPU_TOKEN_BUDGET
        if self.model.device.type != "cpu":
            budget = _GPU_TOKEN_BUDGET
        if self.model.config.is_encoder_decoder:  # BART and T5 refuse a batch whose rows differ in their separators
            budget = 1
        return list(batches_by_length([len(item.input_ids) for item in inputs], budget))

    def pad(self, inputs: Sequence[ClassifierInput]) -> dict[str, torch.Tensor]:
        device = self.model.device
        length = max(len(item.input_ids) for item in inputs)
        if self.fast and device.type == "cuda":
            length = min(aligned(length), self.window)

        def padded(rows: list[list[int]], value: int) -> torch.Tensor:
            tensor = torch.tensor([row + [value] * (length - len(row)) for row in rows])
            # From pinned memory, the copy does not wait for the GPU's earlier work.
            return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)

        tensors = {
            "input_ids": padded([item.input_ids for item in inputs], self._pad_id),
            "attention_mask": padded([[1] * len(item.input_ids) for item in inputs], 0),
        }
        if self._takes_token_types:
            tensors["token_type_ids"] = padded([item.token_type_ids for item in inputs], 0)
        return tensors
