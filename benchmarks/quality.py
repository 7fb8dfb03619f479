"""Verdicts on public sets of answers and of claims, beside release d075930's, or with another setting.

DATA holds grounding/, infotabs/, fm2/, climate-fever/, healthver/ and wice/. Everything is reported on the part of each
set that nothing was fitted or chosen on. The release's verdicts come from the path that its checkpoints still take.
"""

import argparse
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from answer_sets import ANSWER_SETS, Answer, answers, infotabs, sampled
from intervals import Measure, compare, resampled, shown
from labelled_sets import COUNTS_AS, SETS, Case, fm2, on_other_subjects, with_search
from remembered import load_remembering

from derec_pipeline import Report, Result
from derec_pipeline.data.gold import finds_gold
from derec_pipeline.evaluation.calibration import calibration_error, fit_calibration, outcomes, reliability
from derec_pipeline.evaluation.metric import scores
from derec_pipeline.evaluation.report import render_reliability
from derec_pipeline.inference.checking import as_report, as_text
from derec_pipeline.inference.checkpoint_loading import LoadedVerifier
from derec_pipeline.inference.labels import NLI_LABELS, NOT_ENOUGH_EVIDENCE, REFUTED, SUPPORTED
from derec_pipeline.inference.text_layout import sentences_as_written

Methods = Mapping[str, LoadedVerifier]

EVERY_SET = [*ANSWER_SETS, *SETS, "other-subjects", "infotabs"]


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
        read = ([item for item in result["evidence"] if item["read"]] for result in results)
        self.found = np.array([finds_gold(own, case.gold) for case, own in zip(cases, read, strict=True)])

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
        }


def on_claims(name: str, methods: Methods, data: Path, most: int | None, calibrate: bool) -> None:
    labelled = SETS[name](data)

    def outcome(verifier: LoadedVerifier, cases: list[Case]) -> Outcome:
        return Outcome(name, cases, list(with_search(verifier, name, labelled).verify(labelled.inputs(cases))))

    cases = labelled.part("report")[:most]
    found = {method: outcome(verifier, cases) for method, verifier in methods.items()}
    compare(name, {method: own.measures() for method, own in found.items()}, len(cases))
    report_agreement(*(own.shares.argmax(1).tolist() for own in found.values()))
    if calibrate:
        method = list(methods)[-1]
        print(f"  {method}, calibrated for 90% on {len(labelled.part('choose'))} other claims")
        report_calibration(outcome(methods[method], labelled.part("choose")), found[method])


def report_calibration(known: Outcome, held: Outcome) -> None:
    two_sided = NLI_LABELS.index(NOT_ENOUGH_EVIDENCE) not in known.targets
    fit = fit_calibration(known.logits, known.targets, NLI_LABELS, 0.9, two_sided)
    sure, right = outcomes(fit.probabilities(held.logits, NLI_LABELS), held.targets)
    error = resampled(lambda rows: calibration_error(sure[rows], right[rows]), len(sure))
    found = reliability(sure, right, sure >= (fit.threshold or 0))
    print(f"    {fit}\n    error {shown(error)}. {render_reliability(found)}", flush=True)


def on_answers(name: str, methods: Methods, data: Path, most: int | None) -> None:
    given = sampled(answers(data, name, "report"), most)
    right = np.array([answer.supported for answer in given])

    def measures(passed: np.ndarray) -> dict[str, Measure]:
        caught = ~passed & ~right
        return {
            "balanced accuracy": balanced_accuracy(passed, right),
            "right ones that pass": lambda rows: passed[rows][right[rows]].mean(),
            "wrong ones that fail": lambda rows: caught[rows][~right[rows]].mean(),
            "F1 of failing": lambda rows: 2 * caught[rows].sum() / ((~passed[rows]).sum() + (~right[rows]).sum()),
        }

    found = {method: measures(passes(verifier, given)) for method, verifier in methods.items()}
    compare(f"{name} ({(~right).sum()} wrong)", found, len(given), [answer.line for answer in given])
    if all(verifier.settings.weighing for verifier in methods.values()):
        by_method = ([s["label"] for r in reports(own, given) for s in r["sentences"]] for own in methods.values())
        report_agreement(*by_method)


