"""`derec evaluate`"""

import argparse
import json
from pathlib import Path

from ..data.records import TEST
from ..evaluation.report import render_metrics
from ..processes import is_main_process
from ..workflow.evaluation import UnsavedEvaluation, evaluate
from ..workflow.results import EvaluationResult
from .calling import keywords
from .options import add_claims_options, add_label_map_option, add_pipeline_options, add_quick_option, add_skip_option
from .terminal import note, say_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Score a trained or an untuned NLI model on a dataset or on a file of labelled claims, with "
        "intervals, and beside the majority and claim-only baselines."
    )
    add_labelled_data(parser)
    add_quick_option(parser)
    add = parser.add_argument
    add("--split", default=TEST, help="default: test, which is all of a file that has no split column")
    add("--output", "-o", type=Path, metavar="DIR", help="write the metrics, predictions and confusion matrix here")
    add("--json", action="store_true", help="print the metrics as JSON")


def add_labelled_data(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="a dataset that `derec dataset` built, or a file of labelled claims")
    add(
        "--config",
        help="the dataset's config (default: the one that the model was trained on, else the first for --language)",
    )
    add_label_map_option(parser)
    add_skip_option(parser)
    add_pipeline_options(parser)
    add_claims_options(parser.add_argument_group("a file of claims"))


def run(arguments: argparse.Namespace) -> int:
    try:
        result = evaluate(**keywords(arguments))
    except UnsavedEvaluation as error:
        _show(error.result, arguments.json)
        raise
    _show(result, arguments.json)
    if result.output:
        note(f"The metrics, predictions and confusion matrix are in {arguments.output or result.output}")
    return 0


def _show(result: EvaluationResult, as_json: bool) -> None:
    if is_main_process():
        say_lines([json.dumps(result.metrics)] if as_json else render_metrics(result.metrics))
