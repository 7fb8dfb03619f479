"""Epochs of steps, each followed by validation, until they run out or stop helping."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Never

import torch
from accelerate import Accelerator
from tqdm.auto import tqdm

from ..data.records import TRAIN, Row
from ..evaluation.metric import scores
from ..inference.classifier import Classifier
from ..inference.errors import InputError
from ..processes import shared_map
from .backbone import start_training
from .examples import Examples
from .joint_loss import RetrieverLearner
from .joint_search import JointSearch
from .learner import Example, Learner
from .run_folder import RunFolder, require_same_run
from .schedule import epoch_steps, learning_rate
from .settings import TrainingSettings

_GPU_STEPS_PER_REPORT = 20  # reading the loss makes the host wait for the GPU


@dataclass
class Progress:
    step: int = 0
    loss_sum: float = 0.0  # over this epoch's steps
    seconds: float = 0.0
    epochs: list[Row] = field(default_factory=list)
    best_epoch: int = 0
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)
    best_embedder: dict[str, torch.Tensor] = field(default_factory=dict)  # in a joint run


def _balancing_weights(train: Sequence[Example], classes: int) -> list[float]:
    """Weights with which each label that occurs has the same part in the loss."""
    counts = Counter(label for _, label in train)
    return [len(train) / len(counts) / max(counts[label], 1) for label in range(classes)]


class Loop:
    """With a `search`, its embedder learns too, and the evidence changes as it does."""

    def __init__(
        self,
        classifier: Classifier,
        examples: Examples,
        search: JointSearch | None,
        settings: TrainingSettings,
        accelerator: Accelerator,
        report: Callable[[str], None],
    ) -> None:
        self._classifier = classifier
        self._examples = examples
        self._search = search
        train = examples.train
        self._lengths = [len(item.input_ids) for item, _ in train]  # they order the steps, so they stay as they begin
        self._settings = settings
        self._accelerator = accelerator
        self._report = report
        self._classes = classifier.classes
        weights = _balancing_weights(train, self._classes) if settings.balance_classes else [1.0] * self._classes
        self._learner = Learner(classifier, accelerator, settings, weights)
        self._retriever = (
            RetrieverLearner(search.embedder, classifier, accelerator, settings, weights) if search else None
        )
        self._per_epoch = math.ceil(len(train) / (settings.batch_size * settings.gradient_accumulation))
        self._total = self._per_epoch * settings.epochs
        self._progress = Progress()

    @property
    def trained_bytes(self) -> int:
        weights = [*self._learner.weights.values(), *(self._retriever.weights.values() if self._retriever else [])]
        return sum(weight.nbytes for weight in weights)

    def state(self) -> Row:
        state = self._learner.state() | {"progress": vars(self._progress)}
        if self._search and self._retriever:
            state |= {"retriever": self._retriever.state(), "evidence": self._search.found}
        return state

    def resume(self, state: Row | None) -> None:
        if state:
            self._learner.restore(state)
            if self._search and self._retriever:
                self._retriever.restore(state["retriever"])
                self._search.found = state["evidence"]
                self._examples = Examples.of(self._search.dataset, self._classifier)
            self._progress = Progress(**state["progress"])
            self._report(f"Resuming after step {self._progress.step:,} of {self._total:,}")
        require_same_run(self._progress.step)

    def run(self, folder: RunFolder) -> Progress:
        """Leave the model with the weights of its best epoch."""
        progress, settings = self._progress, self._settings
        self._started = time.perf_counter() - progress.seconds
        hidden = None if self._accelerator.is_main_process else True
        with tqdm(desc="Training", total=self._total, initial=progress.step, unit="step", disable=hidden) as bar:
            while len(progress.epochs) < settings.epochs:
                if settings.patience and len(progress.epochs) - progress.best_epoch >= settings.patience:
                    self._report(f"Stopping early: no epoch since number {progress.best_epoch} has done better")
                    break
                self._train_epoch(folder, bar)
                self._refresh()
                self._validate()
                self._save_if_due(folder)
        self._classifier.model.load_state_dict(progress.best_weights, strict=False)
        if self._retriever:
            self._retriever.model.load_state_dict(progress.best_embedder, strict=False)
        return progress

    def _train_epoch(self, folder: RunFolder, bar: "tqdm[Never]") -> None:
        progress, accelerator = self._progress, self._accelerator
        epoch = len(progress.epochs)
        steps = epoch_steps(self._lengths, self._settings, epoch)
        steps_per_report = 1 if accelerator.device.type == "cpu" else _GPU_STEPS_PER_REPORT
        losses = []
        for positions in steps[progress.step - epoch * self._per_epoch :]:
            # Seeded anew, so that dropout needs no saved state.
            torch.manual_seed(hash((self._settings.seed, progress.step, accelerator.process_index)))
            rate = learning_rate(self._settings, progress.step, self._total)
            losses.append(self._step(positions, rate))
            progress.step += 1
            bar.update()
            every = self._settings.refresh_every
            refreshes = every is not None and progress.step % every == 0 and positions is not steps[-1]
            if len(losses) == steps_per_report or positions is steps[-1] or refreshes:
                loss = accelerator.reduce(torch.stack(losses).sum(), "sum").item()
                if not math.isfinite(loss):
                    raise InputError(
                        f"The loss or its gradient is not a number by step {progress.step:,}, so training stopped "
                        "without a checkpoint: start again with --overwrite and a lower --learning-rate, or "
                        "--mixed-precision no."
                    )
                progress.loss_sum += loss
                bar.set_postfix(loss=f"{loss / len(losses):.3f}")
                accelerator.log({"loss": loss / len(losses), "learning_rate": rate}, step=progress.step)
                losses = []
                if refreshes:
                    self._refresh()
                self._save_if_due(folder)

    def _step(self, positions: Sequence[int], rate: float) -> torch.Tensor:
        """Return the classifier's loss, or NaN if the embedder's is not finite."""
        check: torch.Tensor | int = 0
        if self._retriever:
            rows = [self._examples.rows[TRAIN][position] for position in positions]
            peak = replace(self._settings, learning_rate=self._settings.retriever_learning_rate)
            check = 0 * self._retriever.step(rows, learning_rate(peak, self._progress.step, self._total))
        start_training(self._classifier.model)
        return self._learner.step([self._examples.train[position] for position in positions], rate) + check

    def _refresh(self) -> None:
        if self._search:
            self._search.refresh()
            self._examples = Examples.of(self._search.dataset, self._classifier)

    def _validate(self) -> None:
        progress = self._progress
        inputs, labels = zip(*self._examples.validation, strict=True)
        logits = self._classifier.logits
        predicted = shared_map(lambda share: logits(share).argmax(-1).tolist(), inputs, self._accelerator)
        found = scores(labels, predicted, self._classes)
        epoch = {
            "epoch": len(progress.epochs) + 1,
            "train_loss": progress.loss_sum / self._per_epoch,
            "validation_accuracy": float(found["accuracy"]),
            "validation_f1": float(found["f1"]),
        }
        if all(epoch["validation_f1"] > earlier["validation_f1"] for earlier in progress.epochs):
            progress.best_epoch = len(progress.epochs) + 1
            progress.best_weights = self._learner.copy_of_weights()
            progress.best_embedder = self._retriever.copy_of_weights() if self._retriever else {}
        progress.epochs.append(epoch)
        progress.loss_sum = 0.0
        self._accelerator.log(epoch, step=progress.step)
        self._report("Epoch {epoch}: loss {train_loss:.3f}, validation macro-F1 {validation_f1:.1%}".format(**epoch))

    def _save_if_due(self, folder: RunFolder) -> None:
        self._progress.seconds = time.perf_counter() - self._started
        if self._accelerator.is_main_process and folder.save_is_due():
            folder.save_state(self.state())
