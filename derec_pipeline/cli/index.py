"""`derec index`"""

import argparse
from functools import partial
from pathlib import Path

from ..files.readers.documents import read_documents
from ..files.readers.formats import FORMATS
from ..files.results.wording import counted
from ..inference.index import EvidenceIndex, require_index_place
from ..inference.index_codes import MAX_EXACT_SENTENCES, SEARCH_KINDS
from ..inference.index_update import EmbedLists
from ..processes import with_helpers
from .options import add_model_options, prepare_models
from .terminal import note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Embed documents into an index. Run again, it makes the index hold exactly the documents given, "
        "and embeds only what is new."
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=f"folders, or files: {FORMATS}")
    parser.add_argument("--output", "-o", required=True, type=Path, metavar="INDEX", help="the index's folder")
    about = f"auto is exact up to {MAX_EXACT_SENTENCES:,} sentences (default: the index's, else auto)"
    parser.add_argument("--search", choices=SEARCH_KINDS, help=about)
    add_model_options(parser)


def run(arguments: argparse.Namespace) -> int:
    with_helpers(partial(_index, arguments), arguments.device)
    return 0


def _index(arguments: argparse.Namespace, device: str | None, embed_lists: EmbedLists) -> None:
    require_index_place(arguments.output)
    files = read_documents(*arguments.paths, report=note)
    prepare_models(device)
    index = EvidenceIndex.build(
        files,
        arguments.output,
        arguments.embedder,
        language=arguments.language,
        device=device,
        search=arguments.search,
        embed_lists=embed_lists,
        on_removal=_say_removed,
    )
    kind = ", approximate search" if index.is_approximate else ""
    note(f"Indexed into {arguments.output}: documents {index.count_documents():,}, sentences {len(index):,}{kind}")


def _say_removed(sources: set[str]) -> None:
    documents = counted(len(sources), "document")
    note(
        f"Removed {documents} that the index held and this run did not name, such as {min(sources)}. "
        "To keep a document, name its file or folder on every run"
    )
