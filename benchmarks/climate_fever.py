"""Does fine-tuning on a user's own labels help? Build, train and evaluate on Climate-FEVER through the commands.

FILE is climate-fever.jsonl. Each claim keeps its five sentences, and their labels are not used.
"""

import argparse
import json
import sys
from pathlib import Path

from labelled_sets import read_jsonl

from derec_pipeline import cli

TRAINING = ["--freeze", "9", "--epochs", "3", "--learning-rate", "5e-5", "--balance-classes", "--refit-head"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--output", type=Path, required=True, help="a folder for the dataset and the checkpoint")
    arguments = parser.parse_args()
    claims, dataset, model = (arguments.output / name for name in ("climate-fever.jsonl", "dataset", "model"))
    arguments.output.mkdir(parents=True, exist_ok=True)
    with claims.open("w") as file:
        for row in read_jsonl(arguments.file):
            evidence = [item["evidence"] for item in row.pop("evidences")]
            print(json.dumps(row | {"evidence": evidence}), file=file)
    commands: list[list[object]] = [
        ["dataset", claims, "--output", dataset, "--shares", "70/10/20"],
        ["train", dataset, "--output", model, *TRAINING],
        ["evaluate", dataset, "--model", model, "--output", model / "evaluation"],
        ["evaluate", dataset],
    ]
    for command in commands:
        print("\n$ derec", *command, flush=True)
        if status := cli.main(list(map(str, command))):
            sys.exit(status)


if __name__ == "__main__":
    main()
