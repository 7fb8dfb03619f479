"""The `derec` command. Nothing here imports torch until the input has been checked."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from .. import __version__
from ..inference.errors import InputError, first_line
from .options import Parser
from .terminal import note

# Each has a module of its name, with `add_arguments` and `run`.
_COMMANDS = {
    "verify": "give each claim a verdict and the sentences behind it",
    "index": "embed documents into an index to keep or share",
    "dataset": "build a dataset with evidence columns for load_dataset",
    "train": "fine-tune a classifier on a dataset with evidence",
    "train-checker": "train the checker on your own marked answers or corrections",
    "train-retriever": "fine-tune the embedder on gold sentences, and retrieve again",
    "evaluate": "score a model on labelled claims, beside baselines",
    "ablate": "score a model with more, less, other or no evidence",
    "calibrate": "fit probabilities and a threshold to your labelled claims",
    "reproduce": "run the paper's experiment from the raw download",
    "push": "publish a checkpoint, a dataset, an index or a Space",
    "serve": "run a web page and an HTTP API",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else list(argv)
    arguments = _parser(words).parse_args(words)
    is_short_run = argv is None and arguments.command == "verify"
    if is_short_run:
        # The libraries make millions of lasting objects, and searching them for garbage is much of a short run.
        gc.set_threshold(100_000)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            return int(arguments.run(arguments))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        note(f"derec: {error if isinstance(error, InputError) else first_line(error)}", from_every_process=True)
        return 2
    except KeyboardInterrupt:
        note("derec: interrupted")
        return 130
    finally:
        if is_short_run:
            atexit.register(gc.freeze)  # registered last, it runs first, and leaves nothing for others to search


def _parser(words: Sequence[str]) -> Parser:
    """Only the module of the command that is given is imported, so verifying never waits for training's libraries."""
    parser = Parser(prog="derec", description="Verify claims against your own documents.")
    parser.add_argument("--version", action="version", version=f"derec {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", required=True)
    given = next((word for word in words if word in _COMMANDS), None)
    for name, summary in _COMMANDS.items():
        command_parser = commands.add_parser(name, help=summary)
        if name == given:
            module = import_module(f".{name.replace('-', '_')}", __name__)
            module.add_arguments(command_parser)
            command_parser.set_defaults(run=module.run)
    return parser
