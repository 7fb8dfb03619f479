"""Processes that can be killed or can work together, and that start at once, with the libraries already imported."""

import multiprocessing
import os
import socket
import sys

import datasets
from huggingface_hub import constants

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    ["sentence_transformers", "transformers.pipelines", "transformers.models.bert", "evaluate", "hypothesis", "faiss"]
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def start_derec(arguments, before="", printed=os.devnull, **environment):
    """Run the code `before`, and then the command, whose standard output goes to the file `printed`."""
    words = [str(argument) for argument in arguments]
    process = CONTEXT.Process(target=_run, args=(words, before, printed, dict(os.environ) | environment), daemon=True)
    process.start()
    return process


def exit_code(process):
    process.join(300)
    return process.exitcode


def _run(arguments, before, printed, environment):
    from derec_pipeline.cli import main

    os.environ.update(environment)
    constants.HF_ASSETS_CACHE = environment["HF_ASSETS_CACHE"]  # the libraries read these when they were imported
    datasets.config.HF_DATASETS_CACHE = environment["HF_DATASETS_CACHE"]
    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False
    exec(before, {})
    with open(printed, "w") as sys.stdout:
        code = main(arguments)
    sys.stdout = sys.__stdout__
    sys.exit(code)
