"""From a checker's log odds to probabilities that mean what they say."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from .errors import InputError
from .labels import NOT_ENOUGH_EVIDENCE, REFUTED, SUPPORTED

_MARGIN = 0.1  # in log odds


@dataclass(frozen=True)
class CheckerCalibration:
    """A line for the odds that a sentence is wrong, and one for the odds that it is then contradicted.

    Checkpoints store these fields, so their names are fixed.
    """

    scale: float = 1.0
    shift: float = 0.0
    side_scale: float = 1.0
    side_shift: float = 0.0

    @classmethod
    def read(cls, record: object) -> Self:
        with suppress(TypeError):
            if isinstance(record, Mapping) and all(map(math.isfinite, astuple(found := cls(**record)))):
                return found
        raise InputError(f"The checkpoint's entry 'checker', {record!r:.200}, is damaged: remove it from config.json.")

    def logits(self, wrong: float, contradicted: float) -> dict[str, float]:
        """The logarithm of each label's probability. `supported` is the likeliest only if it has at least a half."""
        wrong, contradicted = self.scale * wrong + self.shift, self.side_scale * contradicted + self.side_shift
        if 0 < wrong < 1:  # or doubt about how a sentence is wrong could make it pass
            least = _MARGIN - math.log(math.expm1(wrong))
            contradicted = math.copysign(max(abs(contradicted), least), contradicted)
        return {
            SUPPORTED: _log_sigmoid(-wrong),
            REFUTED: _log_sigmoid(wrong) + _log_sigmoid(contradicted),
            NOT_ENOUGH_EVIDENCE: _log_sigmoid(wrong) + _log_sigmoid(-contradicted),
        }


def _log_sigmoid(value: float) -> float:
    return -float(np.logaddexp(0, -value))
