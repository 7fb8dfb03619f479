"""Take one input or many, group them into batches, and show how many are done."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from tqdm.auto import tqdm

T = TypeVar("T")


def is_single(value: Any) -> bool:
    return isinstance(value, str | bytes | Mapping) or not (
        isinstance(value, Iterable) or hasattr(value, "__getitem__")
    )


def each(value: Any) -> Iterable[Any]:
    """The items of a collection, the rows of a data frame, or else the value alone."""
    if hasattr(value, "iterrows"):  # iterating would give its column names
        return value.astype(object).where(value.notna(), None).to_dict("records")
    return [value] if is_single(value) else value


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


def progress(description: str, items: Sequence[Any], unit: str) -> Any:
    return tqdm(items, description, unit=unit, disable=None, delay=1, smoothing=0)
