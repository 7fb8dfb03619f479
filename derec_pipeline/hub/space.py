"""A Gradio Space for a pipeline. It carries this package, which is not on PyPI."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..cards import CARD_NAME, card_text, earlier_cards
from ..data.records import Row
from ..files.results.report import describe
from ..inference.checkpoint_bundling import CORPUS_FOLDER, EMBEDDER_FOLDER, bundle_embedder, bundle_index
from ..inference.corpus import is_on_hub
from ..inference.hub import Destination
from ..storage import write_json
from .checkpoint import hide_paths
from .requirements import package_requirements

SPACE_FILES = ("derec_pipeline/*", "model/*", f"{CORPUS_FOLDER}/*", f"{EMBEDDER_FOLDER}/*")
_GRADIO_VERSION = "6.34.0"


def write_space(verify: Any, folder: Path, there: Destination, corpus: str | None, stated: Row) -> None:
    """What is on the Hub is named, and what is local is copied. `corpus` is the one given, if any."""
    top_k = verify._preprocess_params.get("top_k")
    settings: Row = {"model": verify.model.name_or_path, "corpus": corpus, "top_k": top_k}
    settings |= {"input_format": verify._format.name, "labels": verify.labels}
    settings |= {"reranker": verify._settings.reranker, "threshold": verify._postprocess_params.get("threshold")}
    about = describe(verify, corpus)
    if not is_on_hub(settings["model"]):
        verify._save(folder / "model", corpus=True)
        hide_paths(folder / "model")
        settings |= {"model": "model", "corpus": None}
    elif corpus is not None and not is_on_hub(corpus):
        bundle_index(verify.index, folder / CORPUS_FOLDER)
        settings["corpus"] = CORPUS_FOLDER
    elif verify.index is None:
        settings["embedder"] = asdict(bundle_embedder(verify._embedder, folder))
    write_json(folder / "derec.json", {"load": settings, "about": about})
    package = Path(__file__).parent.parent
    shutil.copytree(package, folder / package.name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    shutil.copyfile(Path(__file__).with_name("space_app.py"), folder / "app.py")
    (folder / "requirements.txt").write_text("\n".join(package_requirements()) + "\n")
    header, body = earlier_cards(None, there.card)
    header |= {"title": there.name.rpartition("/")[2], "sdk": "gradio", "sdk_version": _GRADIO_VERSION}
    header |= {"python_version": "3.11", "app_file": "app.py"} | stated
    context = {"repository": there.name, "model": about["Model"]}
    (folder / CARD_NAME).write_text(card_text(header, "space", context, body), encoding="utf-8")
