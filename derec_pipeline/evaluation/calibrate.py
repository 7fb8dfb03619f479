"""Calibrate any model on labelled claims, and save it as a checkpoint that runs as it was calibrated."""

import json
import shutil
import tempfile
import warnings
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from ..data.labels import claim_hash, meanings
from ..data.loading import EvidenceDataset
from ..data.records import TRAIN, Row
from ..files.readers.documents import is_vacant
from ..inference.calibration import NOT_ENOUGH_EVIDENCE, Calibration
from ..inference.checkpoint import CONFIG_KEY
from ..inference.corpus import is_on_hub, named_corpus
from ..inference.errors import InputError
from ..storage import put, write_json
from ..training.run_folder import CALIBRATION_NAME, EVALUATIONS, HISTORY_NAME, read_history
from .calibration import calibration_error, cross_validated, fit_calibration, outcomes, trust

MIN_CLAIMS = 10
_FEW_CLAIMS = 100


def calibrate(verify: Any, dataset: EvidenceDataset, split: str, accuracy: float, label_map: Mapping[str, str]) -> Row:
    """Leave `verify` calibrated, and return what was measured."""
    classes = meanings(dataset.labels, verify.labels, label_map)
    rows = dataset.splits[split]
    if unknown := sorted({dataset.labels[row["label"]] for row in rows if len(classes[row["label"]]) != 1}):
        raise InputError(
            f"The label {unknown[0]!r} is none of the model's ({', '.join(verify.labels)}): "
            f"say which it is, as in --label-map {unknown[0]}={verify.labels[-1]}."
        )
    _require_enough(len(rows))
    if len(rows) < _FEW_CLAIMS:
        warnings.warn(f"A threshold from under {_FEW_CLAIMS} claims often misses its accuracy", stacklevel=2)
    trained_on = set(read_history(Path(verify.model.name_or_path)).get("claims", {}).get(TRAIN, []))
    if seen := sum(claim_hash(row["claim"]) in trained_on for row in rows):
        warnings.warn(f"The model was trained on {seen:,} of these claims, so it will stay too sure", stacklevel=2)
    if given_k := dataset.about.get("top_k"):  # the checkpoint must go on reading as many sentences as it does here
        asked_k = verify._stated_top_k
        verify._preprocess_params["top_k"] = min(given_k, asked_k or (verify._top_k if verify._reranker else given_k))
    verify._calibration = Calibration()
    results = tqdm(verify(iter(rows)), "Verifying", len(rows), unit="claim", disable=None, smoothing=0)
    # Without evidence, an NLI model's verdict is fixed.
    pairs = [
        (r, result)
        for r, result in zip(rows, results, strict=True)
        if result["evidence"] or not verify._settings.is_nli
    ]
    _require_enough(len(pairs))
    raw = np.array([list(result["scores"].values()) for _, result in pairs])
    targets = np.array([min(classes[row["label"]]) for row, _ in pairs])
    occurring = {verify.labels[min(classes[row["label"]])] for row in rows}
    two_sided = verify._settings.is_nli and NOT_ENOUGH_EVIDENCE not in occurring
    given = np.log(raw.clip(1e-300)), targets, verify.labels, accuracy, two_sided
    verify._calibration = fit_calibration(*given)
    return {
        **asdict(verify._calibration),
        "claims": len(pairs),
        "error_before": calibration_error(*outcomes(raw, targets)),
        "cross_validated": trust(*cross_validated(*given)),
        "claim_hashes": [claim_hash(row["claim"]) for row, _ in pairs],
    }


def _require_enough(count: int) -> None:
    if count < MIN_CLAIMS:
        raise InputError(
            f"Calibration needs {MIN_CLAIMS} claims with evidence, and there are {count}: a few hundred do well."
        )


def require_calibration_place(folder: Path, model: str | None) -> None:
    if any(path.is_file() for path in (folder, *folder.parents)):
        raise InputError(f"Cannot save a checkpoint in {folder}: give a folder, not a file.")
    if not (_is_same(folder, model) or is_vacant(folder)):
        raise InputError(
            f"{folder} is not empty: choose a new folder, or give it as --model too to calibrate it again."
        )


def save_calibrated(verify: Any, folder: Path, found: Row, embedder: Row | None) -> None:
    """The weights are saved as they are stored, not as they ran. In the model's own folder only the config changes."""
    from transformers import AutoModelForSequenceClassification

    name, in_place = verify.model.name_or_path, _is_same(folder, verify.model.name_or_path)
    settings = replace(verify._settings, top_k=verify._stated_top_k, calibration=asdict(verify._calibration))
    embedder = embedder or asdict(verify._embedder.settings)
    # One that lies inside the checkpoint keeps its relative name, so that the folder can still be moved.
    if not (in_place and settings.embedder and Path(embedder["model"]).is_relative_to(folder.resolve())):
        settings = replace(settings, embedder=embedder)
    if (corpus := settings.corpus) and not in_place and (corpus.startswith("./") or Path(name, corpus).exists()):
        settings = replace(settings, corpus=str(named_corpus(corpus, name).absolute()))
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as temporary:
        staging = Path(temporary)
        if not in_place:
            model = AutoModelForSequenceClassification.from_pretrained(name, dtype="auto", trust_remote_code=False)
            for key in ("auto_map", "custom_pipelines"):  # they name code that the copy does not carry
                vars(model.config).pop(key, None)
            model.save_pretrained(staging)
            verify.tokenizer.save_pretrained(staging)
            if not is_on_hub(name) and Path(name, HISTORY_NAME).is_file():
                shutil.copyfile(Path(name, HISTORY_NAME), staging / HISTORY_NAME)
            if Path(name, EVALUATIONS).is_dir():
                shutil.copytree(Path(name, EVALUATIONS), folder / EVALUATIONS)
        config = json.loads(((folder if in_place else staging) / "config.json").read_text(encoding="utf-8"))
        if "custom_pipelines" in config:
            warnings.warn(f"The card and the code in {folder} are unchanged: `derec push` renews them", stacklevel=2)
        write_json(staging / "config.json", config | {CONFIG_KEY: (config.get(CONFIG_KEY) or {}) | asdict(settings)})
        write_json(staging / CALIBRATION_NAME, found)
        for file in sorted(staging.iterdir(), key=lambda file: file.name == "config.json"):
            put(file, folder / file.name)


def calibrated_on(model: str) -> list[str]:
    path = Path(model, CALIBRATION_NAME)
    return json.loads(path.read_text()).get("claim_hashes", []) if path.is_file() else []


def _is_same(folder: Path, model: str | None) -> bool:
    return bool(model) and folder.resolve() == Path(str(model)).resolve()
