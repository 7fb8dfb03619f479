"""Fit the head that weighs a claim's signals, and write it to derec_pipeline/inference/weighing_fitted.py.

DATA holds fm2/, wice/, infotabs/, summedits/ and grounding/. Only the part of each set that is there to choose on is
used, and nothing of AggreFact, Climate-FEVER, HealthVer or MEMERAG.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import torch
from answer_sets import Answer, about_other_records, answers, infotabs, summedits
from labelled_sets import Case, altered_sentences, fm2, on_other_subjects, wice, with_search
from remembered import load_remembering
from torch.nn.functional import softplus
from translated import translated

from derec_pipeline.data.gold import finds_gold
from derec_pipeline.inference import weighing_fitted
from derec_pipeline.inference.batching import chunks
from derec_pipeline.inference.checking import as_text
from derec_pipeline.inference.checkpoint_loading import LoadedVerifier
from derec_pipeline.inference.claims import Claim, as_claim
from derec_pipeline.inference.labels import NLI_LABELS, NOT_ENOUGH_EVIDENCE, REFUTED, SUPPORTED
from derec_pipeline.inference.prediction import Prediction
from derec_pipeline.inference.verifier import Verifier
from derec_pipeline.inference.weighing import CONFLICTS, SIDE_WEIGHT, Weighing

T = TypeVar("T")

_RUN = 6  # neighbours share their documents, which are then embedded once
UNSUPPORTED = {REFUTED, NOT_ENOUGH_EVIDENCE}
SHRINKAGE = 0.3
# These are four times as large as the other signals.
LOG_ODDS = ("support", "contradiction", "side", "short, side", "rows, support", "rows, contradiction")


@dataclass(frozen=True)
class Sample:
    """How much of each set is used, and whether its claims are translated."""

    share: float = 1
    translates: bool = False

    def of(self, items: Sequence[T]) -> list[T]:
        return [item for number, item in enumerate(items) if number // _RUN * self.share % 1 < self.share]

    def predictions(self, verifier: Verifier, claims: Sequence[Claim]) -> list[Prediction]:
        if self.translates:
            texts = zip(claims, translated([claim.reading for claim in claims]), strict=True)
            claims = [replace(c, text=text, readings=[text] if c.readings else [], bare=None) for c, text in texts]
        return [found for batch in chunks(claims, 64) for found in verifier.predict(verifier.retrieve(batch))]


class Signals:
    def __init__(self, rows: Sequence[dict[str, float]]) -> None:
        self.names = list(rows[0])
        self.table = torch.tensor([list(row.values()) for row in rows], dtype=torch.float64)


def logits(signals: Signals, weights: torch.Tensor) -> torch.Tensor:
    """`Weighing.logits` for many claims at once, with gradients."""
    names, table = signals.names, signals.table
    supported, refuted = (table @ weights).T
    conflicts = table[:, [name in CONFLICTS for name in names]].any(1)
    capped = torch.minimum(refuted, supported - SIDE_WEIGHT * table[:, names.index("side")])
    return torch.stack([supported, torch.where(conflicts, refuted, capped), torch.zeros_like(supported)], 1)


@dataclass
class Claims:
    """Claims, each with the labels that would be right for it."""

    signals: Signals
    right: torch.Tensor
    weight: float

    @classmethod
    def of(cls, found: Sequence[Prediction], labels: Sequence[set[str]], weight: float = 1) -> "Claims":
        asked = [(own.signals, right) for own, right in zip(found, labels, strict=True) if own.signals]
        right = torch.tensor([[label in right for label in NLI_LABELS] for _, right in asked])
        return cls(Signals([signals for signals, _ in asked]), right, weight)

    def loss(self, weights: torch.Tensor, offset: torch.Tensor) -> torch.Tensor:
        shares = logits(self.signals, weights).log_softmax(1)
        return -self.weight * shares.masked_fill(~self.right, -1e9).logsumexp(1).sum()


@dataclass
class Texts:
    """Texts that fail by their worst sentence. The right and the wrong ones count the same in all."""

    signals: Signals
    text: torch.Tensor  # of each sentence
    supported: torch.Tensor  # for each text
    faulty: torch.Tensor | None  # for each sentence, where the set marks that

    @classmethod
    def of(cls, verifier: Verifier, given: Sequence[Answer], sample: Sample) -> "Texts":
        given = sample.of(given)
        texts = [as_text(answer.as_input(), verifier.settings, embedder=verifier.embedder) for answer in given]
        found = iter(sample.predictions(verifier, [claim for text in texts for claim in text.claims()]))
        signals, numbers, faulty, supported = [], [], [], list[bool]()
        for answer, text in zip(given, texts, strict=True):
            own = [(statement, next(found)) for statement in text.statements if not statement.skipped]
            asked = [(statement, one) for statement, one in own if one.signals and not statement.denies]
            for statement, one in asked:
                signals.append(one.signals)
                numbers.append(len(supported))
                faulty.append(any(a < statement.end and statement.start < b for a, b in answer.faults or []))
            supported += [answer.supported] if asked else []
        marks = None if given[0].faults is None else torch.tensor(faulty)
        return cls(Signals(signals), torch.tensor(numbers), torch.tensor(supported), marks)

    def loss(self, weights: torch.Tensor, offset: torch.Tensor) -> torch.Tensor:
        """Marked sentences teach which is worse than which. `offset` keeps their rarity from moving the threshold."""
        scores = logits(self.signals, weights)
        risk = (3 * scores[:, 1:]).logsumexp(1) / 3 - scores[:, 0]  # above 0, the sentence fails
        pooled = torch.zeros(len(self.supported), dtype=risk.dtype).index_add(0, self.text, (2 * risk).exp())
        worst = pooled.log() / 2
        share = self.supported.double().mean()
        loss = torch.where(self.supported, softplus(worst) / share, softplus(-worst) / (1 - share)).sum() / 2
        if self.faulty is None:
            return loss
        return loss + torch.where(self.faulty, 3 * softplus(-risk - offset), 0.3 * softplus(risk + offset)).sum()


def examples(verifier: LoadedVerifier, data: Path, sample: Sample) -> Iterator[Claims | Texts]:
    def verified(own: Verifier, inputs: Sequence[dict[str, Any]]) -> list[Prediction]:
        return sample.predictions(own, [as_claim(value, in_rows=True) for value in inputs])

    def true_or_false(found: list[Prediction], cases: list[Case], weight: float = 1) -> Claims:
        """Where no gold sentence was read, saying so is right too."""
        read = [[one.claim.evidence[position] for position in one.seen] for one in found]
        labels = [
            {c.label} | (set() if finds_gold(r, c.gold) else {NOT_ENOUGH_EVIDENCE})
            for r, c in zip(read, cases, strict=True)
        ]
        return Claims.of(found, labels, weight)

    def unfounded(found: list[Prediction], weight: float) -> Claims:
        return Claims.of(found, [{NOT_ENOUGH_EVIDENCE}] * len(found), weight)

    for name in ("ragtruth-qa", "ragtruth-summary", "ragtruth-data2txt"):
        yield Texts.of(verifier, answers(data, name, "choose"), sample)
    yield Texts.of(verifier, summedits(data), sample)

    articles = fm2(data)
    searching = with_search(verifier, "fm2", articles)
    many, cases = sample.of(replace(articles, most=(560, 0)).part("choose")), sample.of(articles.part("choose"))
    yield true_or_false(verified(searching, articles.inputs(many)), many)
    yield true_or_false(verified(verifier, articles.inputs([replace(c, sources=[c.group]) for c in cases])), cases)
    found = searching.index.search([case.claim for case in cases], 10) if searching.index else []
    given = [{"claim": case.claim, "evidence": evidence} for case, evidence in zip(cases, found, strict=True)]
    yield true_or_false(verified(verifier, given), cases, 0.5)
    for most, weight in ((200, 1.5), (20, 0.5)):
        yield unfounded(verified(on_other_subjects(verifier, articles, "choose", most), articles.inputs(cases)), weight)
    others = sorted({case.group for case in articles.part("report")})
    strangers = [replace(case, sources=[others[number % 40]]) for number, case in enumerate(cases[: len(cases) // 2])]
    yield unfounded(verified(verifier, articles.inputs(strangers)), 0.3)
    altered = sample.of(altered_sentences(articles))
    yield Claims.of(verified(verifier, altered), [UNSUPPORTED] * len(altered), 0.3)

    pages = wice(data)
    cases = sample.of(pages.part("choose"))
    labels = [{SUPPORTED} if case.label == SUPPORTED else UNSUPPORTED for case in cases]
    yield Claims.of(verified(verifier, pages.inputs(cases)), labels)
    rows = sample.of(infotabs(data, "choose"))
    inputs = [{"claim": row["claim"], "documents": [{"record": row["record"]}]} for row in rows]
    yield Claims.of(verified(verifier, inputs), [{row["label"]} for row in rows])
    invented = sample.of(about_other_records(data))
    yield Claims.of(verified(verifier, invented), [UNSUPPORTED] * len(invented), 0.3)


def fit(sets: Sequence[Claims | Texts], held_at_zero: Sequence[tuple[str, str]] = ()) -> dict[str, list[float]]:
    """`held_at_zero` has pairs of a signal and a label."""
    names = sets[0].signals.names
    weights = torch.zeros(len(names), 2, dtype=torch.float64, requires_grad=True)
    offsets = torch.zeros(len(sets), dtype=torch.float64, requires_grad=True)
    sizes = torch.tensor([0 if name == "constant" else 4 if name in LOG_ODDS else 1 for name in names])[:, None]
    is_free = torch.tensor([[(name, label) not in held_at_zero for label in (SUPPORTED, REFUTED)] for name in names])
    optimiser = torch.optim.LBFGS([weights, offsets], max_iter=500, line_search_fn="strong_wolfe")

    def loss() -> float:
        optimiser.zero_grad()
        total = SHRINKAGE * (weights * sizes).square().sum() / 2
        for own, offset in zip(sets, offsets, strict=True):
            total = total + own.loss(weights * is_free, offset)
        total.backward()
        return total.item()

    optimiser.step(loss)
    return dict(zip(names, weights.tolist(), strict=True))


def unweighted(verifier: LoadedVerifier) -> LoadedVerifier:
    """The signals do not depend on the weights."""
    return replace(verifier, settings=replace(verifier.settings, weighing=Weighing({"constant": (0, 0)})))


def write(weights: dict[str, list[float]], variable: str, module: ModuleType, script: str) -> None:
    lines = [f"    {json.dumps(name)}: ({first:.2f}, {second:.2f})," for name, (first, second) in weights.items()]
    about = f'"""The weights that ship, for `supported` and for `refuted`. benchmarks/{script} writes this file."""'
    source = "\n".join([about, "", f"{variable} = {{", *lines, "}", ""])
    Path(str(module.__file__)).write_text(source, encoding="utf-8")
    print(source)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data
    weights = fit(list(examples(unweighted(load_remembering()), data, Sample())))
    write(weights, "WEIGHTS", weighing_fitted, Path(__file__).name)


if __name__ == "__main__":
    main()
