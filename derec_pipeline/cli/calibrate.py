"""`derec calibrate`"""

import argparse
import json
from pathlib import Path

from ..checkpoints.writing import save_calibrated
from ..data.records import SPLIT_NAMES, VALIDATION
from ..evaluation.calibrate import calibrate, require_calibration_place
from ..evaluation.report import render_reliability
from ..inference.errors import InputError
from .evaluate import add_labelled_data, labelled_data, open_verifier_for
from .options import prepare_models, share
from .terminal import note, say_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Fit a model's probabilities to labelled claims, and choose the threshold above which its verdicts "
        "reach an accuracy. The result is a checkpoint for --model."
    )
    add_labelled_data(parser)
    add = parser.add_argument
    add("--output", "-o", required=True, type=Path, metavar="DIR", help="a new folder, or the model's own")
    add("--accuracy", type=share, default=0.9, help="of the verdicts above the threshold (default: 0.9)")
    add("--split", help="default: validation, or all of a file that has no split column")
    add("--json", action="store_true", help="print the figures as JSON")


def run(arguments: argparse.Namespace) -> int:
    """Exit with 1 if no threshold reaches the accuracy."""
    require_calibration_place(arguments.output, arguments.model)
    dataset, corpus = labelled_data(arguments)
    split = arguments.split or (next(iter(dataset.splits)) if len(dataset.splits) == 1 else VALIDATION)
    split = SPLIT_NAMES.get(split, split)
    dataset.require_split(split)
    if arguments.threshold is not None:
        raise InputError("Calibration chooses the threshold: give --accuracy instead of --threshold.")
    prepare_models(arguments.device)
    from ..evaluation.evaluate import usable_claims

    verifier = open_verifier_for(dataset, arguments, corpus)
    dataset = usable_claims(verifier, dataset, split, arguments.skip_malformed)
    calibrated, found = calibrate(verifier, dataset, split, arguments.accuracy, arguments.label_map or {})
    save_calibrated(calibrated, arguments.output, found, dataset.embedder_for(verifier.settings.language))

    del found["claim_hashes"]
    lines = [
        "Temperature {temperature:.2f}, threshold {threshold:.3f}, from {claims:,} claims.".format(**found),
        f"Calibration error before: {found['error_before']:.3f}. After, by five-fold cross-validation:",
        render_reliability(found["cross_validated"]),
    ]
    say_lines([json.dumps(found)] if arguments.json else lines)
    if found["two_sided"]:
        note("No claim is labelled not-enough-evidence, so this model always takes a side: read its doubts")
    if found["threshold"] == 1:
        note(f"No threshold reaches {arguments.accuracy:.1%}, so every verdict will be marked as below it")
    note(f"Saved the checkpoint. Use it with --model {arguments.output}")
    return int(found["threshold"] == 1)
