"""Verdicts on sets of answers and of claims: alone, beside a release's, or beside another setting's.

DATA holds grounding/, infotabs/, fm2/, climate-fever/, healthver/ and wice/. Everything is reported on the part of each
set that nothing was fitted or chosen on.
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from answer_sets import ANSWER_SETS, RECENT, REPLIES, Answer, answers, infotabs, sampled
from contest import Contestant
from intervals import Measure, auroc, compare, print_row, resampled
from labelled_sets import COUNTS_AS, SETS, Case, fm2, other_articles

from derec_pipeline import Report, Result
from derec_pipeline.data.gold import finds_gold
from derec_pipeline.evaluation.calibration import calibration_error, outcomes
from derec_pipeline.evaluation.metric import scores
from derec_pipeline.inference.checking import fails
from derec_pipeline.inference.comparison import spans_of
from derec_pipeline.inference.labels import NLI_LABELS, REFUTED, SUPPORTED

Methods = Mapping[str, Contestant]

EVERY_SET = [*ANSWER_SETS, RECENT, REPLIES, *SETS, "infotabs", "other-subjects"]


class Outcome:
    def __init__(self, name: str, cases: Sequence[Case], results: Sequence[Result]) -> None:
        self.targets = np.array([NLI_LABELS.index(case.label) for case in cases])
        self.shares = np.array([[result["scores"][label] for label in NLI_LABELS] for result in results])
        self.sides = self.shares[:, :2].argmax(1) == self.targets
        for label, counted in COUNTS_AS.get(name, {}).items():
            self.shares[:, NLI_LABELS.index(counted)] += self.shares[:, NLI_LABELS.index(label)]
            self.shares[:, NLI_LABELS.index(label)] = 0
        self.has_gold = np.array([bool(case.gold) for case in cases])
        read = ([item for item in result["evidence"] if item["read"]] for result in results)
        self.found = np.array([finds_gold(own, case.gold) for case, own in zip(cases, read, strict=True)])

    def measures(self) -> dict[str, Measure]:
        predicted, (sure, right) = self.shares.argmax(1), outcomes(self.shares, self.targets)
        present = np.unique(self.targets)
        found: dict[str, Measure] = {
            "right side": lambda rows: self.sides[rows][self.targets[rows] < 2].mean(),
            "accuracy": lambda rows: right[rows].mean(),
            "macro-F1": lambda rows: scores(self.targets[rows], predicted[rows], 3)["class_f1"][present].mean(),
            "takes a side": lambda rows: (predicted[rows] < 2).mean(),
            "and is right": lambda rows: right[rows][predicted[rows] < 2].mean(),
            "calibration error": lambda rows: calibration_error(sure[rows], right[rows]),
        }
        if self.has_gold.any():
            found["gold sentence read"] = lambda rows: self.found[rows][self.has_gold[rows]].mean()
        return found


def on_claims(name: str, methods: Methods, data: Path, most: int | None) -> None:
    labelled = SETS[name](data)
    cases = labelled.part("report")[:most]
    corpus = None if cases[0].sources else labelled.documents
    _compare_claims(name, cases, {m: own.results(labelled.inputs(cases), corpus) for m, own in methods.items()})


def on_records(methods: Methods, data: Path, most: int | None) -> None:
    rows = infotabs(data, "report")[:most]
    inputs = [{"claim": row["claim"], "documents": [{"record": row["record"]}]} for row in rows]
    cases = [Case(row["claim"], row["label"], [], row["table"]) for row in rows]
    _compare_claims("infotabs", cases, {method: own.results(inputs) for method, own in methods.items()})


def _compare_claims(name: str, cases: Sequence[Case], results: Mapping[str, Sequence[Result]]) -> None:
    compare(name, {method: Outcome(name, cases, own).measures() for method, own in results.items()}, len(cases))
    report_agreement(*([result["label"] for result in own] for own in results.values()))


def on_other_subjects(methods: Methods, data: Path, most: int | None) -> None:
    articles = fm2(data)
    claims = [{"claim": case.claim} for case in articles.part("report")[: most or 200]]
    corpus = other_articles(articles, "report")

    def measures(results: Sequence[Result]) -> dict[str, Measure]:
        sides = np.array([result["label"] in (SUPPORTED, REFUTED) for result in results])
        return {"takes a side": lambda rows: sides[rows].mean()}

    found = {method: measures(own.results(claims, corpus)) for method, own in methods.items()}
    compare(f"fm2 against {len(corpus)} other articles", found, len(claims))


def on_answers(name: str, methods: Methods, data: Path, most: int | None) -> list[np.ndarray]:
    """Returns each method's resampled balanced accuracy, for the mean of the sets."""
    given = sampled(answers(data, name, "report"), most)
    reports = {method: own.results([answer.as_input() for answer in given]) for method, own in methods.items()}
    found = {method: _measures(given, own) for method, own in reports.items()}
    wrong = sum(not answer.supported for answer in given)
    lines, seed = [answer.line for answer in given], EVERY_SET.index(name)
    compare(f"{name} ({wrong} wrong)", found, len(given), lines)
    report_agreement(*([report["passed"] for report in own] for own in reports.values()))
    return [resampled(own["balanced accuracy"], len(given), lines, seed) for own in found.values()]


