"""`derec reproduce`"""

import argparse
from dataclasses import replace
from pathlib import Path

from ..data.benchmarks import BENCHMARKS, WHERE_TO_GET
from ..data.download import local_copy, open_files, source_identity
from ..inference.errors import InputError
from ..processes import is_main_process
from ..reproduce.recipes import RECIPES, Experiment
from ..reproduce.stages import reproduce, results_path
from ..reproduce.tables import render_results
from ..training.settings import RunOptions
from ..workflow.arguments import with_values
from .options import names, prepare_models, whole
from .terminal import note, say_lines
from .train import add_training_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Build the dataset, train and evaluate, and print quality, time and memory beside the paper's figures. "
        "Run again, it reuses the stages that are finished."
    )
    add = parser.add_argument
    add("source", nargs="?", metavar="SOURCE", help="RAWFC or LIAR-RAW as a folder, a zip or a URL")
    add("--output", "-o", type=Path, default=Path("reproduction"), metavar="DIR", help="default: reproduction")
    add("--recipe", choices=RECIPES, default="nomic", help="the paper's two, or small models (default: nomic)")
    add("--benchmark", choices=BENCHMARKS, help="what the source must hold (default: told by its layout)")
    add("--seeds", type=_seeds, default=[0], metavar="0,1,2", help="train once with each (default: 0)")
    add("--as-authors", action="store_true", help="read, embed and retrieve as the authors' code does")
    add("--embedder", help="in place of the recipe's")
    add_training_options(parser, None)


def run(arguments: argparse.Namespace) -> int:
    if arguments.source is None:
        raise InputError(f"There is no source. {WHERE_TO_GET}, and give the folder or the zip.")
    recipe = RECIPES[arguments.recipe]
    training = with_values(recipe.training, vars(arguments))
    recipe = replace(recipe, embedder=arguments.embedder or recipe.embedder, training=training)
    options = with_values(RunOptions(), vars(arguments))
    experiment = Experiment(arguments.recipe, recipe, arguments.as_authors, arguments.seeds, options)
    with local_copy(arguments.source) as path, open_files(path) as files:
        prepare_models(arguments.device)
        identity = source_identity(arguments.source)
        results = reproduce(files, identity, arguments.benchmark, arguments.output, experiment, note)
    if is_main_process():
        say_lines(render_results(results))
    note(f"The results are in {results_path(arguments.output, results)}")
    return 0


def _seeds(text: str) -> list[int]:
    return list(dict.fromkeys(map(whole, names(text))))
