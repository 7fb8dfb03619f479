"""What names a training run's folder, so that a finished run is found again."""

from dataclasses import asdict

from ..data.loading import EvidenceDataset
from ..data.records import SPLITS
from ..storage import digest
from ..training.settings import TrainingSettings

# Those of the first release, in its order. Folders that it named are on users' disks.
_ALWAYS_COUNTED = (
    "model",
    "revision",
    "input_format",
    "label_map",
    "epochs",
    "batch_size",
    "gradient_accumulation",
    "learning_rate",
    "warmup",
    "weight_decay",
    "max_grad_norm",
    "freeze",
    "balance_classes",
    "refit_head",
    "patience",
    "seed",
    "mixed_precision",
)


def run_digest(settings: TrainingSettings, dataset: EvidenceDataset) -> str:
    """A later setting counts only where it is not at its default."""
    given, defaults = asdict(settings), asdict(type(settings)())
    counted = {name: given[name] for name in _ALWAYS_COUNTED}
    counted |= {name: value for name, value in given.items() if value != defaults[name]}
    return digest([counted, dataset.digest(*SPLITS)])
