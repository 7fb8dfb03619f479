"""What decides the weights that a run ends with, and what only decides how it gets there."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..inference.errors import InputError
from ..inference.presets import DEFAULT_MODEL


@dataclass(frozen=True)
class TrainingSettings:
    """Checkpoints store these fields, so their names and order are fixed. A run resumes only under the same ones."""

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
    probe: bool = False
    probe_words: bool = False  # it counts only with `probe`
    joint: bool = False
    retriever_learning_rate: float = 2e-5
    refresh_every: int | None = None  # steps. The index is always refreshed after an epoch

    def __post_init__(self) -> None:
        if not self.epochs and (self.joint or not (self.probe or self.refit_head)):
            raise InputError("With epochs 0 only a head can be fitted: give --probe or --refit-head, and no --joint.")
        tunes_embedder = self.refresh_every or self.retriever_learning_rate != TrainingSettings.retriever_learning_rate
        if tunes_embedder and not self.joint:
            raise InputError("--retriever-learning-rate and --refresh-every are for joint tuning: give --joint too.")


@dataclass(frozen=True)
class RunOptions:
    device: str | None = None
    gradient_checkpointing: bool = False
    report_to: Sequence[object] | None = None  # Accelerate's trackers, by name or as objects
    save_every: float | None = None  # seconds
    corpus: str | None = None
    overwrite: bool = False
