"""Fit the head for other languages, and write it to derec_pipeline/inference/weighing_fitted_multilingual.py.

It is fitted on the English sets of fit_weighing.py, and on a quarter of them again with the claims translated. Nothing
of MEMERAG is used.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from fit_weighing import Claims, Sample, Signals, Texts, examples, fit, logits, unweighted, write
from remembered import load_remembering

from derec_pipeline.inference import weighing_fitted_multilingual
from derec_pipeline.inference.labels import REFUTED, SUPPORTED
from derec_pipeline.inference.languages import MULTILINGUAL
from derec_pipeline.inference.signals_multilingual import unsure_gap

STRICTNESS, TRANSLATED = "alone, gap", "alone, gap, translated"
WRONG_ONES_TO_FAIL = 0.8
Weights = dict[str, list[float]]


class LoneSentences:
    """The sentences of RAGTruth's texts about prose, as if each were checked on its own."""

    def __init__(self, sets: Sequence[Claims | Texts]) -> None:
        rows, faults = [], []
        for texts in sets:
            if isinstance(texts, Texts) and texts.faulty is not None:
                for values, is_faulty in zip(texts.signals.table.tolist(), texts.faulty.tolist(), strict=True):
                    row = dict(zip(texts.signals.names, values, strict=True))
                    if not row["rows"]:
                        gap = unsure_gap(row["support"], row["contradiction"], row["covered"])
                        rows.append(row | {"long text": 0, STRICTNESS: gap, TRANSLATED: gap * row["translated"]})
                        faults.append(is_faulty)
        self._signals, self._faulty = Signals(rows), torch.tensor(faults)

    def right_ones_that_pass(self, weights: Weights) -> float:
        return self._passes(weights)[~self._faulty].double().mean().item()

    def wrong_ones_that_fail(self, weights: Weights) -> float:
        return 1 - self._passes(weights)[self._faulty].double().mean().item()

    def _passes(self, weights: Weights) -> torch.Tensor:
        return logits(self._signals, torch.tensor(list(weights.values()), dtype=torch.float64)).argmax(1) == 0


def shifted(weights: Weights, name: str, gap: Callable[[Weights], float]) -> Weights:
    """With this signal's two weights moved together to where the gap is nearest to 0."""
    steps = (step / 100 for step in range(-1_000, 1_001))
    moved = (weights | {name: [weight + step for weight in weights[name]]} for step in steps)
    return min(moved, key=lambda own: abs(gap(own)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data
    verifier = unweighted(load_remembering(language=MULTILINGUAL))
    english = list(examples(verifier, data, Sample()))
    translated = list(examples(verifier, data, Sample(0.25, translates=True)))
    set_later = [(name, label) for name in (STRICTNESS, TRANSLATED) for label in (SUPPORTED, REFUTED)]
    # The long texts' labels do not tell refuted from unsupported, so they would teach that nothing in one is refuted.
    weights = fit(english + translated, [*set_later, ("long text", REFUTED)])

    # Two thresholds: how many wrong sentences fail, and that a right one passes as often in translation.
    ours, theirs = LoneSentences(english), LoneSentences(translated)
    weights = shifted(weights, STRICTNESS, lambda own: ours.wrong_ones_that_fail(own) - WRONG_ONES_TO_FAIL)
    weights = shifted(
        weights, TRANSLATED, lambda own: theirs.right_ones_that_pass(own) - ours.right_ones_that_pass(own)
    )
    for name, own in (("In English", ours), ("Translated", theirs)):
        passing, failing = own.right_ones_that_pass(weights), own.wrong_ones_that_fail(weights)
        print(f"{name}, {passing:.0%} of right sentences pass, and {failing:.0%} of wrong ones fail")
    write(weights, "MULTILINGUAL_WEIGHTS", weighing_fitted_multilingual, Path(__file__).name)


if __name__ == "__main__":
    main()
