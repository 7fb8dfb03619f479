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
    """A row for each measure: each method's figure in percent, and the last one's lead over the one before."""
    print(f"\n{name}, {count}: {', '.join(methods)}{', paired difference' if len(methods) > 1 else ''}")
    for title in next(iter(methods.values())):
        print_row(title, [resampled(own[title], count, groups) for own in methods.values()])


def print_row(title: str, found: Sequence[np.ndarray]) -> None:
    lead = shown(found[-1] - found[-2], "+") if len(found) > 1 else ""
    print(f"  {title:<24}{''.join(f'{shown(own):<22}' for own in found)}{lead}", flush=True)


def auroc(score: np.ndarray, is_high: np.ndarray) -> Measure:
    ranks_above = (score[:, None] > score) + (score[:, None] == score) / 2
    return lambda rows: ranks_above[np.ix_(rows[is_high[rows]], rows[~is_high[rows]])].mean()
