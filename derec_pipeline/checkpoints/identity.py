"""Tell one model from another, and name it without giving away the paths of this machine."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from ..inference.checkpoint_bundling import CORPUS_FOLDER, EMBEDDER_FOLDER
from ..storage import digest

if TYPE_CHECKING:
    from ..inference.classifier import Classifier


def head_digest(classifier: "Classifier") -> str:
    """Tells these weights from others, whatever precision they were loaded in. Evaluations store it."""
    matrices = [weight for weight in classifier.model.parameters() if weight.ndim == 2]
    head = classifier.probe.weight if classifier.probe else matrices[-1]
    return digest(head.detach().bfloat16().tolist())


def public_name(name: str) -> str:
    """A Hub name as it is, and a folder without the path to it."""
    return Path(os.path.abspath(name)).name if os.path.isabs(name) or os.path.exists(name) else name


def without_paths(record: object) -> object:
    """A JSON record in which each local model is named by its folder alone. Names inside the checkpoint stay."""
    if not isinstance(record, dict):
        return record
    cleaned = {key: without_paths(value) for key, value in record.items()}
    name = record.get("model")
    if isinstance(name, str) and name and not name.startswith((f"./{CORPUS_FOLDER}", f"./{EMBEDDER_FOLDER}")):
        cleaned["model"] = public_name(name)
    return cleaned
