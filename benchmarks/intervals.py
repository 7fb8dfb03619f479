"""Figures with 95% intervals, from resamples that are the same for every method, so that differences are paired."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from derec_pipeline.evaluation.metric import interval

Measure = Callable[[np.ndarray], float]  # of the items at these positions


def resampled(measure: Measure, count: int, groups: Sequence[object] | None = None, seed: int = 0) -> np.ndarray:
    """On all the items, then on resamples of them. Items of one group are drawn together."""
    members: dict[object, list[int]] = {}
    for position, group in enumerate(groups or range(count)):
        members.setdefault(group, []).append(position)
    drawn = list(members.values())
    draws = np.random.default_rng(seed).integers(len(drawn), size=(2_000, len(drawn)))
    return np.array([measure(np.arange(count)), *(measure(np.concatenate([drawn[n] for n in draw])) for draw in draws)])


def resampled_mean(values: np.ndarray) -> np.ndarray:
    return resampled(lambda rows: values[rows].mean(), len(values))


def shown(values: np.ndarray, sign: str = "") -> str:
    return "{:{s}.1f} ({:{s}.1f} to {:{s}.1f})".format(100 * values[0], *interval(100 * values[1:]), s=sign)


def compare(
    name: str, methods: Mapping[str, Mapping[str, Measure]], count: int, groups: Sequence[object] | None = None
) -> None:
    """A row for each measure: the two methods' figures in percent, and the second's lead."""
    print(f"\n{name}, {count}: {', '.join(methods)}, paired difference")
    first, second = methods.values()
    for title in first:
        before, after = (resampled(own[title], count, groups) for own in (first, second))
        print(f"  {title:<24}{shown(before):<22}{shown(after):<22}{shown(after - before, '+')}", flush=True)