def _measures(given: Sequence[Answer], reports: Sequence[Report]) -> dict[str, Measure]:
    right = np.array([answer.supported for answer in given])
    passed, score = (np.array([report[key] for report in reports]) for key in ("passed", "score"))
    caught = ~passed & ~right
    found: dict[str, Measure] = {
        "balanced accuracy": balanced_accuracy(passed, right),
        "right ones that pass": lambda rows: passed[rows][right[rows]].mean(),
        "wrong ones that fail": lambda rows: caught[rows][~right[rows]].mean(),
        "F1 of failing": lambda rows: 2 * caught[rows].sum() / ((~passed[rows]).sum() + (~right[rows]).sum()),
        "AUROC of the score": auroc(score, right),
    }
    if given[0].faults is not None:
        both, ours, theirs = np.array(list(map(_characters, given, reports))).T
        found["span F1"] = lambda rows: 2 * both[rows].sum() / (ours[rows].sum() + theirs[rows].sum())
    return found


def _characters(answer: Answer, report: Report) -> tuple[int, int, int]:
    """How many are in both, in a finding, and in a marked span. A failed sentence without findings counts whole."""
    failed = filter(fails, report["sentences"])
    spans = (span for own in failed for span in spans_of(own["findings"]) or [(own["start"], own["end"])])
    ours = {at for span in spans for at in range(*span)}
    theirs = {at for span in answer.faults or [] for at in range(*span)}
    return len(ours & theirs), len(ours), len(theirs)


def balanced_accuracy(passed: np.ndarray, right: np.ndarray) -> Measure:
    return lambda rows: (passed[rows][right[rows]].mean() + (~passed)[rows][~right[rows]].mean()) / 2


def report_agreement(first: Sequence[object], *others: Sequence[object]) -> None:
    for other in others:
        same = sum(ours == theirs for ours, theirs in zip(first, other, strict=True))
        print(f"  {same:,} of {len(first):,} verdicts are the same, {same / len(first):.1%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--release", type=Path, metavar="CHECKOUT", help="compare with it, in the same setting")
    parser.add_argument("--setting", choices=["quick", "accurate"], help="without a release, compare with the default")
    parser.add_argument("--sets", nargs="+", choices=EVERY_SET, default=EVERY_SET)
    parser.add_argument("--most", type=int, metavar="N", help="a sample of each set, of at most this size")
    arguments = parser.parse_args()
    options = {arguments.setting: True} if arguments.setting else {}
    methods = {"release": Contestant(arguments.release.resolve(), options)} if arguments.release else {}
    if arguments.setting and not arguments.release:
        methods["default"] = Contestant()
    methods[arguments.setting or "default"] = Contestant(options=options)
    accuracies = {}
    for name in arguments.sets:
        if name in SETS:
            on_claims(name, methods, arguments.data, arguments.most)
        elif name == "infotabs":
            on_records(methods, arguments.data, arguments.most)
        elif name == "other-subjects":
            on_other_subjects(methods, arguments.data, arguments.most)
        else:
            accuracies[name] = on_answers(name, methods, arguments.data, arguments.most)
    for names in (ANSWER_SETS, (*ANSWER_SETS, RECENT, REPLIES)):
        if accuracies.keys() >= set(names):
            print(f"\nThe mean of {', '.join(names)}")
            print_row("balanced accuracy", np.mean([accuracies[name] for name in names], axis=0))


if __name__ == "__main__":
    main()
