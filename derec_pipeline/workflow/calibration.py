"""`derec_pipeline.calibrate`"""

import warnings
from functools import partial
from pathlib import Path
from typing import Unpack

from ..checkpoints.writing import save_calibrated
from ..data.loading import EvidenceDataset
from ..data.records import SPLIT_NAMES, VALIDATION, Row
from ..evaluation.calibrate import calibrate as run_calibration
from ..evaluation.calibrate import require_calibration_place
from ..files.corpora import Corpora
from ..inference.errors import InputError
from ..processes import in_main_process, start_accelerator
from .arguments import (
    Data,
    Flag,
    Location,
    ModelOptions,
    Share,
    Text,
    checked,
)
from .environment import ready_for_models
from .labelled import Given, labelled_data, open_verifier_for
from .results import CalibratedModel


@checked
def calibrate(
    data: Data,
    output: Location,
    *,
    accuracy: Share = 0.9,
    split: Text | None = None,
    skip_malformed: Flag = False,
    **options: Unpack[ModelOptions],
) -> CalibratedModel:
    """Fit a model's probabilities to labelled claims, and choose the threshold above which it reaches `accuracy`.

    >>> calibrated = calibrate(dataset, "calibrated", model="model", accuracy=0.95)
    >>> calibrated.path.name, calibrated.metrics["accuracy"]
    ('calibrated', 0.95)

    `data` is as for `evaluate`, and its validation split is used. `output` is a new folder, or the model's own. The
    keywords are the flags of `derec calibrate`.
    """
    given: Given = dict.fromkeys(ModelOptions.__annotations__) | locals() | options
    require_calibration_place(Path(output), given["model"])
    if given["threshold"] is not None:
        raise InputError("Calibration chooses the threshold: give --accuracy instead of --threshold.")
    dataset, corpora = labelled_data(given)
    split = split or (next(iter(dataset.splits)) if len(dataset.splits) == 1 else VALIDATION)
    split = SPLIT_NAMES.get(split, split)
    dataset.require_split(split)
    with ready_for_models(given["device"]):
        accelerator = start_accelerator(given["device"], "no")
        fit = partial(_fit_and_save, dataset, split, corpora, given, str(accelerator.device))
        found = in_main_process(fit, accelerator)
    if found["two_sided"]:
        message = "No claim is labelled not-enough-evidence, so this model always takes a side: read its doubts"
        warnings.warn(message, stacklevel=3)
    if found["threshold"] == 1:
        warnings.warn(f"No threshold reaches {accuracy:.1%}, so every verdict will be marked as below it", stacklevel=3)
    return CalibratedModel(Path(output).absolute(), found["temperature"], found["threshold"], found)


def _fit_and_save(dataset: EvidenceDataset, split: str, corpora: Corpora | None, given: Given, device: str) -> Row:
    from ..evaluation.caveats import reading_caveats, sampled_evidence
    from ..evaluation.evaluate import usable_claims

    verifier = open_verifier_for(dataset, corpora, given, device, split)
    dataset = usable_claims(verifier, dataset, split, given["skip_malformed"])
    for caveat in reading_caveats(verifier, dataset, split, sampled_evidence(verifier, dataset.splits[split])):
        warnings.warn(caveat, stacklevel=2)
    calibrated, found = run_calibration(verifier, dataset, split, given["accuracy"], given["label_map"] or {})
    save_calibrated(calibrated, Path(given["output"]), found, dataset.embedder_for(verifier.settings.language))
    return {key: value for key, value in found.items() if key != "claim_hashes"}
