"""`derec train-checker`"""

import argparse
from pathlib import Path

from ..training.checker.settings import CheckerSettings
from ..workflow.checker_training import train_checker
from .calling import keywords
from .options import add_device_option, add_language_option, amount, positive, whole
from .terminal import note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Train a checker on texts with marked spans, with only a label, or with an editor's corrections. Run again, "
        "the same command resumes a run that was stopped. For several GPUs, start it with `accelerate launch`."
    )
    add, usual = parser.add_argument, CheckerSettings()
    add("data", metavar="DATA", help="a JSONL, JSON, CSV, xlsx or Parquet file, or a dataset's folder or repository")
    add("--output", "-o", required=True, type=Path, metavar="DIR", help="the checkpoint's folder")
    add("--model", help="a checker to go on from, or an encoder to make one of (default: the default checker)")
    add("--accurate", action="store_true", help="go on from the large checker")
    add("--from-scratch", action="store_true", help="start from the default classifier, without its checker")
    add("--validation", metavar="DATA", help="texts to calibrate on (default: a tenth of DATA, if that is enough)")
    add("--corpus", help="documents or an index, for the rows that bring none")
    add("--epochs", type=positive, metavar="N", help="default: 1, or up to 5 for fewer than 400 texts")
    add("--batch-size", type=positive, metavar="N", help=f"texts in a step (default: {usual.batch_size})")
    add("--learning-rate", type=amount, metavar="RATE", help=f"AdamW's, at its peak (default: {usual.learning_rate})")
    add("--rank", type=positive, metavar="N", help=f"of the change to each layer (default: {usual.rank})")
    add("--freeze", type=whole, metavar="LAYERS", help="freeze the embeddings and this many lower layers")
    add("--seed", type=whole, help="default: 0")
    add("--mixed-precision", choices=["no", "bf16", "fp16"], help="default: Accelerate's, else bf16 on a GPU")
    add("--save-every", type=amount, metavar="SECONDS", help="to resume from (default: as often as is cheap)")
    add("--overwrite", action="store_true", help="replace a finished run, or an unfinished one with other settings")
    add_language_option(parser)
    add_device_option(parser)


def run(arguments: argparse.Namespace) -> int:
    train_checker(**keywords(arguments), progress=note)
    note(f"Saved the checker in {arguments.output}. Use it with `derec verify --model {arguments.output}`.")
    return 0
