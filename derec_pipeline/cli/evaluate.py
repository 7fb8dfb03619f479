"""`derec evaluate`"""

import argparse
import json
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..checkpoints.folder import EVALUATIONS, is_finished
from ..data.loading import EvidenceDataset, load_claims_file, load_evidence_dataset
from ..data.own_claims import ClaimsOptions, claim_files
from ..data.records import SPLIT_NAMES, TEST
from ..evaluation.report import render_metrics, require_report_place, write_report
from ..files.corpora import Corpora
from ..inference.checkpoint import CONFIG_KEY
from ..inference.embedder import Embedder
from ..inference.errors import InputError, loading
from ..inference.languages import ENGLISH
from ..inference.presets import DEFAULT_MODEL
from ..processes import start_accelerator
from .options import (
    add_claims_options,
    add_label_map_option,
    add_pipeline_options,
    add_skip_option,
    open_verifier,
    prepare_models,
)
from .terminal import note, say_lines

if TYPE_CHECKING:
    from ..inference.checkpoint_loading import LoadedVerifier


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Score a trained or an untuned NLI model on a dataset or on a file of labelled claims, with "
        "intervals, and beside the majority and claim-only baselines."
    )
    add_labelled_data(parser)
    add = parser.add_argument
    add("--split", default=TEST, help="default: test, which is all of a file that has no split column")
    add("--output", "-o", type=Path, metavar="DIR", help="write the metrics, predictions and confusion matrix here")
    add("--json", action="store_true", help="print the metrics as JSON")


def add_labelled_data(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="a dataset that `derec dataset` built, or a file of labelled claims")
    add(
        "--config",
        help="the dataset's config (default: the one that the model was trained on, else the first for --language)",
    )
    add_label_map_option(parser)
    add_skip_option(parser)
    add_pipeline_options(parser)
    add_claims_options(parser.add_argument_group("a file of claims"))


def run(arguments: argparse.Namespace) -> int:
    dataset, corpus = labelled_data(arguments)
    split = SPLIT_NAMES.get(arguments.split, arguments.split)
    dataset.require_split(split)
    output = arguments.output or _folder_in_checkpoint(arguments.model, dataset, split)
    if output:
        require_report_place(output)
    prepare_models(arguments.device)
    from ..evaluation.evaluate import evaluate

    accelerator = start_accelerator(arguments.device)
    arguments.device = str(accelerator.device)
    verifier = open_verifier_for(dataset, arguments, corpus)
    evaluation = evaluate(verifier, dataset, split, accelerator, arguments.label_map, arguments.skip_malformed)
    if accelerator.is_main_process:
        say_lines([json.dumps(evaluation.metrics)] if arguments.json else render_metrics(evaluation.metrics))
        if output:
            write_report(output, evaluation.metrics, evaluation.predictions)
            note(f"The metrics, predictions and confusion matrix are in {output}")
    return 0


def _folder_in_checkpoint(model: str | None, dataset: EvidenceDataset, split: str) -> Path | None:
    """A checkpoint that was trained here keeps its evaluations, for its card."""
    if not model or not is_finished(Path(model)) or not os.access(model, os.W_OK):
        return None
    name = "-".join(filter(None, [dataset.about["name"], dataset.about.get("config"), split]))
    return Path(model, EVALUATIONS, re.sub(r"[^\w-]", "-", name)[:200])


def labelled_data(arguments: argparse.Namespace) -> tuple[EvidenceDataset, Corpora | None]:
    """The claims, and the corpus to search for them if they have no evidence yet."""
    path = Path(arguments.data)
    if path.is_file() or claim_files(path):
        options = ClaimsOptions(
            arguments.corpus,
            arguments.claim_column,
            arguments.label_column,
            shares=(0, 0, 1),
            skip_malformed=arguments.skip_malformed,
            needs_documents=False,
        )
        return load_claims_file(path, options)
    given = [name for name in ("corpus", "embedder", "claim_column", "label_column") if getattr(arguments, name)]
    if given:
        raise InputError(f"--{given[0].replace('_', '-')} is for a file of claims: a dataset has its evidence already.")
    dataset = load_evidence_dataset(
        arguments.data, arguments.config, lambda: _trained_on(arguments.model), arguments.language
    )
    arguments.language = arguments.language or dataset.about.get("language")
    return dataset, None


def open_verifier_for(
    dataset: EvidenceDataset, arguments: argparse.Namespace, corpus: Corpora | None
) -> "LoadedVerifier":
    """The multilingual weighing needs the embedder that found the evidence: for its tokens, and its scores' scale."""
    verifier = open_verifier(arguments, corpus)
    settings = verifier.settings
    embedder = dataset.embedder_for(settings.language)
    if settings.language == ENGLISH or settings.weighing is None or embedder is None:
        return verifier
    settings = replace(settings, least_similarity=dataset.about.get("least_similarity"))
    return replace(verifier, settings=settings, embedder=Embedder(embedder, verifier.model.device))


def _trained_on(model: str | None) -> str | None:
    from transformers import AutoConfig

    with loading(model or DEFAULT_MODEL):
        record = model and getattr(AutoConfig.from_pretrained(model, trust_remote_code=False), CONFIG_KEY, None)
    return record.get("training", {}).get("dataset", {}).get("config") if isinstance(record, dict) else None
