"""What the commands share: argument parsing and preparing to load models."""

import argparse
import csv
import sys
from typing import Any, NoReturn

from ..inference.errors import InputError, first_line
from .terminal import printable


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, printable(f"{self.prog}: {message} (see `{self.prog} --help`)") + "\n")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number of at least 1, not {text!r}")
    return int(text)


def names(text: str) -> list[str]:
    """A list with commas. A name that has one goes in double quotes."""
    found = [name.strip() for name in next(csv.reader([" ".join(text.split())], skipinitialspace=True))]
    if not found or not all(found):
        raise argparse.ArgumentTypeError(f"give names with commas between them, not {text!r}")
    return found


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--embedder", help="minilm, nomic, qwen or any sentence-transformers model (default: the index's, else minilm)"
    )
    parser.add_argument("--device", help="cpu, cuda, cuda:1, mps... (default: a GPU if there is one)")


def add_claims_options(parser: Any) -> None:
    """For a file of labelled claims."""
    add = parser.add_argument
    add("--corpus", metavar="PATH", help="an index, or a file or folder of documents, for all the claims")
    add("--claim-column", metavar="NAME", help="where the claims are (default: claim, claims, statement or text)")
    add("--label-column", metavar="NAME", help="where the labels are (default: label, claim_label, verdict or rating)")


def prepare_models(device: str | None) -> None:
    """Check the device, and keep the libraries' chatter, but not their download bars, off the terminal."""
    import huggingface_hub.utils
    import torch
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    huggingface_hub.utils.logging.set_verbosity_error()
    if sys.stderr.isatty():
        huggingface_hub.utils.enable_progress_bars()
    try:
        torch.zeros(1, device=device).item()
    except (AssertionError, ImportError, RuntimeError) as error:
        raise InputError(f"Cannot use the device {device!r}: try --device cpu ({first_line(error):.200})") from None
