"""Whether the sentence that an explanation ranks first matters more than the nearest one, on FoolMeTwice."""

import argparse
from pathlib import Path

import numpy as np
from intervals import resampled_mean, shown
from labelled_sets import candidates, fm2
from race import timed

import derec_pipeline
from derec_pipeline.cli.options import prepare_models
from derec_pipeline.data.gold import holds_gold
from derec_pipeline.inference.labels import CONFLICTING


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--claims", type=int, default=48)
    parser.add_argument("--dtype", default="float32")
    arguments = parser.parse_args()
    prepare_models(None)
    verify, labelled = derec_pipeline.load(dtype=arguments.dtype, top_k=10), fm2(arguments.data)
    cases = labelled.part("report")[: arguments.claims]
    inputs = candidates("fm2", labelled, cases, verify.verifier.embedder)
    plain, _ = timed(verify, inputs)
    seconds, results = timed(lambda: verify(inputs, explain=True))
    print(f"{len(cases)} claims; explaining takes {seconds / plain:.1f}x the time. Percent or points:")

    rows = []
    for pick in (lambda item: item["score"], lambda item: item["influence"]):
        chosen = [max(result["evidence"], key=pick) for result in results]
        rest = [
            r | {"evidence": [e for e in r["evidence"] if e is not c]} for r, c in zip(results, chosen, strict=True)
        ]
        rows.append(
            [
                (
                    old["score"] - new["scores"][old["label"]],
                    old["label"] != new["label"],
                    holds_gold(item["text"], case.gold),
                )
                for old, new, item, case in zip(results, verify(rest), chosen, cases, strict=True)
            ]
        )
    print(f"{'':<32}{'the nearest':<24}{'the most influential':<24}paired difference")
    for column, title in enumerate(
        ["without it the probability falls", "without it the verdict changes", "it is gold"]
    ):
        nearest, first = (resampled_mean(np.array(own)[:, column]) for own in rows)
        print(f"{title:<34}{shown(nearest):<24}{shown(first):<24}{shown(first - nearest, '+')}")
    for flagged in (True, False):
        right = [
            r["label"] == c.label
            for r, c in zip(results, cases, strict=True)
            if (CONFLICTING in r["doubts"]) == flagged
        ]
        print(
            f"evidence {'pulls' if flagged else 'does not pull'} both ways: {sum(right)} of {len(right)} verdicts right"
        )


if __name__ == "__main__":
    main()
