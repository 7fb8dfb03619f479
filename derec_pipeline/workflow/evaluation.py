"""`derec_pipeline.evaluate`"""

import os
import re
from functools import partial
from pathlib import Path
from typing import Unpack

from ..checkpoints.folder import EVALUATIONS, is_finished
from ..data.loading import EvidenceDataset
from ..data.records import SPLIT_NAMES, TEST
from ..evaluation.report import require_report_place, write_report
from ..inference.errors import StorageError, first_line
from ..processes import in_main_process, start_accelerator
from .arguments import (
    Data,
    Flag,
    Location,
    ModelOptions,
    Text,
    checked,
)
from .environment import ready_for_models
from .labelled import Given, labelled_data, open_verifier_for
from .results import EvaluationResult


class UnsavedEvaluation(StorageError):
    """The files could not be written. `result` holds the scores, which may have taken hours."""

    def __init__(self, message: str, result: EvaluationResult) -> None:
        super().__init__(message)
        self.result = result


@checked
def evaluate(
    data: Data,
    *,
    split: Text = TEST,
    output: Location | None = None,
    skip_malformed: Flag = False,
    quick: Flag | None = None,
    **options: Unpack[ModelOptions],
) -> EvaluationResult:
    """Score a model on labelled claims, with intervals, and beside the majority and claim-only baselines.

    >>> result = evaluate(dataset, model="model")
    >>> list(result.metrics["scores"])
    ['model', 'majority', 'claim-only']

    `data` is what `build_dataset` returned, a dataset's folder or repository, or a file of claims. The files go to
    `output`, or else, unless it is `quick`, into a checkpoint that was trained here. The keywords are the flags of
    `derec evaluate`.
    """
    given: Given = dict.fromkeys(ModelOptions.__annotations__) | locals() | options
    dataset, corpora = labelled_data(given)
    split = SPLIT_NAMES.get(split, split)
    dataset.require_split(split)
    own_folder = None if quick else _folder_in_checkpoint(given["model"], dataset, split)
    folder = Path(output) if output else own_folder
    if folder:
        require_report_place(folder)
    with ready_for_models(given["device"]):
        from ..evaluation.evaluate import MODEL
        from ..evaluation.evaluate import evaluate as run_evaluation

        accelerator = start_accelerator(given["device"], "no")
        verifier = open_verifier_for(dataset, corpora, given, str(accelerator.device), split)
        found = run_evaluation(verifier, dataset, split, accelerator, given["label_map"], skip_malformed)
        scores = found.metrics["scores"][MODEL]
        written = folder and folder.absolute()
        result = EvaluationResult(scores["accuracy"], scores["f1"], written, found.metrics, found.predictions)
        if folder:
            try:
                in_main_process(partial(write_report, folder, found.metrics, found.predictions), accelerator)
            except OSError as error:
                raise UnsavedEvaluation(first_line(error), result) from error
    return result


def _folder_in_checkpoint(model: str | None, dataset: EvidenceDataset, split: str) -> Path | None:
    """A checkpoint that was trained here keeps its evaluations, for its card."""
    if not model or not is_finished(Path(model)) or not os.access(model, os.W_OK):
        return None
    name = "-".join(filter(None, [dataset.about["name"], dataset.about.get("config"), split]))
    return Path(model, EVALUATIONS, re.sub(r"[^\w-]", "-", name)[:200])
