"""`derec ablate`"""

import argparse
import json
from pathlib import Path

from ..data.records import SPLIT_NAMES, TEST
from ..inference.classifier_input import INPUT_FORMATS
from ..inference.errors import InputError
from ..processes import is_main_process
from ..reproduce.ablation.request import RESULTS_NAME, Request, require_results_place
from ..reproduce.ablation.table import render_ablation
from ..reproduce.ablation.variants import Variant, as_variant
from ..storage import json_bytes, writing
from ..storage.keeping import replace_files
from ..workflow.arguments import with_values
from .options import (
    add_device_option,
    add_label_map_option,
    add_language_option,
    add_skip_option,
    names,
    prepare_models,
    whole,
)
from .terminal import note, say_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Score a model with the dataset's own evidence, and then with fewer and more sentences, shorter vectors, "
        "BM25, another claim's evidence and none. The dataset is not changed."
    )
    add = parser.add_argument
    add("dataset", metavar="DATASET", help="a folder that `derec dataset` built, or its Hub repository")
    add("--model", help="a checkpoint (default: the untuned one of `derec verify`)")
    about = "such as k=20,dim=128,bm25,shuffled,none (default: some of each). The dataset's own is always the first"
    add("--rows", type=_rows, metavar="ROWS", help=about)
    add("--train", action="store_true", help="train a model for each row, with the settings that --model records")
    add("--output", "-o", type=Path, metavar="DIR", help=f"write {RESULTS_NAME} here, and the models of --train")
    add("--json", action="store_true", help="print the results as JSON")
    add("--split", type=lambda name: SPLIT_NAMES.get(name, name), help=f"default: {TEST}")
    add("--config", help="the dataset's config (default: the one that the model was trained on, else the first)")
    add("--gold-column", metavar="NAME", help="for recall (default: gold_sentences, gold_evidence, gold or evidence)")
    add("--seed", type=whole, help="by which the evidence is shuffled (default: 0)")
    add("--input-format", choices=INPUT_FORMATS, help="for a checkpoint that does not record its own")
    add("--labels", type=names, metavar="A,B,C", help="for a checkpoint saved without them, in id order")
    add("--gradient-checkpointing", action="store_true", help="with --train, take less memory and more time")
    add_label_map_option(parser)
    add_skip_option(parser)
    add_language_option(parser)
    add_device_option(parser)


def run(arguments: argparse.Namespace) -> int:
    request = with_values(Request(arguments.dataset), vars(arguments))
    request.require_consistent()
    if request.output:
        require_results_place(request.output)
    prepare_models(request.device)
    from ..reproduce.ablation.run import run_ablation

    results = run_ablation(request, note)
    if is_main_process():
        say_lines([json.dumps(results)] if arguments.json else render_ablation(results))
        if request.output:
            with writing(request.output):
                request.output.mkdir(parents=True, exist_ok=True)
            replace_files({request.output / RESULTS_NAME: json_bytes(results)})
            note(f"The results are in {request.output / RESULTS_NAME}")
    return 0


def _rows(text: str) -> list[Variant]:
    try:
        return list(map(as_variant, names(text)))
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
