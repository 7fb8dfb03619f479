"""Tune the default embedder on FoolMeTwice's gold sentences, and measure recall on the claims about other articles."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from intervals import resampled_mean, shown
from labelled_sets import fm2

from derec_pipeline import cli
from derec_pipeline.data.gold import finds_gold
from derec_pipeline.data.tables import read_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data
    labelled = fm2(data)
    labelled.most = (len(labelled.cases),) * 2
    parts = {"train": labelled.part("choose"), "test": labelled.part("report")}
    rows = [
        {"claim": case.claim, "label": case.label, "gold_sentences": case.gold, "split": split}
        for split, cases in parts.items()
        for case in cases
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "claims.json").write_text(json.dumps(rows))
        for command in (
            ["dataset", f"{folder}/claims.json", "--corpus", f"{data}/fm2/articles.jsonl", "-o", f"{folder}/data"],
            ["train-retriever", f"{folder}/data", "-o", f"{folder}/tuned"],
        ):
            if code := cli.main(command):
                raise SystemExit(code)
        recalls = []
        for config in ("minilm", "tuned"):
            table = read_table(next(Path(folder, "data/data", config).glob("test-*")))
            found = np.array(
                [finds_gold(row["evidence"], case.gold) for row, case in zip(table, parts["test"], strict=True)]
            )
            recalls.append(resampled_mean(found))
    print(f"Recall@10 on {len(found)} claims, after tuning on {len(parts['train'])}:")
    print(f"untuned {shown(recalls[0])}, tuned {shown(recalls[1])}, difference {shown(recalls[1] - recalls[0], '+')}")


if __name__ == "__main__":
    main()
