"""Each step's claims and learning rate, from the seed and the step's number alone, so a run can resume anywhere."""

import math
import random
from collections.abc import Sequence

from ..inference.batching import chunks
from .settings import TrainingSettings

# More would pad less, and would put the same claims together in every epoch.
_STEPS_SORTED_TOGETHER = 16


def epoch_steps(lengths: Sequence[int], settings: TrainingSettings, epoch: int) -> list[list[int]]:
    """The positions of each step's claims, which are of similar length."""
    size = settings.batch_size * settings.gradient_accumulation
    generator = random.Random(f"{settings.seed} {epoch}")
    order = generator.sample(range(len(lengths)), len(lengths))
    groups = (sorted(group, key=lengths.__getitem__) for group in chunks(order, size * _STEPS_SORTED_TOGETHER))
    steps = [step for group in groups for step in chunks(group, size)]
    generator.shuffle(steps)
    return steps


def learning_rate(settings: TrainingSettings, step: int, steps: int) -> float:
    """A linear warm-up, then a cosine down to zero."""
    warmup = int(settings.warmup * steps)
    if step < warmup:
        return settings.learning_rate * (step + 1) / warmup
    return settings.learning_rate * (1 + math.cos(math.pi * (step - warmup) / (steps - warmup))) / 2
