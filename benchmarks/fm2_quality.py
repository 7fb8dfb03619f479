"""How often the default models find a gold sentence and choose the right side, on FoolMeTwice.

DATA is a folder with claims.jsonl (claim, label, gold_sentences) and articles.jsonl (title, text).
"""

import argparse
import json
import math
from pathlib import Path
from typing import Any

from tqdm import tqdm

import derec_pipeline

SIDES = {"SUPPORTS": "supported", "REFUTES": "refuted"}


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def holds_gold(evidence: list[dict[str, Any]], gold_sentences: list[str], share: float) -> bool:
    """Whether a sentence contains a gold one, or is at least `share` of one, since two splitters cut differently."""
    return any(
        gold in found or (found in gold and len(found) >= share * len(gold))
        for gold in filter(None, map(letters, gold_sentences))
        for found in (letters(item["text"]) for item in evidence)
    )


def report(name: str, outcomes: list[bool]) -> None:
    """Print a rate with its 95% Wilson interval."""
    if not outcomes:
        return
    count, z = len(outcomes), 1.96
    rate = sum(outcomes) / count
    centre = (rate + z**2 / (2 * count)) / (1 + z**2 / count)
    margin = z * math.sqrt(rate * (1 - rate) / count + z**2 / (4 * count**2)) / (1 + z**2 / count)
    print(f"{name:<52} {rate:.3f}  ({centre - margin:.3f} to {centre + margin:.3f}, {count:,} claims)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--results", type=Path, help="score this output of `derec verify --json` instead of verifying")
    arguments = parser.parse_args()
    claims = read_jsonl(arguments.data / "claims.jsonl")
    if arguments.results:
        results = read_jsonl(arguments.results)
    else:
        verify = derec_pipeline.load(corpus=arguments.data / "articles.jsonl")
        results = list(tqdm(verify(row["claim"] for row in claims), total=len(claims), disable=None))
    if [result["claim"] for result in results] != [row["claim"] for row in claims]:
        parser.error("the results are not those of these claims")

    pairs = list(zip(claims, results, strict=True))
    for name, share in (("whole", 1.0), ("at least half of it", 0.5)):
        found = [holds_gold(result["evidence"], row["gold_sentences"], share) for row, result in pairs]
        report(f"Gold sentence in the top 10, {name}", found)
    report(
        "The likelier of supported and refuted is right",
        [max(SIDES.values(), key=result["scores"].get) == SIDES[row["label"]] for row, result in pairs],
    )
    decided = [result["label"] == SIDES[row["label"]] for row, result in pairs if result["label"] in SIDES.values()]
    report("The verdict is supported or refuted", [result["label"] in SIDES.values() for result in results])
    report("Such a verdict is right", decided)


if __name__ == "__main__":
    main()
