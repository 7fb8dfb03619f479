"""Take one input or many, group them into batches, and show how many are done."""

import heapq
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Never, TypeVar

from tqdm.auto import tqdm

T = TypeVar("T")


def is_single(value: object) -> bool:
    """Whether this is one input, as opposed to a collection of them."""
    is_collection = isinstance(value, Iterable) or hasattr(value, "__getitem__")
    return isinstance(value, str | bytes | Mapping) or not is_collection


def items_of(value: Any) -> Iterable[Any]:
    """The items of a collection, the rows of a data frame, or else the value alone."""
    items: Iterable[Any] = [value] if is_single(value) else value
    if hasattr(value, "iterrows"):  # iterating a data frame would give its column names
        with_none_for_nan = value.astype(object).where(value.notna(), None)
        items = with_none_for_nan.to_dict("records")
    return items


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def batches_by_length(lengths: Sequence[int], token_budget: int) -> Iterator[list[int]]:
    """Yield positions, longest input first, so that each batch pads little and holds at most `token_budget` tokens."""
    order = sorted(range(len(lengths)), key=lambda position: -lengths[position])
    start = 0
    while start < len(order):
        size = max(1, token_budget // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size


def even_batches(lengths: Sequence[int], workers: int, token_budget: int) -> list[list[int]]:
    """Positions, in batches of about equal length in all and about `token_budget` at most, as many for each worker."""
    count = min(len(lengths), workers * math.ceil(sum(lengths) / (workers * token_budget)))
    batches: list[list[int]] = [[] for _ in range(count)]
    lightest = [(0, number) for number in range(count)]
    for position in sorted(range(len(lengths)), key=lambda position: -lengths[position]):
        tokens, number = lightest[0]
        batches[number].append(position)
        heapq.heapreplace(lightest, (tokens + lengths[position], number))
    return batches


def progress(description: str, total: int, unit: str) -> "tqdm[Never]":
    """A bar that shows only on a terminal, and only once the work has taken a second."""
    return tqdm(desc=description, total=total, unit=unit, disable=None, delay=1, smoothing=0)
