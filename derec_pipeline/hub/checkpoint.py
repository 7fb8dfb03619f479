"""A checkpoint as a repository. It is written from the loaded pipeline, so nothing else in its folder can travel."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..files.report import public_name
from ..inference.checkpoint import CONFIG_KEY
from .model_card import CardOptions, write_model_card
from .requirements import inference_requirements


def write_checkpoint(
    verify: Any,
    folder: Path,
    repository: str,
    card: CardOptions | None = None,
    corpus: bool = True,
    tags: Sequence[str] = (),
    **saving: Any,
) -> None:
    save_without_paths(verify, folder, corpus, **saving)
    shutil.copyfile(Path(__file__).with_name("handler.py"), folder / "handler.py")
    (folder / "requirements.txt").write_text("\n".join(inference_requirements()) + "\n")
    write_model_card(verify, folder, repository, card or CardOptions(), tags)


def save_without_paths(verify: Any, folder: Path, corpus: bool = True, **saving: Any) -> None:
    """The record of training names local models by their paths, which are nobody else's business."""
    verify.save_pretrained(folder, corpus, **saving)
    config = json.loads((folder / "config.json").read_text())
    if training := config[CONFIG_KEY].get("training"):
        for holder in filter(None, (training, training["dataset"].get("embedder"))):
            holder["model"] = public_name(holder["model"])
        (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")
