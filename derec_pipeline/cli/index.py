"""`derec index`"""

import argparse
from pathlib import Path
from typing import Any

from ..files.documents import read_documents
from ..inference.index import EvidenceIndex, require_index_place
from .options import add_model_options, prepare_models
from .terminal import note


def add_command(commands: Any) -> None:
    parser = commands.add_parser(
        "index",
        help="embed documents into an index to keep or share",
        description="Embed documents into an index. Run again, it makes the index hold exactly the documents given, "
        "and embeds only what is new.",
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="txt, Markdown or JSONL files, or folders")
    parser.add_argument("--output", "-o", required=True, type=Path, metavar="INDEX", help="the index's folder")
    add_model_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    require_index_place(arguments.output)
    files = read_documents(*arguments.paths, report=note)
    prepare_models(arguments.device)
    index = EvidenceIndex.build(files, arguments.output, arguments.embedder, device=arguments.device)
    note(f"Indexed into {arguments.output}: documents {len(files.documents):,}, sentences {len(index):,}")
    return 0
