"""`derec train`"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ..inference.classifier_input import INPUT_FORMATS
from ..training.settings import TrainingSettings
from ..workflow.training import train
from .calling import keywords
from .options import add_device_option, add_label_map_option, add_language_option, amount, names, positive, whole
from .terminal import note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Fine-tune a classifier and keep its best epoch by validation macro-F1. Run again, the same "
        "command resumes a run that was stopped. For several GPUs or machines, start it with `accelerate launch`."
    )
    add = parser.add_argument
    add("dataset", metavar="DATASET", help="a folder that `derec dataset` built, or its Hub repository")
    add("--output", "-o", required=True, type=Path, metavar="DIR", help="the checkpoint's folder")
    add("--config", help="the dataset's config (default: its first for --language, else its first)")
    add("--input-format", choices=INPUT_FORMATS, help="default: the model's own if its head is kept, else paper")
    add_label_map_option(parser)
    add_language_option(parser)
    add("--seed", type=whole, help="default: 0")
    add("--corpus", action="append", metavar="INDEX", help="an index for the checkpoint to name as its corpus")
    add("--overwrite", action="store_true", help="replace a finished run, or an unfinished one with other settings")
    add_training_options(parser, TrainingSettings())


def add_training_options(parser: argparse.ArgumentParser, defaults: TrainingSettings | None) -> None:
    def add(flag: str, about: str, **options: Any) -> None:
        default = "the recipe's" if defaults is None else getattr(defaults, flag[2:].replace("-", "_"))
        if defaults and flag == "--model":
            default = f"{default}, or a multilingual one for another language"
        parser.add_argument(flag, help=f"{about} (default: {default or 'none'})", **options)

    add("--model", "any model with a sequence-classification form")
    add("--epochs", "passes over the train split, or 0 to fit only a head", type=whole, metavar="N")
    add("--batch-size", "claims in a step, over all processes", type=positive, metavar="N")
    add("--gradient-accumulation", "batches that make up one step", type=positive, metavar="N")
    add("--learning-rate", "AdamW's, at its peak", type=amount, metavar="RATE")
    add("--warmup", "the share of steps before that peak", type=_share, metavar="SHARE")
    add("--weight-decay", "for weight matrices", type=amount, metavar="RATE")
    add("--max-grad-norm", "clip gradients to this, or 0 not to", type=amount, metavar="NORM")
    add("--freeze", "freeze the embeddings and this many lower layers", type=whole, metavar="LAYERS")
    add("--balance-classes", "give rare labels more weight in the loss", action=argparse.BooleanOptionalAction)
    add("--refit-head", "at the end, fit the last layer exactly", action=argparse.BooleanOptionalAction)
    add("--probe", "at the end, fit a head on the states of all the layers", action=argparse.BooleanOptionalAction)
    add("--probe-words", "let it weigh the words of all the evidence too", action=argparse.BooleanOptionalAction)
    add("--joint", "tune the embedder too, by the verdict's loss", action=argparse.BooleanOptionalAction)
    add("--retriever-learning-rate", "the embedder's, with --joint", type=amount, metavar="RATE")
    add("--refresh-every", "with --joint, also retrieve again within an epoch", type=positive, metavar="STEPS")
    add("--patience", "stop after this many epochs without a better one", type=positive, metavar="N")
    other = parser.add_argument
    other("--mixed-precision", choices=["no", "bf16", "fp16"], help="default: Accelerate's, else bf16 on a GPU")
    other("--gradient-checkpointing", action="store_true", help="take less memory and more time")
    other("--report-to", type=names, metavar="TRACKERS", help="Accelerate's trackers, such as tensorboard,wandb")
    other("--save-every", type=amount, metavar="SECONDS", help="to resume from (default: as often as is cheap)")
    add_device_option(parser)


def run(arguments: argparse.Namespace) -> int:
    trained = train(**keywords(arguments), progress=note)
    saved = f"epoch {trained.best_epoch}" if trained.best_epoch else "the model"
    note(f"Saved {saved} in {arguments.output}. Score it with `derec evaluate`.")
    return 0


def _share(text: str) -> float:
    if amount(text) >= 1:
        raise argparse.ArgumentTypeError(f"give a share below 1, not {text!r}")
    return float(text)
