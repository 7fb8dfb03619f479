"""Processes that can be killed or can work together, and that start at once, with the libraries already imported."""

import gc
import multiprocessing
import os
import socket
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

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


@contextmanager
def launcher(*checkpoints):
    """Runs a command in a process for each environment, and returns their exit codes. Their output is in printed-RANK.

    They are forked from one that has loaded such models before, which takes a second each time that it is new.
    """
    with ProcessPoolExecutor(1, CONTEXT, _warm_up, checkpoints) as pool:

        def launch(arguments, before, environments):
            whole = [dict(os.environ) | environment for environment in environments]
            return pool.submit(_launch, list(map(str, arguments)), before, whole, os.getcwd()).result()

        yield launch


def _warm_up(*checkpoints):
    import torch
    import transformers

    import derec_pipeline.cli.verify  # noqa: F401

    torch.set_num_threads(1)  # a pool of threads does not survive a fork
    for checkpoint in checkpoints:
        transformers.AutoModel.from_pretrained(checkpoint)
    gc.freeze()


def _launch(arguments, before, environments, folder):
    os.chdir(folder)
    fork = multiprocessing.get_context("fork")
    processes = [
        fork.Process(target=_run, args=(arguments, before, f"printed-{own['RANK']}", own), daemon=True)
        for own in environments
    ]
    for process in processes:
        process.start()
    return list(map(exit_code, processes))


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
