"""What training, calibration and evaluation leave in a checkpoint's folder, beside the model."""

import json
from pathlib import Path
from typing import Any

from ..inference.checkpoint import CONFIG_NAME

HISTORY_NAME = "training.json"
EVALUATIONS = "evaluation"


def is_finished(folder: Path) -> bool:
    """Whether it holds a training run that has ended."""
    return (folder / CONFIG_NAME).is_file() and (folder / HISTORY_NAME).is_file()


def read_history(folder: Path) -> dict[str, Any]:
    return json.loads((folder / HISTORY_NAME).read_text()) if is_finished(folder) else {}


def validation_scores(history: dict[str, Any]) -> dict[str, Any]:
    """Those of the weights that training kept, if the history has any."""
    best = history.get("best_epoch")
    return history.get("probe") or history.get("refitted_head") or (history["epochs"][best - 1] if best else {})


def is_own_folder(folder: Path, model: str | None) -> bool:
    return bool(model) and folder.resolve() == Path(str(model)).resolve()
