"""Verdicts in other languages, by the English models and by the multilingual ones.

DATA holds memerag/ and fm2/. Everything is reported on the part of each set that nothing was fitted or chosen on.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from answer_sets import MEMERAG_LANGUAGES, memerag
from contest import Contestant
from intervals import resampled, shown
from labelled_sets import fm2
from quality import Methods, Outcome, balanced_accuracy
from translated import translated

from derec_pipeline.inference.labels import SUPPORTED
from derec_pipeline.inference.languages import ENGLISH, MULTILINGUAL


def on_memerag(methods: Methods, data: Path, part: str) -> None:
    """Each labelled sentence is checked as an answer of its own. Sentences of one line are resampled together."""
    print(f"Balanced accuracy: {', '.join(methods)}, paired difference, multilingual as lone claims")
    by_language = {}
    for seed, language in enumerate(MEMERAG_LANGUAGES):
        given = memerag(data, language, part)
        right, lines = np.array([answer.supported for answer in given]), [answer.line for answer in given]
        inputs = [answer.as_input() for answer in given]
        passed = [np.array([report["passed"] for report in own.results(inputs)]) for own in methods.values()]
        as_claims = methods[MULTILINGUAL].results([{"claim": own.text, "documents": own.documents} for own in given])
        passed.append(np.array([result["label"] == SUPPORTED for result in as_claims]))
        by_language[language] = [resampled(balanced_accuracy(own, right), len(given), lines, seed) for own in passed]
        _print_row(f"{language}, {len(given)} ({(~right).sum()} wrong)", *by_language[language])
        print(f"    {passed[1][right].mean():.0%} of right ones pass, and {passed[1][~right].mean():.0%} of wrong ones")
    _print_row("mean without en", *np.mean([own for code, own in by_language.items() if code != ENGLISH], axis=0))


def across_languages(methods: Methods, data: Path, part: str, most: int) -> None:
    """FoolMeTwice's claims, as they are and translated, each searched for in all its English articles."""
    articles = fm2(data)
    cases = articles.part(part)[:most]
    in_others = [
        replace(case, claim=text) for case, text in zip(cases, translated([c.claim for c in cases]), strict=True)
    ]
    for name, own in (("English claims", cases), ("Translated claims", in_others)):
        results = (method.results(articles.inputs(own), articles.documents) for method in methods.values())
        outcomes = [Outcome("fm2", own, found) for found in results]
        print(f"\n{name}, {len(own)}: {', '.join(methods)}, paired difference")
        for title in ("gold sentence read", "macro-F1", "takes a side", "and is right"):
            _print_row(title, *(resampled(outcome.measures()[title], len(own)) for outcome in outcomes))


def _print_row(title: str, first: np.ndarray, second: np.ndarray, *others: np.ndarray) -> None:
    cells = [shown(first), shown(second), shown(second - first, "+"), *map(shown, others)]
    print(f"  {title:<24}" + "".join(f"{cell:<26}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--part", choices=["choose", "report"], default="report")
    parser.add_argument("--most", type=int, default=200, metavar="N", help="claims of FoolMeTwice")
    arguments = parser.parse_args()
    methods = {"English models": Contestant(), MULTILINGUAL: Contestant(options={"language": MULTILINGUAL})}
    on_memerag(methods, arguments.data, arguments.part)
    across_languages(methods, arguments.data, arguments.part, arguments.most)


if __name__ == "__main__":
    main()