def report_agreement(first: Sequence[object], second: Sequence[object]) -> None:
    same = sum(ours == theirs for ours, theirs in zip(first, second, strict=True))
    print(f"  {same:,} of {len(first):,} verdicts are the same, {same / len(first):.1%}", flush=True)


def reports(verifier: LoadedVerifier, given: Sequence[Answer]) -> list[Report]:
    texts = (as_text(answer.as_input(), verifier.settings, embedder=verifier.embedder) for answer in given)
    return [as_report(*checked) for checked in verifier.check(texts)]


def balanced_accuracy(passed: np.ndarray, right: np.ndarray) -> Measure:
    return lambda rows: (passed[rows][right[rows]].mean() + (~passed)[rows][~right[rows]].mean()) / 2


def passes(verifier: LoadedVerifier, given: Sequence[Answer]) -> np.ndarray:
    if verifier.settings.weighing is not None:
        return np.array([report["passed"] for report in reports(verifier, given)])
    # The release's `check_text` had to support every sentence. It is spared those after an answer's first failure.
    passed = np.ones(len(given), bool)
    sentences = [[answer.text[start:end] for start, end in sentences_as_written(answer.text)] for answer in given]
    documents = [[d if isinstance(d, str) else json.dumps(d, indent=2) for d in answer.documents] for answer in given]
    for turn in range(max(map(len, sentences))):
        rows = [row for row in np.flatnonzero(passed) if turn < len(sentences[row])]
        results = verifier.verify({"claim": sentences[row][turn], "documents": documents[row]} for row in rows)
        passed[rows] = [result["label"] == SUPPORTED for result in results]
    return passed


def on_other_corpora(methods: Methods, data: Path, most: int | None) -> None:
    articles = fm2(data)
    claims = [case.claim for case in articles.part("report")[: most or 200]]
    for size in (20, 200):
        searching = {method: on_other_subjects(own, articles, "report", size) for method, own in methods.items()}
        sides = {m: [r["label"] in (SUPPORTED, REFUTED) for r in own.verify(claims)] for m, own in searching.items()}
        count = next(own.index.count_documents() for own in searching.values() if own.index)
        compare(f"fm2 against {count} other articles", _shares("takes a side", sides), len(claims))


def on_records(methods: Methods, data: Path, most: int | None) -> None:
    """The release reads a record as indented JSON."""
    rows = infotabs(data, "report")[:most]
    inputs = [{"claim": r["claim"], "documents": [json.dumps(r["record"], indent=2, ensure_ascii=False)]} for r in rows]
    right = {
        method: [result["label"] == row["label"] for result, row in zip(verifier.verify(inputs), rows, strict=True)]
        for method, verifier in methods.items()
    }
    compare("infotabs", _shares("right", right), len(rows), [row["table"] for row in rows])


def _shares(title: str, found: Mapping[str, list[bool]]) -> dict[str, dict[str, Measure]]:
    def share(values: np.ndarray) -> Measure:
        return lambda rows: values[rows].mean()

    return {method: {title: share(np.array(values))} for method, values in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--sets", nargs="+", choices=EVERY_SET, default=EVERY_SET)
    setting = parser.add_mutually_exclusive_group()
    for flag in ("--accurate", "--quick"):
        setting.add_argument(flag, action="store_true", help="compare the default with it, not with the release")
    parser.add_argument("--most", type=int, metavar="N", help="a sample of each set, of at most this size")
    parser.add_argument("--calibrate", action="store_true", help="also calibrate on each set of claims' other part")
    parser.add_argument("--dtype", default="float32")
    arguments = parser.parse_args()
    default = load_remembering(dtype=arguments.dtype)
    if arguments.accurate:
        methods = {"default": default, "accurate": load_remembering(accurate=True, dtype=arguments.dtype)}
    elif arguments.quick:
        methods = {"default": default, "quick": load_remembering(quick=True, dtype=arguments.dtype)}
    else:
        methods = {"release": replace(default, settings=replace(default.settings, weighing=None)), "default": default}
    for name in arguments.sets:
        if name in ANSWER_SETS:
            on_answers(name, methods, arguments.data, arguments.most)
        elif name in SETS:
            on_claims(name, methods, arguments.data, arguments.most, arguments.calibrate)
        elif name == "infotabs":
            on_records(methods, arguments.data, arguments.most)
        else:
            on_other_corpora(methods, arguments.data, arguments.most)


if __name__ == "__main__":
    main()
