"""`derec calibrate`"""

import argparse
import json
from pathlib import Path

from ..evaluation.report import render_reliability
from ..processes import is_main_process
from ..workflow.calibration import calibrate
from .calling import keywords
from .evaluate import add_labelled_data
from .options import share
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
    found = calibrate(**keywords(arguments)).metrics
    lines = [
        "Temperature {temperature:.2f}, threshold {threshold:.3f}, from {claims:,} claims.".format(**found),
        f"Calibration error before: {found['error_before']:.3f}. After, by five-fold cross-validation:",
        render_reliability(found["cross_validated"]),
    ]
    if is_main_process():
        say_lines([json.dumps(found)] if arguments.json else lines)
    note(f"Saved the checkpoint. Use it with --model {arguments.output}")
    return int(found["threshold"] == 1)
