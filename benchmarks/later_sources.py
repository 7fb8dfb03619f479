"""How often the doubt about a later source is raised, where a figure was updated and where it only looks so.

The pairs of reports in later_sources.jsonl are invented and model-labelled. They are searched as one corpus.
"""

import json
from collections import Counter
from pathlib import Path

from derec_pipeline import Document, load
from derec_pipeline.cli.options import prepare_models
from derec_pipeline.inference.labels import LATER_SOURCE

DATES = {"earlier": "2024-05-01", "later": "2024-05-09"}


def main() -> None:
    cases = list(map(json.loads, Path(__file__).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()))
    corpus: list[Document] = []
    for number, case in enumerate(cases):
        for report, date in DATES.items():
            title, text = case[report].split("\n")
            corpus.append({"title": title, "text": text, "date": date, "source": f"{number} {report}"})
    prepare_models("cpu")
    results = load(corpus=corpus)([case["claim"] for case in cases])
    totals = Counter(case["is_update"] for case in cases)
    raised = Counter(
        c["is_update"] for c, result in zip(cases, results, strict=True) if LATER_SOURCE in result["doubts"]
    )
    print(f"updates: {raised[True]} of {totals[True]}; lookalikes: {raised[False]} of {totals[False]}")


if __name__ == "__main__":
    main()
