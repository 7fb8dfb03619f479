"""Tune on FoolMeTwice in three ways, and compare them on the claims about other articles.

The classifier alone, the retriever on gold sentences and then the classifier, and the two jointly on the labels.
A run that is stopped goes on where it was.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from intervals import Measure, compare
from labelled_sets import Case, fm2

import derec_pipeline
from derec_pipeline import cli
from derec_pipeline.checkpoints.folder import is_finished
from derec_pipeline.data.gold import finds_gold
from derec_pipeline.evaluation.metric import scores
from derec_pipeline.inference.labels import SUPPORTED

TOP_K = 5  # half of the paper's, which halves the time
TRAINING: dict[str, Any] = {"epochs": 2, "freeze": 9}
ALONE, IN_TURN, JOINT = "alone", "in-turn", "joint"


def write_claims(data: Path, path: Path) -> list[Case]:
    """Every eighth of the articles to choose on is for validation. Return the test claims."""
    labelled = fm2(data)
    labelled.most = (len(labelled.cases),) * 2
    known, test = labelled.part("choose"), labelled.part("report")
    held = sorted({case.group for case in known})[::8]
    splits = [*("validation" if case.group in held else "train" for case in known), *["test"] * len(test)]
    rows = [
        {"claim": case.claim, "label": case.label, "gold_sentences": case.gold, "split": split}
        for case, split in zip(known + test, splits, strict=True)
    ]
    path.write_text(json.dumps(rows))
    return test


def predictions(way: str, dataset: Path, config: str, output: Path, seed: int) -> list[dict[str, Any]]:
    model = output / f"{way}-seed{seed}"
    if not is_finished(model):
        derec_pipeline.train(dataset, model, config=config, joint=way == JOINT, seed=seed, **TRAINING)
    file = model / "test" / "predictions.jsonl"
    if not file.exists():
        derec_pipeline.evaluate(dataset, model=model, output=file.parent)
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def measures(found: Sequence[dict[str, Any]], cases: Sequence[Case]) -> dict[str, Measure]:
    predicted = np.array([row["prediction"] == SUPPORTED for row in found], int)
    labels = np.array([case.label == SUPPORTED for case in cases], int)
    has_gold = np.array([finds_gold(row["evidence"], case.gold) for row, case in zip(found, cases, strict=True)])
    return {
        "macro-F1": lambda rows: float(scores(labels[rows], predicted[rows], 2)["f1"]),
        f"gold in the top {TOP_K}": lambda rows: has_gold[rows].mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--output", "-o", type=Path, required=True, metavar="DIR")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    output, seed = arguments.output, arguments.seed
    output.mkdir(parents=True, exist_ok=True)
    claims, dataset, tuned = output / "fm2.json", output / "data", output / f"retriever-seed{seed}"
    cases = write_claims(arguments.data, claims)
    articles = arguments.data / "fm2/articles.jsonl"
    untuned = derec_pipeline.build_dataset(claims, dataset, corpus=articles, top_k=TOP_K).config
    tuning = ["train-retriever", dataset, "-o", tuned, "--config", untuned, "--name", tuned.name, "--seed", seed]
    if not (dataset / "data" / tuned.name).exists() and cli.main(list(map(str, tuning))):
        raise SystemExit(2)

    configs = {JOINT: untuned, ALONE: untuned, IN_TURN: tuned.name}
    found = {way: measures(predictions(way, dataset, name, output, seed), cases) for way, name in configs.items()}
    for pair in ((ALONE, IN_TURN), (ALONE, JOINT), (IN_TURN, JOINT)):
        compare("fm2", {way: found[way] for way in pair}, len(cases), [case.group for case in cases])


if __name__ == "__main__":
    main()
