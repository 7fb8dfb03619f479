"""A Docker Space that runs the service. It carries this package, which is not on PyPI."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from ..cards import CARD_NAME, card_text, earlier_cards
from ..checkpoints.writing import hide_private
from ..data.records import Row
from ..files.results.report import describe
from ..inference.checkpoint_bundling import CORPUS_FOLDER, EMBEDDER_FOLDER, bundle_embedder, bundle_index
from ..inference.checkpoint_licences import write_code_licence
from ..inference.checkpoint_loading import LoadedVerifier
from ..inference.checkpoint_saving import save_verifier
from ..inference.corpus import is_on_hub
from ..inference.hub import Destination
from ..inference.languages import ENGLISH
from ..inference.settings import Settings
from ..storage import write_json
from .requirements import package_requirements
from .space_limit import require_room

SPACE_FILES = ("derec_pipeline/*", "model/*", f"{CORPUS_FOLDER}/*", f"{EMBEDDER_FOLDER}/*")


def write_space(
    verifier: LoadedVerifier,
    folder: Path,
    destination: Destination,
    corpora: Sequence[str],
    top_k: int | None,
    card_header: Row,
) -> None:
    """`corpora`, `top_k` and the entries of `card_header` are what the user gave, if anything."""
    about = describe(verifier, corpora)
    write_json(folder / "derec.json", {"load": _bundle(verifier, folder, corpora, top_k), "about": about})
    package = Path(__file__).parent.parent
    shutil.copytree(package, folder / package.name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    write_code_licence(folder / package.name / "LICENSE")
    shutil.copyfile(package / "web" / "space_app.py", folder / "app.py")
    shutil.copyfile(package / "hub" / "space.dockerfile", folder / "Dockerfile")
    (folder / "requirements.txt").write_text("\n".join(package_requirements()) + "\n")
    header, body = earlier_cards(None, destination.card)
    header |= {"title": destination.name.rpartition("/")[2], "sdk": "docker", "app_port": 7860} | card_header
    context = {"repository": destination.name, "model": about["Model"]}
    (folder / CARD_NAME).write_text(card_text(header, "space", context, body), encoding="utf-8")
    require_room(folder, destination.stored)


def _bundle(verifier: LoadedVerifier, folder: Path, corpora: Sequence[str], top_k: int | None) -> Row:
    """Copy what is local, and return the arguments with which the Space is to call `load`."""
    settings = verifier.settings
    arguments: Row = {
        "model": verifier.checkpoint,
        "corpus": corpora[0] if corpora else None,
        "top_k": top_k,
        "input_format": settings.input_format,
        "labels": None if settings.is_checker else settings.labels,
        "reranker": settings.reranker,
        "threshold": settings.threshold,
    }
    if settings.language != ENGLISH or (verifier.index is not None and verifier.index.other_languages):
        arguments["language"] = settings.language
    if not is_on_hub(arguments["model"]):
        save_verifier(verifier, folder / "model", corpus=True)
        hide_private(folder / "model")
        arguments |= {"model": "model", "corpus": None}
    elif verifier.index is None:
        if not _brings_embedder(settings):
            arguments["embedder"] = asdict(bundle_embedder(verifier.embedder, folder))
    elif not all(map(is_on_hub, corpora)):
        bundle_index(verifier.index, folder / CORPUS_FOLDER)
        arguments["corpus"] = CORPUS_FOLDER
    return arguments


def _brings_embedder(settings: Settings) -> bool:
    """Whether the Space will find it through the checkpoint. A copy could make private weights public."""
    recorded = settings.recorded_embedder
    name = recorded.get("model") if isinstance(recorded, Mapping) else recorded
    return bool(name) and not os.path.isabs(str(name)) and not settings.embedder_given
