"""`derec dataset`"""

import argparse
from pathlib import Path

from ..data.benchmarks import BENCHMARKS, WHERE_TO_GET
from ..data.own_claims import ClaimsOptions
from ..data.records import SPLIT_NAMES, SPLITS
from ..data.retrieval import SCOPES
from ..inference.errors import InputError
from ..inference.settings import DEFAULT_TOP_K
from ..workflow.dataset import build_dataset
from ..workflow.results import BuiltDataset
from .calling import keywords
from .options import add_claims_options, add_model_options, add_skip_option, names, positive
from .terminal import note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Retrieve evidence for RAWFC, LIAR-RAW or your own labelled claims, and write a dataset that "
        "load_dataset reads. Each embedder and setting becomes a config in the same folder."
    )
    add = parser.add_argument
    add("source", nargs="?", metavar="SOURCE", help="a folder, zip or URL of a benchmark, a claims file, or a dataset")
    add("--output", "-o", type=Path, metavar="DIR", help="the dataset's folder (required)")
    add("--benchmark", choices=BENCHMARKS, help="what the source must hold (default: told by its layout)")
    add("--name", help="the config's (default: after the embedder and the settings)")
    add_model_options(parser)
    add("--bf16", action="store_true", help="embed the sentences in mixed precision, on a GPU")
    about = f"sentences a claim (default: {DEFAULT_TOP_K})"
    add("--top-k", "-k", type=positive, default=DEFAULT_TOP_K, metavar="K", help=about)
    add("--scope", choices=SCOPES, help="search all reports of the split (default), or the claim's own")
    add("--drop-fact-checks", action="store_true", help="drop reports that are fact-checks or copies of the dataset")
    add("--keep-repeats", action="store_true", help="let copies of a sentence each take a place, as the paper's code")
    add("--no-prompts", action="store_true", help="embed without the embedder's prompts, as the paper's code")
    add("--embedding", action="store_true", help="add each claim's vector as a column")
    add("--save-index", nargs="*", choices=SPLIT_NAMES, metavar="SPLIT", help="save these splits' indexes (alone: all)")
    add_skip_option(parser)
    group = parser.add_argument_group("your own claims")
    add_claims_options(group)
    add = group.add_argument
    add("--labels", type=names, metavar="A,B,C", help="the labels in id order (default: all that occur, sorted)")
    add("--shares", type=_shares, default=ClaimsOptions.shares, metavar="80/10/10", help="for claims without a split")
    add("--seed", type=int, default=ClaimsOptions.seed, help="for that split (default: 0)")


def run(arguments: argparse.Namespace) -> int:
    if arguments.source is None:
        raise InputError(
            f"There is no source. {WHERE_TO_GET}, and give the folder or the zip, or give your own claims."
        )
    if arguments.output is None:
        raise InputError("There is nowhere to write the dataset: give a folder with --output.")
    if arguments.save_index == []:  # the flag alone
        arguments.save_index = True
    _summarise(build_dataset(**keywords(arguments)), arguments.output, arguments.drop_fact_checks)
    return 0


def _summarise(built: BuiltDataset, output: Path, drop_fact_checks: bool) -> None:
    fate = "dropped" if drop_fact_checks else "kept"
    wording = {
        "claims": "claims",
        "reports": "reports",
        "sentences": "sentences",
        "fact-check": f"fact-checks {fate}",
        "dataset copy": f"copies of the dataset {fate}",
        "without evidence": "claims without evidence",
        "in an earlier split": "claims that an earlier split has too",
    }
    for split, counts in built.counts.items():
        note(f"{split}: " + ", ".join(f"{words} {counts[key]:,}" for key, words in wording.items() if counts.get(key)))
    note("Labels: " + ", ".join(f"{label} {claims:,}" for label, claims in built.labels.items()))
    if built.scope == "claim":
        note("Each claim was searched for in its own reports only")
    for path in built.indexes.values():
        note(f"Saved the index {output / path.relative_to(built.path)}")
    note(f"Built the dataset. Load it with load_dataset({str(output.resolve())!r}, {built.config!r})")


def _shares(text: str) -> tuple[int, ...]:
    parts = text.split("/")
    if len(parts) != len(SPLITS) or not all(part.isdecimal() for part in parts) or not any(map(int, parts)):
        raise argparse.ArgumentTypeError(f"give the shares of train, validation and test as in 80/10/10, not {text!r}")
    return tuple(map(int, parts))
