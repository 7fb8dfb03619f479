"""`derec train-retriever`"""

import argparse
from dataclasses import fields, replace
from pathlib import Path
from statistics import mean

from ..cards import CARD_NAME
from ..data.folder import read_record
from ..data.gold import finds_gold, gold_sentences, marks_everything
from ..data.own_claims import ClaimsOptions
from ..data.records import VALIDATION, Row
from ..data.retrieval import Retrieval
from ..data.sources import open_source
from ..inference.corpus import named_embedder
from ..inference.embedder import Embedder
from ..inference.errors import InputError
from ..inference.languages import ENGLISH
from ..processes import choose_precision, describe_training
from ..training.retriever import RetrieverSettings, gold_pairs, require_retriever_place, train_retriever
from ..workflow.arguments import with_values
from .options import add_device_option, amount, positive, prepare_models, whole
from .terminal import note, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Fine-tune a dataset's embedder on the train split's evidence marks or gold sentences, and add the "
        "evidence that it retrieves to the dataset as a new config, for `derec train`."
    )
    add = parser.add_argument
    add("dataset", type=Path, metavar="DATASET", help="a folder that `derec dataset` built")
    add("--output", "-o", required=True, type=Path, metavar="DIR", help="a new folder for the embedder")
    add("--config", help="the config whose embedder and settings to start from (default: the first)")
    add("--name", help="the new config's (default: after the folder)")
    add("--gold-column", metavar="NAME", help="default: gold_sentences, gold_evidence, gold or evidence")
    add("--epochs", type=positive, metavar="N", help="default: 3")
    add("--batch-size", type=positive, metavar="N", help="pairs in a step, each a negative for the rest (default: 32)")
    add("--learning-rate", type=amount, metavar="RATE", help="default: 2e-5")
    add("--seed", type=whole, help="default: 0")
    add("--mixed-precision", choices=["no", "bf16", "fp16"], help="default: Accelerate's, else bf16 on a GPU")
    add_device_option(parser)


def run(arguments: argparse.Namespace) -> int:
    folder = arguments.dataset
    settings = with_values(RetrieverSettings(), vars(arguments))
    require_retriever_place(arguments.output)
    record = read_record(folder / CARD_NAME)
    if not record:
        raise InputError(f"{folder} is not a dataset's folder: build one with `derec dataset`.")
    start = arguments.config or next(iter(record["configs"]))
    if start not in record["configs"] or arguments.name == start:
        raise InputError(f"Give a --config among {', '.join(record['configs'])}, and another --name.")
    if settings.batch_size < 2:
        raise InputError("A step needs a negative: give a --batch-size of at least 2.")
    config = record["configs"][start]
    language = config.get("language", ENGLISH)
    with open_source(str(folder), None, ClaimsOptions()) as source:
        pairs = gold_pairs(source, settings.gold_column, language)
        held_out = list(source.splits.get(VALIDATION, []))
    gold = [gold_sentences(claim, settings.gold_column, language) for claim in held_out]
    prepare_models(arguments.device)
    from ..data.build import config_name
    from ..data.variant import add_config

    embedder = Embedder(named_embedder(config["embedder"], str(folder)), arguments.device)
    retrieval = Retrieval(**{field.name: config[field.name] for field in fields(Retrieval)})
    planned = Embedder(str(arguments.output.absolute())).settings
    name = config_name(arguments.name, planned, retrieval, record)
    note(f"Training on {len(pairs):,} pairs of a claim and a gold sentence")
    precision = choose_precision(arguments.mixed_precision, embedder.device.type == "cpu")
    note(describe_training(embedder.device, precision))
    tuned = train_retriever(pairs, embedder, arguments.output, replace(settings, mixed_precision=precision))
    note(f"Saved the embedder in {arguments.output}")
    built = add_config(folder, start, tuned, name, arguments.device)
    if any(gold) and config["data"] == record["data"]:
        before, after = (_recall(folder, built_as, gold) for built_as in (config, built.record["configs"][name]))
        claims = f"{sum(map(bool, gold)):,} validation claims"
        say(f"A gold sentence is in the top {retrieval.top_k} for {after:.1%} of {claims}, and was for {before:.1%}")
        if marks_everything(held_out, settings.gold_column):
            note("Every sentence is marked as evidence, so that only says how often a claim's own reports are found")
    note(f"Train the classifier on the new evidence with `derec train {folder} --config {name} --output DIR`")
    return 0


def _recall(folder: Path, config: Row, gold: list[list[str]]) -> float:
    from ..data.tables import read_table

    rows = read_table(folder / config["files"][VALIDATION], ["evidence"])
    return mean(finds_gold(row["evidence"], texts) for row, texts in zip(rows, gold, strict=True) if texts)
