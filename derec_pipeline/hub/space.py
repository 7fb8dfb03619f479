"""A Gradio Space for a pipeline. It carries this package, which is not on PyPI."""

import json
import shutil
from pathlib import Path
from typing import Any

from ..cards import CARD_NAME, card_text
from ..files.report import describe
from ..inference.bundling import CORPUS_FOLDER, bundle_index
from ..inference.corpus import is_on_hub
from .checkpoint import save_without_paths
from .requirements import package_requirements

SPACE_FILES = ("derec_pipeline/*", "model/*", f"{CORPUS_FOLDER}/*")
_GRADIO_VERSION = "6.34.0"


def write_space(verify: Any, folder: Path, repository: str, corpus: str | None, license: str | None) -> None:
    """What is on the Hub is named, and what is local is copied. `corpus` is the one given, if any."""
    settings: dict[str, Any] = {"model": verify.model.name_or_path, "corpus": corpus, "about": describe(verify, corpus)}
    if not is_on_hub(settings["model"]):
        save_without_paths(verify, folder / "model")
        settings |= {"model": "model", "corpus": None}
    elif corpus is not None and not is_on_hub(corpus):
        bundle_index(verify.index, folder / CORPUS_FOLDER)
        settings["corpus"] = CORPUS_FOLDER
    (folder / "derec.json").write_text(json.dumps(settings, indent=2) + "\n")
    package = Path(__file__).parent.parent
    shutil.copytree(package, folder / package.name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    shutil.copyfile(Path(__file__).with_name("space_app.py"), folder / "app.py")
    (folder / "requirements.txt").write_text("\n".join(package_requirements()) + "\n")
    header = {"title": repository.rpartition("/")[2], "sdk": "gradio", "sdk_version": _GRADIO_VERSION}
    header |= {"python_version": "3.11", "app_file": "app.py"} | ({"license": license} if license else {})
    context = {"repository": repository, "model": settings["about"]["Model"]}
    (folder / CARD_NAME).write_text(card_text(header, "space", context), encoding="utf-8")
