"""`derec_pipeline.train`"""

import os
import sys
import warnings
from pathlib import Path
from typing import cast

from tqdm import tqdm

from ..checkpoints.folder import validation_scores
from ..data.loading import load_evidence_dataset
from ..inference.errors import InputError
from ..inference.languages import ENGLISH
from ..inference.presets import default_model
from ..processes import is_main_process
from ..training.settings import RunOptions, TrainingSettings
from .arguments import (
    Amount,
    Callback,
    Count,
    Data,
    Device,
    Flag,
    InputFormat,
    LabelMap,
    Language,
    Location,
    Locations,
    Precision,
    ShareBelowOne,
    Text,
    Trackers,
    Whole,
    checked,
    with_values,
)
from .environment import ready_for_models
from .results import BuiltDataset, TrainedModel


@checked
def train(
    dataset: Data,
    output: Location,
    *,
    config: Text | None = None,
    language: Language | None = None,
    model: Location | None = None,
    input_format: InputFormat | None = None,
    label_map: LabelMap | None = None,
    epochs: Whole = TrainingSettings.epochs,
    batch_size: Count = TrainingSettings.batch_size,
    gradient_accumulation: Count = TrainingSettings.gradient_accumulation,
    learning_rate: Amount = TrainingSettings.learning_rate,
    warmup: ShareBelowOne = TrainingSettings.warmup,
    weight_decay: Amount = TrainingSettings.weight_decay,
    max_grad_norm: Amount = TrainingSettings.max_grad_norm,
    freeze: Whole | None = TrainingSettings.freeze,
    balance_classes: Flag = TrainingSettings.balance_classes,
    refit_head: Flag = TrainingSettings.refit_head,
    probe: Flag = TrainingSettings.probe,
    probe_words: Flag = TrainingSettings.probe_words,
    joint: Flag = TrainingSettings.joint,
    retriever_learning_rate: Amount = TrainingSettings.retriever_learning_rate,
    refresh_every: Count | None = TrainingSettings.refresh_every,
    patience: Count | None = TrainingSettings.patience,
    seed: Whole = TrainingSettings.seed,
    mixed_precision: Precision | None = None,
    device: Device | None = None,
    gradient_checkpointing: Flag = False,
    report_to: Trackers | None = None,
    save_every: Amount | None = None,
    corpus: Locations | None = None,
    overwrite: Flag = False,
    progress: Callback | None = None,
) -> TrainedModel:
    """Fine-tune a classifier, and keep its best epoch in the folder `output`. The same call resumes a stopped run.

    >>> model = train(dataset, "model", epochs=2, freeze=10)
    >>> load(model, corpus="articles").labels
    ['not-enough-evidence', 'refuted', 'supported']

    `dataset` is what `build_dataset` returned, its folder, or its Hub repository. `progress` gets each line that
    would go to standard error. The other keywords are the flags of `derec train`.
    """
    given = dict(locals())  # a keyword sets the field of its name in TrainingSettings or RunOptions
    if probe_words and not probe:
        raise InputError("--probe-words adds to a probe: give --probe too.")
    indexes = set(cast(list[str], corpus or []))
    if len(indexes) > 1:
        raise InputError("A checkpoint names one index: index the documents together, and give one --corpus.")
    options = with_values(RunOptions(), given | {"corpus": next(iter(indexes), None)})
    built = dataset.config if isinstance(dataset, BuiltDataset) else None
    claims = load_evidence_dataset(os.fspath(dataset), config, lambda: built, language)
    language = language or claims.about.get("language", ENGLISH)
    settings = with_values(TrainingSettings(default_model(language)), given)
    with ready_for_models(device):
        from ..training.train import train as run_training

        history = run_training(claims, Path(output), settings, options, progress or to_stderr, language)
    if claims.about.get("warning"):
        warnings.warn(claims.about["warning"], stacklevel=3)
    kept = validation_scores(history)
    return TrainedModel(Path(output).absolute(), history["best_epoch"], kept["validation_f1"], history)


def to_stderr(line: str) -> None:
    if is_main_process():
        tqdm.write(line, file=sys.stderr)
