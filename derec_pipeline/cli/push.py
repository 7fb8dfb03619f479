"""`derec push`"""

import argparse
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..cards import CARD_NAME
from ..data.folder import read_record
from ..inference.errors import IN_PROGRESS, InputError
from ..inference.hub import is_public, upload
from ..inference.index import is_index
from ..inference.store import FILE_NAME
from .options import add_pipeline_options, load_pipeline, prepare_models
from .terminal import note, say


def add_command(commands: Any) -> None:
    parser = commands.add_parser(
        "push",
        help="publish a checkpoint, a dataset, an index or a Space",
        description="Publish to the Hugging Face Hub, with a card. The repository is private unless you say --public.",
    )
    add = parser.add_argument
    add("path", metavar="PATH", help="a checkpoint, a dataset or an index, or the name of an NLI model to package")
    add("repository", metavar="REPO_ID", help="such as my-name/my-model")
    add("--dry-run", type=Path, metavar="DIR", help="write the repository to this new folder, and upload nothing")
    add("--public", action="store_true", help="create a public repository, or push to one")
    add("--license", metavar="ID", help="for the card, such as apache-2.0")
    own = parser.add_argument_group("a checkpoint")
    add = own.add_argument
    add("--space", action="store_true", help="make REPO_ID a Gradio Space that serves it")
    add("--corpus", metavar="PATH", help="documents or an index to publish with it, or an index on the Hub to name")
    add("--no-corpus", action="store_true", help="leave out the corpus that it names")
    add("--example", action="append", default=[], metavar="CLAIM", help="for the widget; may be repeated")
    add("--evaluation", action="append", default=[], type=Path, metavar="DIR", help="for the card (default: its own)")
    add_pipeline_options(own, model=False)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from huggingface_hub import constants
    from huggingface_hub.utils import validate_repo_id

    path, name, target = Path(arguments.path), arguments.repository, arguments.dry_run
    try:
        validate_repo_id(name)
    except ValueError:
        raise InputError(f"{name!r} cannot name a repository: give one such as my-name/my-model.") from None
    is_data = is_index(path) or read_record(path / CARD_NAME) is not None
    for option in ("space", "corpus", "no_corpus", "example", "evaluation", "embedder", "labels", "top_k"):
        if is_data and getattr(arguments, option):
            raise InputError(f"{path} is not a checkpoint, so leave out --{option.replace('_', '-')}.")
    if path.exists() and not is_data and not (path / "config.json").exists() and not (path / IN_PROGRESS).exists():
        raise InputError(f"{path} is not a checkpoint, a dataset or an index: give a folder that DeReC wrote.")
    repo_type = "dataset" if is_data else "space" if arguments.space else "model"
    if target is None and is_public(name, repo_type) and not arguments.public:
        raise InputError(f"{name} exists and is public: add --public to publish there, or choose another name.")
    if target is not None and target.exists() and (target.is_file() or os.listdir(target)):
        raise InputError(f"{target} is not empty: give --dry-run a new folder.")

    prepare_models(arguments.device)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        replaces = _write_data(arguments, folder) if is_data else _write_pipeline(arguments, folder)
        if target is not None:
            shutil.copytree(folder, target, dirs_exist_ok=True)
            note(f"The {repo_type} repository {name} is in {target}. Nothing was uploaded.")
            return 0
        upload(folder, name, repo_type, not arguments.public, replaces)
    say(f"{constants.ENDPOINT}/{constants.REPO_TYPES_URL_PREFIXES.get(repo_type, '')}{name}")
    return 0


def _write_data(arguments: argparse.Namespace, folder: Path) -> Sequence[str]:
    """Each writer returns the patterns of the files that an earlier push may have left."""
    from ..hub.data import DATASET_FILES, INDEX_FILES, write_dataset, write_index

    write, replaces = (write_index, INDEX_FILES) if is_index(arguments.path) else (write_dataset, DATASET_FILES)
    write(Path(arguments.path), folder, arguments.repository, arguments.license)
    return replaces


def _write_pipeline(arguments: argparse.Namespace, folder: Path) -> Sequence[str]:
    from ..hub.checkpoint import write_checkpoint
    from ..hub.model_card import CardOptions
    from ..hub.space import SPACE_FILES, write_space
    from ..inference.pipeline import CHECKPOINT_FILES

    if arguments.no_corpus and (arguments.corpus or arguments.space):
        raise InputError("--no-corpus goes with neither --corpus nor --space: leave one out.")
    arguments.model = arguments.path
    verify = load_pipeline(arguments, [] if arguments.no_corpus else arguments.corpus)
    if arguments.space:
        write_space(verify, folder, arguments.repository, arguments.corpus, arguments.license)
    else:
        card = CardOptions(arguments.license, arguments.example, arguments.evaluation)
        write_checkpoint(verify, folder, arguments.repository, card, corpus=not arguments.no_corpus)
    if any(folder.rglob(FILE_NAME)):
        note(f"The repository holds the full text of the corpus: {len(verify.index):,} sentences")
    return SPACE_FILES if arguments.space else CHECKPOINT_FILES
