"""From logits to probabilities that mean what they say."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from .errors import InputError
from .labels import NOT_ENOUGH_EVIDENCE


@dataclass(frozen=True)
class Calibration:
    """Checkpoints store these fields, so their names are fixed."""

    temperature: float = 1.0
    threshold: float | None = None
    accuracy: float | None = None  # what the threshold was chosen for
    two_sided: bool = False  # fitted without not-enough-evidence, so a verdict is always one of the other two

    @classmethod
    def read(cls, record: object) -> Self:
        if isinstance(record, Mapping):
            found = cls(**{field.name: record[field.name] for field in fields(cls) if field.name in record})
            with suppress(TypeError):  # a value that is not a number
                if 0 < found.temperature < np.inf and 0 <= (found.threshold or 0) <= 1:
                    return found
        raise InputError(f"The checkpoint's calibration, {record!r:.200}, is damaged: remove it from config.json.")

    def probabilities(self, logits: np.ndarray, labels: Sequence[str]) -> np.ndarray:
        scaled = np.asarray(logits, np.float64) / self.temperature
        if self.two_sided and NOT_ENOUGH_EVIDENCE in labels:
            scaled[:, labels.index(NOT_ENOUGH_EVIDENCE)] = -np.inf
        weights = np.exp(scaled - scaled.max(1, keepdims=True))
        probabilities: np.ndarray = weights / weights.sum(1, keepdims=True)
        return probabilities


UNCALIBRATED = Calibration()  # unlike a fit that happens to give the same numbers, it is not recorded
