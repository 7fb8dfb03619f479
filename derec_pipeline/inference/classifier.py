"""The classifier: a model with its tokenizer and its input format, and the batching that makes it fast."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import torch
from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

from .batching import batches_by_length
from .classifier_input import MAX_TOKENS, InputFormat
from .cpu_cores import across_cores, packed_across_cores
from .cpu_int8 import SAMPLE, in_int8, largest_weight
from .cpu_layers import Products, are_plain, is_wrapped
from .cpu_linear import fast_linear_layers
from .errors import InputError, require_known
from .fast_deberta import FastDeberta, aligned, covers, state_of
from .fast_deberta_packed import PackedDeberta
from .hidden_states import reading_layers
from .interfaces import ClassifierInput
from .probe import Probe, word_hashes

if TYPE_CHECKING:
    from transformers import DebertaV2ForSequenceClassification

_CPU_TOKEN_BUDGET = 512  # larger batches leave a core's cache and run slower
# Training projects the relative positions again in each pass, and a larger batch spreads that cost.
_CPU_TRAINING_TOKEN_BUDGET = 1_024
_PACKED_TOKEN_BUDGET = 1_024
_GPU_TOKEN_BUDGET = 16_384
_MDEBERTA = ("deberta-v2", 251_000)  # its type and vocabulary


class Classifier(torch.nn.Module):
    """Calling it is one pass over a padded batch, for training. `logits` batches any number of inputs."""

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        input_format: str,
        fast: bool = True,
        int8: bool = False,
        window: int | None = None,
    ) -> None:
        """`int8` applies to `logits`, where the fast path runs in float32 on a processor with fast integer products."""
        super().__init__()
        # From a folder without tokenizer files, transformers makes one that reads every word as unknown.
        if len(tokenizer) < len(tokenizer.all_special_ids) + 5:
            raise InputError(f"{model.name_or_path} has no tokenizer: save the model's tokenizer in the same folder.")
        self.model = model
        self.tokenizer = tokenizer
        self.classes = model.config.num_labels or 0
        self.window = window or window_of(model, tokenizer)
        self.fast = FastDeberta(model, self.window) if fast and covers(model) else None
        self.takes_types = "token_type_ids" in tokenizer.model_input_names
        self.probe: Probe | None = None  # where there is one, `logits` asks it
        self._format = InputFormat(input_format, tokenizer, min(self.window, MAX_TOKENS))
        self._int8 = int8
        self._rounded: tuple[object, list[Products]] | None = None  # with the state of the weights that were rounded

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_rounded": None}  # type: ignore[no-untyped-call]

    def require_fits(self, claim: str) -> None:
        self._format.claim_ids(claim)

    def encode(self, claim: str, evidence: Sequence[str]) -> ClassifierInput:
        encoded = self._format.encode(claim, evidence)
        return replace(encoded, words=word_hashes(evidence)) if self.probe and self.probe.weighs_words else encoded

    def forward(self, should_stop: Callable[[], bool] | None = None, **tensors: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor
        if self.fast:
            logits = self.fast(**tensors, should_stop=should_stop, first_tokens=None)
        else:
            logits = self.model(**tensors).logits
        return logits

    def _first_tokens(self, should_stop: Callable[[], bool] | None = None, **tensors: torch.Tensor) -> torch.Tensor:
        states: list[torch.Tensor] = []
        if self.fast:
            self.fast(**tensors, should_stop=should_stop, first_tokens=states)
        else:
            states = [layer[:, 0] for layer in self.model(**tensors, output_hidden_states=True).hidden_states[1:]]
        return torch.stack(states, 1)

    def logits(self, inputs: Sequence[ClassifierInput], should_stop: Callable[[], bool] | None = None) -> torch.Tensor:
        """One float32 row for each input, in their order, on the CPU.

        The fast path asks `should_stop` before each layer, and raises `Stopped` if it says so.
        """
        if not inputs:
            return torch.empty(0, self.classes)
        if self.probe:
            return self.probe.logits(self.first_tokens(inputs, should_stop), [item.words for item in inputs])
        if packed := self._packed(self._int8):
            return self._end_to_end(partial(packed.logits, should_stop=should_stop), inputs)
        return self._in_batches(partial(self, should_stop), inputs)

    def first_tokens(
        self, inputs: Sequence[ClassifierInput], should_stop: Callable[[], bool] | None = None
    ) -> torch.Tensor:
        """What a probe reads, as [input, layer, feature]."""
        if not inputs:
            return torch.empty(0)
        if packed := self._packed(int8=False):
            return self._end_to_end(partial(packed.first_tokens, should_stop=should_stop), inputs)
        with reading_layers(self.model):
            return self._in_batches(partial(self._first_tokens, should_stop), inputs)

    @torch.inference_mode()
    def _packed(self, int8: bool) -> PackedDeberta | None:
        """The fastest way on a CPU, if the model as it now is can take it."""
        if not self.fast or is_wrapped(self):
            return None
        model = cast("DebertaV2ForSequenceClassification", _in_eval_mode(self.model))
        layers = list(model.deberta.encoder.layer)
        if not are_plain(layers, model.config.hidden_act):
            return None
        tables = list(self.fast.tables(self.window, torch.float32))
        exact = PackedDeberta(model, tables, list(map(Products.exact, layers[:-1])), self.takes_types)
        if not int8 or not largest_weight():
            return exact
        state = state_of(model.deberta.encoder.parameters())
        if self._rounded is None or self._rounded[0] != state:
            sample = [self._format.encode(claim, [evidence]) for claim, evidence in SAMPLE]
            self._rounded = state, in_int8(layers[:-1], lambda own: replace(exact, products=own).first_tokens(sample))
        return replace(exact, products=self._rounded[1])

    def _end_to_end(
        self, one_pass: Callable[[list[ClassifierInput]], torch.Tensor], inputs: Sequence[ClassifierInput]
    ) -> torch.Tensor:
        lengths = [len(item.input_ids) for item in inputs]
        return self._finite(packed_across_cores(one_pass, inputs, lengths, _PACKED_TOKEN_BUDGET))

    @torch.inference_mode()
    def _in_batches(self, one_pass: Callable[..., torch.Tensor], inputs: Sequence[ClassifierInput]) -> torch.Tensor:
        model = _in_eval_mode(self.model)
        batches = self.batches(inputs)

        def run(batch: list[int]) -> torch.Tensor:
            with nullcontext() if self.fast else fast_linear_layers(model.device):
                return one_pass(**self.pad([inputs[position] for position in batch]))

        # Threads share the model, which is safe only where we know that its forward pass keeps no state.
        stateless = self.fast or (model.config.model_type == "bert" and not hasattr(model, "_hf_hook"))
        with torch.cuda.device(model.device) if model.device.type == "cuda" else nullcontext():
            outputs = across_cores(run, batches, model.device) if stateless else list(map(run, batches))
        positions = torch.tensor([position for batch in batches for position in batch])
        return self._finite(torch.cat(outputs).float().cpu()[positions.argsort()])

    def _finite(self, rows: torch.Tensor) -> torch.Tensor:
        if not rows.isfinite().all():
            dtype = self.model.dtype
            raise InputError(f"The classifier gave scores that are not numbers in {dtype}: try dtype float32.")
        return rows

    def batches(self, inputs: Sequence[ClassifierInput]) -> list[list[int]]:
        """The positions of the inputs that go through the model together."""
        if self.model.config.is_encoder_decoder:  # BART and T5 refuse a batch whose rows differ in their separators
            budget = 1
        elif self.model.device.type != "cpu":
            budget = _GPU_TOKEN_BUDGET
        else:
            budget = _CPU_TRAINING_TOKEN_BUDGET if torch.is_grad_enabled() else _CPU_TOKEN_BUDGET
        return list(batches_by_length([len(item.input_ids) for item in inputs], budget))

    def pad(self, inputs: Sequence[ClassifierInput], multiple: int = 1) -> dict[str, torch.Tensor]:
        device = self.model.device
        length = max(len(item.input_ids) for item in inputs)
        length = min(length + -length % multiple, self.window)
        if self.fast and device.type == "cuda":
            length = min(aligned(length), self.window)

        def padded(rows: list[list[int]], value: int) -> torch.Tensor:
            tensor = torch.tensor([row + [value] * (length - len(row)) for row in rows])
            # From pinned memory, the copy does not wait for the GPU's earlier work.
            return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)

        tensors = {
            "input_ids": padded([item.input_ids for item in inputs], self.tokenizer.pad_token_id or 0),
            "attention_mask": padded([[1] * len(item.input_ids) for item in inputs], 0),
        }
        if self.takes_types:
            tensors["token_type_ids"] = padded([item.token_type_ids for item in inputs], 0)
        return tensors

    def save(self, folder: Path, **options: Any) -> None:
        """Write the model and the tokenizer in their stock form, and a probe beside them."""
        self.model.save_pretrained(folder, **options)
        self.tokenizer.save_pretrained(folder, **options)
        if self.probe:
            self.probe.save(folder)


def is_mdeberta(config: PreTrainedConfig) -> bool:
    return (config.model_type, getattr(config, "vocab_size", None)) == _MDEBERTA


def cast_weights(model: PreTrainedModel, dtype: str | torch.dtype | None, device: torch.device) -> None:
    # pipeline() says "auto" where nothing was asked, which would leave a CPU with slow float16 weights.
    if dtype == "auto":
        is_unsupported = is_mdeberta(model.config) and model.dtype == torch.float16  # though it is often stored so
        dtype = torch.float32 if device.type == "cpu" or is_unsupported else None
    if dtype is None:
        return
    name = str(dtype).removeprefix("torch.")
    require_known([name], ["float32", "bfloat16", "float16", "float64"], "dtype")
    if model.dtype != getattr(torch, name):
        model.to(getattr(torch, name))


def _in_eval_mode(model: PreTrainedModel) -> PreTrainedModel:
    """The `eval` of a model that the caller loaded may fetch kernels from the Hub."""
    return torch.nn.Module.train(model, False)


def window_of(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, most: int = MAX_TOKENS) -> int:
    """The most tokens that the model reads. A model without a limit states none, or -1 as XLNet does."""
    positions = getattr(model.config, "max_position_embeddings", None) or 0
    return int(min(most, tokenizer.model_max_length, positions if positions > 0 else most))
