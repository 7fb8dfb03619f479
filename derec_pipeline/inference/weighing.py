"""The small head that turns a claim's signals into a verdict's logits, where the language is not English."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from .errors import InputError
from .labels import NOT_ENOUGH_EVIDENCE, REFUTED, SUPPORTED
from .weighing_fitted_multilingual import MULTILINGUAL_WEIGHTS

# Missing words make a claim unsupported, not refuted. So without one of these, `refuted` gets ahead of `supported`
# only as far as the classifier puts it there, by this weight.
CONFLICTS = ("other number",)
SIDE_WEIGHT = 0.5


@dataclass(frozen=True)
class Weighing:
    """For each signal, its weight for `supported` and for `refuted`, both against `not-enough-evidence`."""

    weights: Mapping[str, tuple[float, float]]

    @classmethod
    def read(cls, record: object) -> Self:
        try:
            weights = {name: (float(first), float(second)) for name, (first, second) in dict(record).items()}  # type: ignore[call-overload]
        except (TypeError, ValueError):
            weights = {}
        if not weights or not all(math.isfinite(sum(pair)) for pair in weights.values()):
            raise InputError(f"The checkpoint's weighing, {record!r:.200}, is damaged: save the checkpoint again.")
        unknown = sorted(set(weights) - set(MULTILINGUAL_WEIGHTS))
        if unknown:
            raise InputError(f"The checkpoint weighs {unknown[0]!r}, which this release lacks: upgrade derec-pipeline.")
        return cls(weights)

    def as_record(self) -> dict[str, list[float]]:
        return {name: list(pair) for name, pair in self.weights.items()}

    def logits(self, signals: Mapping[str, float]) -> dict[str, float]:
        supported, refuted = (sum(signals[name] * pair[side] for name, pair in self.weights.items()) for side in (0, 1))
        if not any(signals.get(name) for name in CONFLICTS):
            refuted = min(refuted, supported - SIDE_WEIGHT * signals["side"])
        return {SUPPORTED: supported, REFUTED: refuted, NOT_ENOUGH_EVIDENCE: 0.0}


SHIPPED_MULTILINGUAL = Weighing(MULTILINGUAL_WEIGHTS)
