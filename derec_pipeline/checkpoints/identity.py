"""Tell one model from another, and name it without giving away the paths of this machine."""

import hashlib
import os
from pathlib import Path
from typing import TYPE_CHECKING

from ..inference.checkpoint_bundling import CORPUS_FOLDER, EMBEDDER_FOLDER
from ..storage import digest

if TYPE_CHECKING:
    from ..inference.classifier import Classifier

_MODEL_FILES = ("*.safetensors", "*.bin", "*config.json", "tokenizer.json")
_SAMPLES = 256
_SAMPLE_BYTES = 4_096


def head_digest(classifier: "Classifier") -> str:
    """Tells these weights from others, whatever precision they were loaded in. Evaluations store it."""
    matrices = [weight for weight in classifier.model.parameters() if weight.ndim == 2]
    head = classifier.probe.weight if classifier.probe else matrices[-1]
    return digest(head.detach().bfloat16().tolist())


def folder_digest(name: str) -> str | None:
    """Tells a local model from what its folder held before. Large files are sampled, and a Hub name gives None."""
    if not os.path.isdir(name):
        return None
    sampled = hashlib.sha256()
    for path in sorted(path for pattern in _MODEL_FILES for path in Path(name).glob(pattern) if path.is_file()):
        size = path.stat().st_size
        with path.open("rb") as file:
            for start in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
                file.seek(start)
                sampled.update(file.read(_SAMPLE_BYTES))
    return sampled.hexdigest()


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
