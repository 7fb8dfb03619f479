"""Evidence, verdicts and calibration on four public sets, by default and with the accurate setting.

DATA holds fm2/, climate-fever/, healthver/ and wice/. Calibration is fitted on the part of each set that settings were
chosen on, and everything is reported on the other.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from labelled_sets import COUNTS_AS, PARTS, SETS, Case, candidates

import derec_pipeline
from derec_pipeline import Result
from derec_pipeline.cli.options import prepare_models
from derec_pipeline.data.gold import finds_gold
from derec_pipeline.evaluation.calibration import calibration_error, fit_calibration, outcomes, reliability
from derec_pipeline.evaluation.metric import interval, scores
from derec_pipeline.evaluation.report import render_reliability
from derec_pipeline.inference.labels import NLI_LABELS, NO_RELEVANT_EVIDENCE, NOT_ENOUGH_EVIDENCE

Measure = Callable[[np.ndarray], float]  # of the claims at these positions

SETTINGS = ("default", "accurate")


class Outcome:
    def __init__(self, name: str, cases: Sequence[Case], results: Sequence[Result]) -> None:
        self.targets = np.array([NLI_LABELS.index(case.label) for case in cases])
        self.shares = np.array([[result["scores"][label] for label in NLI_LABELS] for result in results])
        self.sides = self.shares[:, :2].argmax(1) == self.targets
        for label, counted in COUNTS_AS.get(name, {}).items():
            self.shares[:, NLI_LABELS.index(counted)] += self.shares[:, NLI_LABELS.index(label)]
            self.shares[:, NLI_LABELS.index(label)] = 0
        self.logits = np.log(self.shares.clip(1e-300))
        self.has_gold = np.array([bool(case.gold) for case in cases])
        self.found = np.array([finds_gold(r["evidence"], case.gold) for case, r in zip(cases, results, strict=True)])
        self.unfounded = np.array([NO_RELEVANT_EVIDENCE in result["doubts"] for result in results])

    def measures(self) -> dict[str, Measure]:
        predicted, (sure, right) = self.shares.argmax(1), outcomes(self.shares, self.targets)
        present = np.unique(self.targets)
        return {
            "gold sentence read": lambda rows: self.found[rows][self.has_gold[rows]].mean(),
            "right side": lambda rows: self.sides[rows][self.targets[rows] < 2].mean(),
            "macro-F1": lambda rows: scores(self.targets[rows], predicted[rows], 3)["class_f1"][present].mean(),
            "takes a side": lambda rows: (predicted[rows] < 2).mean(),
            "and is right": lambda rows: right[rows][predicted[rows] < 2].mean(),
            "calibration error": lambda rows: calibration_error(sure[rows], right[rows]),
            "no relevant evidence": lambda rows: self.unfounded[rows].mean(),
        }


def resampled(measure: Measure, count: int) -> np.ndarray:
    """On all the claims, then on resamples of them that are the same in every call."""
    return np.array([*map(measure, [np.arange(count), *np.random.default_rng(0).integers(count, size=(2_000, count))])])


def resampled_mean(values: np.ndarray) -> np.ndarray:
    return resampled(lambda rows: values[rows].mean(), len(values))


def shown(values: np.ndarray, sign: str = "") -> str:
    return "{:{s}.1f} ({:{s}.1f} to {:{s}.1f})".format(100 * values[0], *interval(100 * values[1:]), s=sign)


def report_calibration(known: Outcome, held: Outcome) -> None:
    two_sided = NLI_LABELS.index(NOT_ENOUGH_EVIDENCE) not in known.targets
    fit = fit_calibration(known.logits, known.targets, NLI_LABELS, 0.9, two_sided)
    sure, right = outcomes(fit.probabilities(held.logits, NLI_LABELS), held.targets)
    error = resampled(lambda rows: calibration_error(sure[rows], right[rows]), len(sure))
    found = reliability(sure, right, sure >= (fit.threshold or 0))
    print(f"    {fit}\n    error {shown(error)}. {render_reliability(found)}")
    for share in (0.25, 0.5, 0.75, 1):

        def accuracy(rows: np.ndarray, share: float = share) -> float:
            return float(right[rows][np.argsort(-sure[rows])[: round(share * len(rows))]].mean())

        print(f"    right among the surest {share:.0%}: {shown(resampled(accuracy, len(sure)))}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--dtype", default="float32")
    arguments = parser.parse_args()
    prepare_models(None)
    # Naming the embedder tells the pipelines on which scale the given evidence was scored.
    options = {"embedder": "minilm", "dtype": arguments.dtype}
    pipelines = {name: derec_pipeline.load(accurate=name == "accurate", **options) for name in SETTINGS}
    for name in arguments.sets:
        labelled = SETS[name](arguments.data)
        found, seconds = {}, dict.fromkeys(SETTINGS, 0.0)
        for part in PARTS:
            cases = labelled.part(part)
            inputs = candidates(name, labelled, cases, pipelines["default"].verifier.embedder)
            for setting, verify in pipelines.items():
                start = time.perf_counter()
                found[part, setting] = Outcome(
                    name, cases, verify(inputs, top_k=verify.verifier.settings.effective_top_k)
                )
                seconds[setting] += time.perf_counter() - start
        cost = seconds["accurate"] / seconds["default"]
        print(f"\n{name}: {len(cases)} claims. Percent: default, accurate at {cost:.1f}x the time, paired difference")
        measures = [found["report", setting].measures() for setting in SETTINGS]
        for title in measures[0]:
            before, after = (resampled(own[title], len(cases)) for own in measures)
            print(f"  {title:<22}{shown(before):<22}{shown(after):<22}{shown(after - before, '+')}")
        for setting in SETTINGS:
            print(f"  {setting}, calibrated for 90% on {len(labelled.part('choose'))} other claims")
            report_calibration(found["choose", setting], found["report", setting])


if __name__ == "__main__":
    main()
