"""Rebuild a checker that ships, and write it to derec_pipeline/inference/checker-NAME.safetensors.

DATA holds grounding/, marked/, summedits/, infotabs/, fm2/ and wice/. Each stage of training goes on from the one
before, so their scores on the validation texts are a learning curve.
Run again, it resumes. It also runs under `accelerate launch`.
"""

import argparse
import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from answer_sets import digest
from checker_data import Row, multilingual_stages, multilingual_validation_rows, stages, validation_rows
from intervals import auroc, compare
from safetensors.torch import save_file
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification

import derec_pipeline
from derec_pipeline.checkpoints.folder import is_finished, read_history
from derec_pipeline.inference.checker_weights import DOWN, SHIPPED, UP, fingerprint, with_token_head
from derec_pipeline.inference.checkpoint import read_record
from derec_pipeline.inference.languages import ENGLISH, MULTILINGUAL
from derec_pipeline.inference.presets import ACCURATE_MODEL, DEFAULT_MODEL, MULTILINGUAL_MODEL
from derec_pipeline.processes import is_main_process


@dataclass(frozen=True)
class Recipe:
    model: str
    rows: Callable[[Path], list[list[Row]]]  # for each stage
    options: list[Row]  # of `train_checker`, for each stage. Frozen layers save time
    validation: Callable[[Path], list[Row]]
    language: str = ENGLISH
    most_rank: int = 56  # of the change that the stages make together. More would not fit in 12 MB


_USUAL: Row = {"learning_rate": 5e-4}
RECIPES = {
    "default": Recipe(
        DEFAULT_MODEL,
        stages,
        [_USUAL, _USUAL | {"freeze": 6}, _USUAL, {"learning_rate": 3e-4, "freeze": 6}],
        validation_rows,
    ),
    "accurate": Recipe(
        ACCURATE_MODEL,
        lambda data: stages(data)[:1],
        [{"learning_rate": 3e-4}],
        lambda data: validation_rows(data)[::2],
    ),
    "multilingual": Recipe(
        MULTILINGUAL_MODEL,
        multilingual_stages,
        2 * [_USUAL] + 2 * [{"learning_rate": 4e-4}],
        multilingual_validation_rows,
        MULTILINGUAL,
        most_rank=48,
    ),
}


def train(
    recipe: Recipe, parts: Sequence[list[Row]], validation: list[Row], output: Path, precision: str
) -> list[Path]:
    """Only the last stage's calibration ships, so the others are scored on every second validation text."""
    folders: list[Path] = []
    for seed, (rows, own) in enumerate(zip(parts, recipe.options, strict=True)):
        folder = output / f"stage-{seed + 1}"
        held = validation if rows is parts[-1] else validation[::2]
        if not is_finished(folder):
            start: Row = {"model": folders[-1]} if folders else {"model": recipe.model, "from_scratch": True}
            options: Row = {"language": recipe.language, "epochs": 1, "seed": seed, "mixed_precision": precision, **own}
            derec_pipeline.train_checker(rows, folder, validation=held, **start, **options)
        folders.append(folder)
    return folders


def report_curve(folders: Sequence[Path], validation: Sequence[Row]) -> None:
    *earlier, last = (np.array(read_history(folder)["validation"]["odds"])[:, 0] for folder in folders)
    rows = validation[::2]
    is_wrong = np.array([not row.get("supported", row.get("label") == "supported") for row in rows])
    by_stage = zip(folders, (*earlier, last[::2]), strict=True)
    curve = {folder.name: {"AUROC": auroc(odds, is_wrong)} for folder, odds in by_stage}
    compare("Validation texts", curve, len(rows), [digest(row["documents"]) for row in rows])


@torch.no_grad()
def ship(folder: Path, recipe: Recipe, file: Path) -> None:
    """Each linear layer's change has a low rank, so two thin matrices hold it."""
    base = AutoModelForSequenceClassification.from_pretrained(recipe.model, dtype=torch.float32)
    trained = AutoModelForTokenClassification.from_pretrained(folder, dtype=torch.float32)
    before = with_token_head(base).state_dict()
    change, kept = {}, []
    torch.manual_seed(0)
    for name, weight in trained.state_dict().items():
        if weight.equal(before[name]):
            continue
        if weight.ndim < 2 or min(weight.shape) <= recipe.most_rank:
            change[name] = weight
            continue
        left, sizes, right = torch.svd_lowrank(weight - before[name], q=2 * recipe.most_rank)
        rank = int((sizes[: recipe.most_rank] > sizes[0] / 1_000).sum())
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
    parser.add_argument("--checker", choices=RECIPES, default="default", metavar="NAME", help=", ".join(RECIPES))
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="for the stages' checkpoints")
    parser.add_argument("--mixed-precision", default="no", help="bf16 is faster on a GPU, or a processor that has it")
    arguments = parser.parse_args()
    recipe = RECIPES[arguments.checker]
    validation = recipe.validation(arguments.data)
    folders = train(recipe, recipe.rows(arguments.data), validation, arguments.output, arguments.mixed_precision)
    if is_main_process():
        ship(folders[-1], recipe, SHIPPED / f"checker-{arguments.checker}.safetensors")
        report_curve(folders, validation)


if __name__ == "__main__":
    main()
