"""From logits to probabilities that mean what they say, and the doubts that a result carries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Self

import numpy as np

from .errors import InputError

NO_RELEVANT_EVIDENCE, BELOW_THRESHOLD, CONFLICTING = "no-relevant-evidence", "below-threshold", "conflicting-evidence"
NOT_ENOUGH_EVIDENCE = "not-enough-evidence"


@dataclass(frozen=True)
class Calibration:
    """Checkpoints store these fields, so their names are fixed."""

    temperature: float = 1.0
    threshold: float | None = None
    accuracy: float | None = None  # what the threshold was chosen for
    two_sided: bool = False  # no labelled claim lacked evidence, so the verdict is the likelier of the other two

    @classmethod
    def read(cls, record: Any) -> Self:
        try:
            found = cls(**{field.name: record[field.name] for field in fields(cls) if field.name in record})
            if isinstance(record, Mapping) and 0 < found.temperature < np.inf and 0 <= (found.threshold or 0) <= 1:
                return found
        except TypeError:
            pass
        raise InputError(f"The checkpoint's calibration, {record!r:.200}, is damaged: remove it from config.json.")

    def probabilities(self, logits: np.ndarray, labels: Sequence[str]) -> np.ndarray:
        scaled = np.asarray(logits, np.float64) / self.temperature
        if self.two_sided and NOT_ENOUGH_EVIDENCE in labels:
            scaled[:, labels.index(NOT_ENOUGH_EVIDENCE)] = -np.inf
        weights = np.exp(scaled - scaled.max(1, keepdims=True))
        return weights / weights.sum(1, keepdims=True)


def require_share(value: Any, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.")
    return float(value)
