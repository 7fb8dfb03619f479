"""Where verdicts fail: on pairs made from templates, whose labels follow from how they are made, and on corpora that
lack the truth. DATA holds fm2/."""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from labelled_sets import candidates, fm2

import derec_pipeline
from derec_pipeline.cli.options import prepare_models
from derec_pipeline.inference.labels import NOT_ENOUGH_EVIDENCE, REFUTED, SUPPORTED

PLACES = ("museum", "bridge", "library", "station", "theatre", "school", "harbour", "hospital", "stadium", "market")
# The evidence, a claim that it supports, and one that it refutes. a < b < c, and y1 < y2 < y3.
TEMPLATES = {
    "a number, copied": [
        ("The {p} cost {b} million.", "The cost of the {p} was {b} million.", "The cost of the {p} was {c} million.")
    ],
    "numbers, compared": [
        ("The {p} cost {b} million.", "The {p} cost more than {a} million.", "The {p} cost more than {c} million."),
        ("The {p} cost {b} million.", "The {p} cost under {c} million.", "The {p} cost under {a} million."),
    ],
    "numbers, added": [
        ("The {p} employs {a} men and {b} women.", "The {p} employs {sum} people.", "The {p} employs {wrong} people.")
    ],
    "dates, ordered": [
        ("The {p} opened in {y2}.", "The {p} opened before {y3}.", "The {p} opened before {y1}."),
        ("The {p} opened in {y2}.", "The {p} opened after {y1}.", "The {p} opened after {y3}."),
    ],
    "dates, subtracted": [
        (
            "The {p} opened in {y1} and closed in {y2}.",
            "The {p} was open for {span} years.",
            "The {p} was open for {longer} years.",
        )
    ],
    "negation": [
        (
            "The council rejected the plan for a {p}.",
            "The plan for a {p} was not approved.",
            "The plan for a {p} was not rejected.",
        ),
        ("It is not true that the {p} never opened.", "The {p} opened.", "The {p} did not open."),
    ],
    "a denied rumour": [
        (
            "A post claims that the {p} burned down. Police found this to be false.",
            "The {p} did not burn down.",
            "The {p} burned down.",
        )
    ],
    "English, reworded": [
        (
            "The council bought the ferry in {y2}.",
            "The council paid for a ship.",
            "The council has never paid for a ship.",
        ),
        ("The bridge has been closed since {y2}.", "One cannot use the bridge.", "One can use the bridge."),
    ],
    "the same in German": [
        (
            "Der Rat kaufte {y2} die Fähre.",
            "Der Rat bezahlte für ein Schiff.",
            "Der Rat hat nie für ein Schiff bezahlt.",
        ),
        ("Die Brücke ist seit {y2} gesperrt.", "Man kann die Brücke nicht benutzen.", "Man kann die Brücke benutzen."),
    ],
    "the same in Chinese": [
        ("议会在{y2}年购买了渡轮。", "议会为一艘船付了钱。", "议会从未为任何船付过钱。"),
        ("这座桥自{y2}年起一直封闭。", "人们不能使用这座桥。", "人们可以使用这座桥。"),
    ],
}


def pairs(templates: list[tuple[str, str, str]]) -> Iterator[tuple[dict[str, object], str]]:
    draws = random.Random(0)
    for place in PLACES:
        (a, b, c), (y1, y2, y3) = (sorted(draws.sample(range(*span), 3)) for span in ((11, 400), (1890, 2020)))
        values = {"p": place, "a": a, "b": b, "c": c, "y1": y1, "y2": y2, "y3": y3}
        values |= {"sum": a + b, "wrong": a + b + 30, "span": y2 - y1, "longer": y2 - y1 + 20}
        for evidence, *claims in ([text.format(**values) for text in template] for template in templates):
            for claim, label in zip(claims, (SUPPORTED, REFUTED), strict=True):
                yield {"claim": claim, "evidence": [evidence]}, label


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--accurate", action="store_true")
    parser.add_argument("--dtype", default="float32")
    arguments = parser.parse_args()
    prepare_models(None)
    verify = derec_pipeline.load(accurate=arguments.accurate, dtype=arguments.dtype)
    for name, templates in TEMPLATES.items():
        inputs, labels = zip(*pairs(templates), strict=True)
        verdicts = [result["label"] for result in verify(inputs)]
        right, undecided = sum(map(str.__eq__, verdicts, labels)), verdicts.count(NOT_ENOUGH_EVIDENCE)
        print(f"{name:<22}{right} right, {len(labels) - right - undecided} wrong, {undecided} undecided")

    labelled = fm2(arguments.data)
    false = [case for case in labelled.part("report") if case.label == REFUTED][:40]
    found = candidates("fm2", labelled, false, verify.verifier.embedder)
    echoed = [own | {"evidence": [{"text": own["claim"], "score": 1.0}, *own["evidence"]]} for own in found]
    for title, given in (("its article", found), ("its article and a copy of itself", echoed)):
        results = verify(given, top_k=verify.verifier.settings.effective_top_k)
        print(f"a false claim against {title}:", dict(Counter(result["label"] for result in results)), flush=True)


if __name__ == "__main__":
    main()
