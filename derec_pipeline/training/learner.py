"""One optimiser step, and the state that steps change."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Generic, TypeVar, cast

import torch
from accelerate import Accelerator
from torch.nn.functional import cross_entropy

from ..data.records import Row
from ..inference.batching import chunks
from ..inference.classifier import Classifier
from ..inference.interfaces import ClassifierInput
from .settings import TrainingSettings

Example = tuple[ClassifierInput, int]
T = TypeVar("T")


class BaseLearner(ABC, Generic[T]):
    """A step's claims are dealt out to the processes, so their number changes the speed and not the result.

    `module` is what a pass calls, and `model` is the part of it that has the weights.
    """

    def __init__(
        self,
        module: torch.nn.Module,
        model: torch.nn.Module,
        accelerator: Accelerator,
        settings: TrainingSettings,
        class_weights: Sequence[float],
    ) -> None:
        self.model = model
        self._accelerator = accelerator
        self._settings = settings
        self._class_weights = torch.tensor(class_weights, device=accelerator.device)
        self._prepared = accelerator.prepare(module)
        self.weights = {name: p for name, p in model.named_parameters() if p.requires_grad}
        groups = [
            {"params": [p for p in self.weights.values() if p.ndim > 1], "weight_decay": settings.weight_decay},
            {"params": [p for p in self.weights.values() if p.ndim <= 1], "weight_decay": 0.0},
        ]
        fused = accelerator.device.type in ("cpu", "cuda") or None
        self._optimizer = accelerator.prepare(torch.optim.AdamW(groups, fused=fused))

    @abstractmethod
    def _passes(self, examples: Sequence[T]) -> list[list[int]]:
        """The positions of the examples that go through the model together."""

    @abstractmethod
    def _loss(self, examples: Sequence[T]) -> torch.Tensor:
        """Their sum, from one pass."""

    def step(self, examples: Sequence[T], learning_rate: float) -> torch.Tensor:
        """Return this process's part of the mean loss, or NaN if the gradients are not finite.

        The loss stays on the device, so that the host need not wait for a GPU.
        """
        accelerator = self._accelerator
        count = accelerator.num_processes
        dealt = examples[accelerator.process_index :: count]
        share = 1 / len(examples)
        if not dealt:  # this process must still join in the exchange of gradients, so it adds zero
            dealt, share = examples[:1], 0.0
        passes = self._passes(dealt)
        total = torch.zeros((), device=accelerator.device)
        for positions in passes:
            with nullcontext() if positions is passes[-1] else accelerator.no_sync(self._prepared):
                loss = self._loss([dealt[position] for position in positions]) * share
                accelerator.backward(loss * count)  # the processes' gradients are averaged
            total += loss.detach()
        for weight in self.weights.values():
            if weight.grad is not None and weight.grad.is_sparse:
                weight.grad = weight.grad.to_dense()
        norm = accelerator.clip_grad_norm_(self.weights.values(), self._settings.max_grad_norm or torch.inf)
        for group in self._optimizer.param_groups:
            group["lr"] = learning_rate
        self._optimizer.step()
        self._optimizer.zero_grad()
        # `norm * 0` is NaN unless the norm is finite. In fp16 an overflow is routine, and the scaler skips that step.
        return total if accelerator.scaler else total + norm * 0

    def copy_of_weights(self) -> dict[str, torch.Tensor]:
        return {name: p.detach().to("cpu", copy=True) for name, p in self.weights.items()}

    def state(self) -> Row:
        scaler = self._accelerator.scaler
        weights = {name: p.detach() for name, p in self.weights.items()}
        return {"weights": weights, "optimizer": self._optimizer.state_dict(), "scaler": scaler and scaler.state_dict()}

    def restore(self, state: Row) -> None:
        self.model.load_state_dict(state["weights"], strict=False)
        self._optimizer.load_state_dict(state["optimizer"])
        if state["scaler"]:
            self._accelerator.scaler.load_state_dict(state["scaler"])


class Learner(BaseLearner[Example]):
    def __init__(
        self,
        classifier: Classifier,
        accelerator: Accelerator,
        settings: TrainingSettings,
        class_weights: Sequence[float],
    ) -> None:
        super().__init__(classifier, classifier.model, accelerator, settings, class_weights)
        self._classifier = classifier
        # A dense gradient of the embeddings has a row for every word of the vocabulary, and each pass would fill one.
        # A sparse one is much cheaper, but several processes cannot exchange it.
        if classifier.fast and accelerator.device.type == "cpu" and accelerator.num_processes == 1:
            cast(torch.nn.Embedding, classifier.model.get_input_embeddings()).sparse = True

    def _passes(self, examples: Sequence[Example]) -> list[list[int]]:
        batches = self._classifier.batches([item for item, _ in examples])
        return [part for batch in batches for part in chunks(batch, self._settings.batch_size)]

    def _loss(self, examples: Sequence[Example]) -> torch.Tensor:
        inputs, labels = zip(*examples, strict=True)
        logits = self._prepared(**self._classifier.pad(inputs))
        targets = torch.tensor(labels).to(logits.device, non_blocking=True)
        return cross_entropy(logits.float(), targets, self._class_weights, reduction="sum")
