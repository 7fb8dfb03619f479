"""Verdicts with `language="multilingual"`, within a language and across two: alone, or beside a release's.

DATA holds memerag/, grounding/ and fm2/.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from answer_sets import MEMERAG_LANGUAGES, REPLIES, Answer, answers, memerag, sampled
from contest import Contestant
from intervals import Measure, compare, print_row, resampled
from labelled_sets import PARTS, fm2, read_jsonl
from quality import Methods, Outcome, balanced_accuracy
from translated import translated

from derec_pipeline import Report
from derec_pipeline.inference.languages import ENGLISH, MULTILINGUAL
from derec_pipeline.inference.passages import sentences_of

_SENTENCES = 200
_CLAIMS = 200


def on_memerag(methods: Methods, data: Path) -> None:
    """Each labelled sentence is checked as an answer of its own. Sentences of one line are resampled together."""
    for parts in (["report"], PARTS):
        print(f"\nMEMERAG, {' and '.join(parts)}, balanced accuracy: {', '.join(methods)}")
        by_language = {}
        for seed, language in enumerate(MEMERAG_LANGUAGES):
            given = {part: memerag(data, language, part) for part in parts}
            right = np.array([answer.supported for own in given.values() for answer in own])
            lines = [(part, answer.line) for part, own in given.items() for answer in own]
            reports = [[r for own in given.values() for r in _reports(method, own)] for method in methods.values()]
            passed = [np.array([report["passed"] for report in own]) for own in reports]
            found = [resampled(balanced_accuracy(own, right), len(right), lines, seed) for own in passed]
            print_row(f"{language}, {len(right)} ({(~right).sum()} wrong)", found)
            print(
                f"    {passed[-1][right].mean():.0%} of right ones pass, and {passed[-1][~right].mean():.0%} of wrong"
            )
            by_language[language] = found
        print_row("mean without en", np.mean([own for code, own in by_language.items() if code != ENGLISH], axis=0))


def on_translated_answers(methods: Methods, data: Path) -> None:
    """English answers, as they are and translated, against the same English documents."""
    sentences = sampled(_sentences(answers(data, "ragtruth-qa", "report")), _SENTENCES)
    by_t5 = translated([answer.text for answer in sentences])
    replies = answers(data, REPLIES, "report")
    lines = read_jsonl(Path(__file__).with_name("replies-translated.jsonl"))
    written = [(text, line["question"]) for line in lines for text in line["texts"]]
    sets = {
        "RAGTruth's sentences": (sentences, [replace(a, text=text) for a, text in zip(sentences, by_t5, strict=True)]),
        "Replies": (replies, [replace(a, text=t, question=q) for a, (t, q) in zip(replies, written, strict=True)]),
    }
    for name, forms in sets.items():
        right, groups = np.array([answer.supported for answer in forms[0]]), [answer.line for answer in forms[0]]
        for method, contestant in methods.items():
            within, across = (_reports(contestant, own) for own in forms)
            found = {"within": _measures(within, within, right), "across": _measures(across, within, right)}
            compare(f"{name} ({(~right).sum()} wrong), {method}", found, len(right), groups)


def _sentences(given: Sequence[Answer]) -> list[Answer]:
    """Each sentence as an answer of its own, which is wrong if a marked span touches it."""
    return [
        replace(answer, text=answer.text[a:b], supported=not any(c < b and a < d for c, d in answer.faults or []))
        for answer in given
        for a, b in sentences_of(answer.text)
    ]


def _measures(reports: Sequence[Report], within: Sequence[Report], right: np.ndarray) -> dict[str, Measure]:
    passed, score = (np.array([report[key] for report in reports]) for key in ("passed", "score"))
    passed_within = np.array([report["passed"] for report in within])

    def failing_at_same_rate(rows: np.ndarray) -> float:
        """With the cut-off at which as many right ones pass as do within the language."""
        own, is_right = score[rows], right[rows]
        cut_off = np.quantile(own[is_right], 1 - passed_within[rows][is_right].mean())
        return float((own[~is_right] <= cut_off).mean())

    return {
        "right ones that pass": lambda rows: passed[rows][right[rows]].mean(),
        "wrong ones that fail": lambda rows: (~passed)[rows][~right[rows]].mean(),
        "at the same pass rate": failing_at_same_rate,
    }


def on_translated_claims(methods: Methods, data: Path) -> None:
    """FoolMeTwice's claims, as they are and translated, each searched for in all its English articles."""
    articles = fm2(data)
    cases = articles.part("report")[:_CLAIMS]
    texts = translated([case.claim for case in cases])
    in_others = [replace(case, claim=text) for case, text in zip(cases, texts, strict=True)]
    for name, own in (("English claims", cases), ("Translated claims", in_others)):
        results = {key: method.results(articles.inputs(own), articles.documents) for key, method in methods.items()}
        compare(name, {key: Outcome("fm2", own, found).measures() for key, found in results.items()}, len(own))


def _reports(method: Contestant, given: Sequence[Answer]) -> list[Report]:
    return method.results([answer.as_input() for answer in given])


SETS = {"memerag": on_memerag, "answers": on_translated_answers, "claims": on_translated_claims}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--release", type=Path, metavar="CHECKOUT", help="compare with its multilingual models")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    arguments = parser.parse_args()
    options = {"language": MULTILINGUAL}
    methods = {"release": Contestant(arguments.release.resolve(), options)} if arguments.release else {}
    methods["checker"] = Contestant(options=options)
    for name in arguments.sets:
        SETS[name](methods, arguments.data)


if __name__ == "__main__":
    main()
