"""Train a model for each row, as a given checkpoint was trained."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path

from ...checkpoints.folder import is_finished
from ...data.loading import EvidenceDataset
from ...data.records import TRAIN, VALIDATION, Row
from ...inference.errors import InputError
from ...storage import digest
from ...training.backbone import pinned
from ...training.settings import RunOptions, TrainingSettings
from ...training.train import train
from ..runs import run_digest
from .variants import Variant


def recorded_settings(training: Row, checkpoint: str) -> TrainingSettings:
    """`training` is that part of the checkpoint's record. A setting that is newer than it has its default."""
    if "model" not in training:
        raise InputError(f"{checkpoint} does not say how it was trained: give --train a --model from `derec train`.")
    if training.get("joint"):
        raise InputError(f"{checkpoint} was tuned jointly, which finds its own evidence: leave out --train.")
    known = (field.name for field in fields(TrainingSettings))
    recorded = TrainingSettings(**{name: training[name] for name in known if name in training})
    settings = pinned(recorded)
    if settings.revision != recorded.revision:
        warnings.warn(f"{settings.model} has changed since {checkpoint} was trained from it", stacklevel=2)
    return settings


@dataclass(frozen=True)
class Retraining:
    settings: TrainingSettings
    options: RunOptions
    language: str
    folder: Path
    report: Callable[[str], None]

    def checkpoint(self, variant: Variant, dataset: EvidenceDataset) -> Path:
        """Its folder is named after all that decides it, so a finished run is reused and a stopped one resumes."""
        learnt_from = replace(
            dataset, splits={s: rows for s, rows in dataset.splits.items() if s in (TRAIN, VALIDATION)}
        )
        key = digest([run_digest(self.settings, learnt_from), dataset.about.get("embedder"), self.language])
        run = self.folder / f"{variant.name.replace('=', '')}-{key}"
        if is_finished(run):
            self.report(f"Reusing the checkpoint {run}")
        else:
            train(learnt_from, run, self.settings, self.options, self.report, self.language)
        return run
