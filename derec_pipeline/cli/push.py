"""`derec push`"""

import argparse
import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..cards import CARD_NAME
from ..data.folder import read_record
from ..files.corpora import locate_corpora, read_corpora
from ..hub.space_limit import require_room_for_weights
from ..inference.checkpoint import CONFIG_NAME
from ..inference.corpus import is_on_hub
from ..inference.errors import IN_PROGRESS, InputError
from ..inference.hub import Destination, look_up
from ..inference.hub_upload import require_valid_card, upload
from ..inference.index import is_index
from ..inference.index_store import FILE_NAME
from ..storage import writing
from ..storage.keeping import keep_unless_ours
from .options import add_corpus_option, add_pipeline_options, open_pipeline, prepare_models
from .terminal import note, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Publish to the Hugging Face Hub, with a card. The repository is private unless you say --public."
    )
    add = parser.add_argument
    add("path", metavar="PATH", help="a checkpoint, a dataset or an index, or the name of an NLI model to package")
    add("repository", metavar="REPO_ID", help="such as my-name/my-model")
    add("--dry-run", type=Path, metavar="DIR", help="write the repository to this new folder, and upload nothing")
    add("--public", action="store_true", help="create a public repository, or push to one")
    add("--license", metavar="ID", help="for the card, such as apache-2.0 (default: the base model's)")
    group = parser.add_argument_group("a checkpoint")
    add = group.add_argument
    add("--space", action="store_true", help="make REPO_ID a Docker Space that serves it")
    add_corpus_option(group, "documents or an index to publish with it, or an index on the Hub to name")
    add("--no-corpus", action="store_true", help="leave out the corpus that it names")
    add("--example", action="append", default=[], metavar="CLAIM", help="for the widget; may be repeated")
    add("--evaluation", action="append", default=[], type=Path, metavar="DIR", help="for the card (default: its own)")
    add_pipeline_options(group, model=False)


def run(arguments: argparse.Namespace) -> int:
    from huggingface_hub import constants
    from huggingface_hub.utils import validate_repo_id

    path = Path(arguments.path)
    name = arguments.repository
    target = arguments.dry_run
    try:
        validate_repo_id(name)
    except ValueError:
        raise InputError(f"{name!r} cannot name a repository: give one such as my-name/my-model.") from None
    is_data = is_index(path) or read_record(path / CARD_NAME) is not None
    for option in ("space", "corpus", "no_corpus", "example", "evaluation", "embedder", "labels", "top_k", "accurate"):
        if is_data and getattr(arguments, option):
            raise InputError(f"{path} is not a checkpoint, so leave out --{option.replace('_', '-')}.")
    if is_data and arguments.language:
        raise InputError(f"{path} keeps the language that it was built with, so leave out --language.")
    if path.exists() and not is_data and not (path / CONFIG_NAME).exists() and not (path / IN_PROGRESS).exists():
        raise InputError(f"{path} is not a checkpoint, a dataset or an index: give a folder that DeReC wrote.")
    if arguments.space and not arguments.dtype:
        require_room_for_weights(path)
    repo_type = "dataset" if is_data else "space" if arguments.space else "model"
    destination = look_up(name, repo_type) if target is None else Destination(name)
    if destination.public and not arguments.public:
        raise InputError(f"{name} exists and is public: add --public to publish there, or choose another name.")
    if destination.public is False and arguments.public:
        note(f"{name} exists and stays private: make it public in its settings on the Hub")
    if target is not None and target.exists() and (target.is_file() or os.listdir(target)):
        raise InputError(f"{target} is not empty: give --dry-run a new folder.")
    if target is None and arguments.license:
        card = f"---\nlicense: {json.dumps(arguments.license)}\n---\n"
        require_valid_card(card, "model", "give --license one of the Hub's ids, such as apache-2.0")

    prepare_models(arguments.device)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write = _write_data if is_data else _write_pipeline
        with writing(folder):
            replaces = write(arguments, folder, destination)
        if target is not None:
            with writing(target):
                _copy_out(folder, target)
            note(f"The {repo_type} repository {name} is in {target}. Nothing was uploaded.")
            return 0
        upload(folder, destination.name, repo_type, not arguments.public, replaces)
    say(f"{constants.ENDPOINT}/{constants.REPO_TYPES_URL_PREFIXES.get(repo_type, '')}{destination.name}")
    return 0


def _copy_out(folder: Path, target: Path) -> None:
    """`target` was empty when the work began, but a file may have been put there since."""
    for file in filter(Path.is_file, folder.rglob("*")):
        copy = target / file.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        keep_unless_ours(copy)
        shutil.copyfile(file, copy)


def _write_data(arguments: argparse.Namespace, folder: Path, destination: Destination) -> Sequence[str]:
    """Each writer returns the patterns of the files that an earlier push may have left."""
    from ..hub.data import DATASET_FILES, INDEX_FILES, write_dataset, write_index

    write, replaces = (write_index, INDEX_FILES) if is_index(arguments.path) else (write_dataset, DATASET_FILES)
    write(Path(arguments.path), folder, destination, _card_header(arguments))
    note("The repository holds the full text of the documents")
    return replaces


def _write_pipeline(arguments: argparse.Namespace, folder: Path, destination: Destination) -> Sequence[str]:
    from ..hub.checkpoint import complete_checkpoint
    from ..hub.model_card import CardOptions
    from ..hub.space import SPACE_FILES, write_space
    from ..inference.checkpoint_saving import CHECKPOINT_FILES, save_verifier

    if arguments.no_corpus and arguments.corpus:
        raise InputError("--no-corpus and --corpus contradict each other: leave one out.")
    if arguments.space and (arguments.no_corpus or arguments.example or arguments.evaluation):
        raise InputError("--no-corpus, --example and --evaluation are for a model's repository: leave them out.")
    arguments.model = arguments.path
    names = arguments.corpus or []
    corpus = names[0] if names else None  # a lone name on the Hub stays a name
    if len(names) > 1:
        corpus = read_corpora(locate_corpora(names), note).require_one("A repository")
    pipeline = open_pipeline(arguments, [] if arguments.no_corpus else corpus)
    verifier, index = pipeline.verifier, pipeline.index
    if os.path.isabs(verifier.settings.reranker or ""):
        raise InputError("A reranker in a folder cannot travel with the checkpoint: give its name on the Hub.")
    only_named = arguments.space and is_on_hub(arguments.path)  # such a Space copies nothing of the checkpoint
    copies_corpus = verifier.has_local_corpus and not only_named
    if index is not None and copies_corpus and arguments.public and not (arguments.corpus or arguments.no_corpus):
        raise InputError(
            f"{arguments.path} names a corpus, whose full text would become public: give it as --corpus to "
            f"publish it ({index.folder}), or give {'another' if arguments.space else '--no-corpus'}."
        )
    if arguments.space:
        write_space(verifier, folder, destination, names, arguments.top_k, _card_header(arguments))
    else:
        save_verifier(verifier, folder, corpus=not arguments.no_corpus)
        complete_checkpoint(
            verifier, folder, destination, CardOptions(arguments.license, arguments.example, arguments.evaluation)
        )
    if index is not None and any(folder.rglob(FILE_NAME)):
        note(f"The repository holds the full text of the corpus: {len(index):,} sentences")
    return SPACE_FILES if arguments.space else CHECKPOINT_FILES


def _card_header(arguments: argparse.Namespace) -> dict[str, str]:
    return {"license": arguments.license} if arguments.license else {}
