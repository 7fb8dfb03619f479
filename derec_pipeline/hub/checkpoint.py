"""A checkpoint as a repository. It is written from the loaded pipeline, so nothing else in its folder can travel."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..inference.hub import Destination
from ..storage import write_json
from .model_card import CardOptions, without_paths, write_model_card
from .requirements import inference_requirements


def complete_checkpoint(
    verify: Any, folder: Path, there: Destination, card: CardOptions | None = None, tags: Sequence[str] = ()
) -> None:
    """Add the card and the files of an Inference Endpoint to the pipeline that is saved in `folder`."""
    hide_paths(folder)
    shutil.copyfile(Path(__file__).with_name("handler.py"), folder / "handler.py")
    (folder / "requirements.txt").write_text("\n".join(inference_requirements()) + "\n")
    write_model_card(verify, folder, there, card or CardOptions(), tags)


def hide_paths(folder: Path) -> None:
    """The record of training names local models by their paths, which are nobody else's business."""
    write_json(folder / "config.json", without_paths(json.loads((folder / "config.json").read_text())))
