"""Rebuild the checker that ships, and write it to derec_pipeline/inference/checker.safetensors.

DATA holds grounding/, marked/, summedits/, infotabs/, fm2/ and wice/. Training has three stages, each going on from the
one before: a quarter of the data, the second quarter, and the rest. So their scores on the validation texts are a
learning curve. Run again, it resumes. It also runs under `accelerate launch`.
"""

import argparse
import hashlib
import json
from pathlib import Path

import torch
from checker_data import stages, validation_rows
from safetensors.torch import save_file
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification

import derec_pipeline
from derec_pipeline.checkpoints.folder import is_finished
from derec_pipeline.inference.checker_weights import DOWN, SHIPPED, UP, fingerprint, with_token_head
from derec_pipeline.inference.checkpoint import read_record
from derec_pipeline.inference.presets import DEFAULT_MODEL
from derec_pipeline.processes import is_main_process

LEARNING_RATE = 5e-4
FROZEN_LAYERS = 6  # after the first stage, in which the token types are learnt. It saves a quarter of the time
MOST_RANK = 48  # of the change that the three stages make together


def train(data: Path, output: Path, precision: str) -> Path:
    parts, validation = stages(data), validation_rows(data)
    model = None
    for seed, rows in enumerate(parts):
        folder = output / f"stage-{seed + 1}"
        held = validation if rows is parts[-1] else validation[::2]
        if not is_finished(folder):
            start = {"model": model, "freeze": FROZEN_LAYERS} if model else {"from_scratch": True}
            options = {"epochs": 1, "learning_rate": LEARNING_RATE, "seed": seed, "mixed_precision": precision}
            derec_pipeline.train_checker(rows, folder, validation=held, **start, **options)
        model = folder
    return folder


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
    folder = train(arguments.data, arguments.output, arguments.mixed_precision)
    if is_main_process():
        ship(folder, SHIPPED)


if __name__ == "__main__":
    main()
