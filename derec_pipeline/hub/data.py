"""A dataset or an index as a repository. Only the files that they list are copied, and their licence files."""

import shutil
from contextlib import closing
from pathlib import Path

from ..cards import CARD_NAME, card_text, earlier_cards, with_languages
from ..data.card import listed_files, render_card
from ..data.folder import read_record
from ..data.records import Row
from ..inference.checkpoint_bundling import EMBEDDER_FOLDER, bundle_embedder, bundle_index
from ..inference.checkpoint_licences import copy_licence_files
from ..inference.corpus import named_embedder
from ..inference.embedder import Embedder
from ..inference.errors import InputError
from ..inference.hub import Destination
from ..inference.index import EvidenceIndex
from ..inference.index_store import FORMAT_VERSION

DATASET_FILES = ("data/*.parquet", "indexes/*", "embedders/*")
INDEX_FILES = (f"{EMBEDDER_FOLDER}/*",)


def write_index(path: Path, folder: Path, destination: Destination, card_header: Row) -> None:
    with closing(EvidenceIndex.open(path, device="cpu")) as index:
        context = {"repository": destination.name, "sentences": len(index), "documents": index.count_documents()}
        context |= {"embedder": bundle_index(index, folder), "version": FORMAT_VERSION}
        language = index.language
    header, body = earlier_cards(path, destination.card)
    header = {"tags": ["fact-checking", "derec"], "viewer": False} | with_languages(header, [language]) | card_header
    context["license"] = header.get("license")
    copy_licence_files(path, folder)
    (folder / CARD_NAME).write_text(card_text(header, "index", context, body), encoding="utf-8")


def write_dataset(path: Path, folder: Path, destination: Destination, card_header: Row) -> None:
    record = read_record(path / CARD_NAME)
    if not record:
        raise InputError(f"The build of {path} did not finish: run it again.")
    indexes = [name for config in record["configs"].values() for name in config["indexes"].values()]
    for name in [*listed_files(record), *indexes, *record["configs"]]:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise InputError(f"The card of {path} lists {name!r}, which is outside it: build the dataset again.")
    for name in listed_files(record):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path / name, folder / name)
    for name in indexes:
        with closing(EvidenceIndex.open(path / name, device="cpu")) as index:
            bundle_index(index, folder / name)
    for name, config in record["configs"].items():
        embedder = Embedder(named_embedder(config["embedder"], str(path)), "cpu")
        if bundle_embedder(embedder, folder / "embedders" / name).model.startswith("./"):
            config["embedder"]["model"] = f"./embedders/{name}/{EMBEDDER_FOLDER}"
    copy_licence_files(path, folder)
    header, body = earlier_cards(path, destination.card)
    (folder / CARD_NAME).write_text(
        render_card(record, (header | card_header, body), destination.name), encoding="utf-8"
    )
