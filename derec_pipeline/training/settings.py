"""What decides the weights that a run ends with, and what only decides how it gets there."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..inference.presets import DEFAULT_MODEL


@dataclass(frozen=True)
class TrainingSettings:
    """Checkpoints store these fields, so their names are fixed. A run resumes only under the same ones."""

    model: str = DEFAULT_MODEL
    revision: str | None = None  # filled in when training starts
    input_format: str | None = None  # the model's own if its head is kept, else "paper"
    label_map: dict[str, str] = field(default_factory=dict)
    epochs: int = 3
    batch_size: int = 8
    gradient_accumulation: int = 1
    learning_rate: float = 2e-5
    warmup: float = 0.1  # a share of the steps
    weight_decay: float = 0.01
    max_grad_norm: float = 1.0
    freeze: int | None = None
    balance_classes: bool = False
    refit_head: bool = False
    patience: int | None = None
    seed: int = 0
    mixed_precision: str | None = None


@dataclass(frozen=True)
class RunOptions:
    device: str | None = None
    gradient_checkpointing: bool = False
    report_to: Sequence[object] | None = None  # Accelerate's trackers, by name or as objects
    save_every: float | None = None  # seconds
    corpus: str | None = None
    overwrite: bool = False
