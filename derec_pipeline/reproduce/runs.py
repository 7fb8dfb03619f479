"""What names a training run's folder, so that a finished run is found again."""

from dataclasses import asdict
from itertools import takewhile

from ..data.loading import EvidenceDataset
from ..data.records import SPLITS
from ..storage import digest
from ..training.settings import TrainingSettings


def run_digest(settings: TrainingSettings, dataset: EvidenceDataset) -> str:
    """Settings from `probe` on count only where they are not at their default, so older runs keep their names."""
    given, defaults = asdict(settings), asdict(type(settings)())
    counted = {name: given[name] for name in takewhile(lambda name: name != "probe", given)}
    counted |= {name: value for name, value in given.items() if value != defaults[name]}
    return digest([counted, dataset.digest(*SPLITS)])
