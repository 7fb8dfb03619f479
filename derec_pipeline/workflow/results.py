"""What the functions return. One that is a folder can be given wherever a path can."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from ..data.records import Row
from ..evaluation.report import render_metrics


@dataclass(frozen=True)
class _Folder(os.PathLike[str]):
    path: Path  # absolute

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class BuiltDataset(_Folder):
    """One config of a dataset. `train`, `evaluate` and `calibrate` use that config, and not the folder's first.

    For a model that was tuned jointly on it, the last two use the config that its run added.
    """

    config: str
    labels: dict[str, int]  # in id order, each with its number of claims
    counts: dict[str, dict[str, int]]  # of each split's claims, reports and sentences
    indexes: dict[str, Path]  # those that were saved, by split, or as "corpus" where the splits share one
    scope: str


@dataclass(frozen=True)
class TrainedModel(_Folder):
    best_epoch: int
    validation_f1: float  # macro-F1 of the weights that were kept
    history: Row = field(repr=False)  # as in its training.json


@dataclass(frozen=True)
class TrainedChecker(_Folder):
    history: Row = field(repr=False)  # as in its training.json


@dataclass(frozen=True)
class CalibratedModel(_Folder):
    temperature: float
    threshold: float  # 1 if none reaches the accuracy
    metrics: Row = field(repr=False)  # as `derec calibrate --json` prints them


@dataclass(frozen=True)
class EvaluationResult:
    """Printed, it gives the tables of `derec evaluate`."""

    accuracy: float
    f1: float  # macro-F1
    output: Path | None  # the folder of its files, if they were written
    metrics: Row = field(repr=False)  # as `derec evaluate --json` prints them
    predictions: list[Row] = field(repr=False)  # each claim's result, with its id, reference and prediction

    def __str__(self) -> str:
        return "\n".join(render_metrics(self.metrics))
