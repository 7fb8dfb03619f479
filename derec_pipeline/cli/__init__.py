"""The `derec` command. Nothing here imports torch until the input has been checked."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence

from .. import __version__
from ..inference.errors import InputError, first_line
from . import calibrate, dataset, evaluate, index, push, reproduce, serve, train, train_retriever, verify
from .options import Parser
from .terminal import note


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="derec", description="Verify claims against your own documents.")
    parser.add_argument("--version", action="version", version=f"derec {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", required=True)
    for command in (verify, index, dataset, train, train_retriever, evaluate, calibrate, reproduce, push, serve):
        command.add_command(commands)
    arguments = parser.parse_args(argv)
    if argv is None and arguments.command == "verify":
        # The libraries make millions of lasting objects, and searching them for garbage is much of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            return arguments.run(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        note(f"derec: {error if isinstance(error, InputError) else first_line(error)}", from_every_process=True)
        return 2
    except KeyboardInterrupt:
        note("derec: interrupted")
        return 130
