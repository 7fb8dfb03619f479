"""Rebuild the checker that ships, and write it to derec_pipeline/inference/checker.safetensors.

DATA holds grounding/, marked/, summedits/, infotabs/, fm2/ and wice/. Training has four stages, each going on from the
one before, so their scores on the validation texts are a learning curve.
Run again, it resumes. It also runs under `accelerate launch`.
"""

import argparse
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from answer_sets import digest
from checker_data import Row, stages, validation_rows
from intervals import auroc, compare
from safetensors.torch import save_file
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification

import derec_pipeline
from derec_pipeline.checkpoints.folder import is_finished, read_history
from derec_pipeline.inference.checker_weights import DOWN, SHIPPED, UP, fingerprint, with_token_head
from derec_pipeline.inference.checkpoint import read_record
from derec_pipeline.inference.presets import DEFAULT_MODEL
from derec_pipeline.processes import is_main_process

STAGES: dict[str, Row] = {  # six frozen layers save a quarter of the time
    "a quarter": {"learning_rate": 5e-4},
    "a half": {"learning_rate": 5e-4, "freeze": 6},
    "all": {"learning_rate": 5e-4},
    "another round": {"learning_rate": 3e-4, "freeze": 6},
}
MOST_RANK = 56  # of the change that the stages make together. More would not fit in 12 MB


def train(parts: Sequence[list[Row]], validation: list[Row], output: Path, precision: str) -> list[Path]:
    """Only the last stage's calibration ships, so the others are scored on every second validation text."""
    folders: list[Path] = []
    for seed, (rows, own) in enumerate(zip(parts, STAGES.values(), strict=True)):
        folder = output / f"stage-{seed + 1}"
        held = validation if rows is parts[-1] else validation[::2]
        if not is_finished(folder):
            start: Row = {"model": folders[-1]} if folders else {"from_scratch": True}
            options: Row = {"epochs": 1, "seed": seed, "mixed_precision": precision, **own}
            derec_pipeline.train_checker(rows, folder, validation=held, **start, **options)
        folders.append(folder)
    return folders


def report_curve(folders: Sequence[Path], validation: Sequence[Row]) -> None:
    *earlier, last = (np.array(read_history(folder)["validation"]["odds"])[:, 0] for folder in folders)
    rows = validation[::2]
    is_wrong = np.array([not row.get("supported", row.get("label") == "supported") for row in rows])
    by_share = zip(STAGES, (*earlier, last[::2]), strict=True)
    curve = {share: {"AUROC": auroc(odds, is_wrong)} for share, odds in by_share}
    compare("Validation texts", curve, len(rows), [digest(row["documents"]) for row in rows])


@torch.no_grad()
def ship(folder: Path, file: Path) -> None:
    """Each linear layer's change has a low rank, so two thin matrices hold it."""
    base = AutoModelForSequenceClassification.from_pretrained(DEFAULT_MODEL, dtype=torch.float32)
    trained = AutoModelForTokenClassification.from_pretrained(folder, dtype=torch.float32)
    before = with_token_head(base).state_dict()
    change, kept = {}, []
    torch.manual_seed(0)
    for name, weight in trained.state_dict().items():
        if weight.equal(before[name]):
            continue
        if weight.ndim < 2 or min(weight.shape) <= MOST_RANK:
            change[name] = weight
            continue
        left, sizes, right = torch.svd_lowrank(weight - before[name], q=2 * MOST_RANK)
        rank = int((sizes[:MOST_RANK] > sizes[0] / 1_000).sum())
        kept.append(float(sizes[:rank].square().sum() / sizes.square().sum()))
        change[name + UP] = (left * sizes.sqrt())[:, :rank].half().contiguous()
        change[name + DOWN] = (right * sizes.sqrt())[:, :rank].T.half().contiguous()
    about = {
        "base": fingerprint(base.base_model),
        "head": fingerprint(base.classifier),
        "id": hashlib.sha256(b"".join(own.numpy().tobytes() for own in change.values())).hexdigest(),
        "calibration": read_record(trained.config)["checker"],
    }
    save_file(change, file, {"about": json.dumps(about)})
    print(f"{file}: {file.stat().st_size / 1e6:.1f} MB, with at least {min(kept):.1%} of each layer's change")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="for the stages' checkpoints")
    parser.add_argument("--mixed-precision", default="no", help="bf16 is faster on a GPU, or a processor that has it")
    arguments = parser.parse_args()
    validation = validation_rows(arguments.data)
    folders = train(stages(arguments.data), validation, arguments.output, arguments.mixed_precision)
    if is_main_process():
        ship(folders[-1], SHIPPED)
        report_curve(folders, validation)


if __name__ == "__main__":
    main()
