"""What is raised for input that cannot be used."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real

from safetensors import SafetensorError

IN_PROGRESS = "in-progress"  # the folder in which training keeps its state


class InputError(ValueError):
    """A mistake that the user can mend. The message names the cause and the remedy."""


class UnusableIndexError(InputError):
    """An index that is damaged, or that belongs to another embedder or release."""


class StorageError(OSError):
    """An index that cannot be read or written just now: a full disk, a read-only folder."""


class Stopped(Exception):
    """A model's work was given up halfway, as its caller asked."""


def first_line(error: BaseException) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


@contextmanager
def loading(name: object) -> Iterator[None]:
    """Turn the many ways in which a model fails to load into one message."""
    try:
        yield
    except (InputError, StorageError):
        raise
    except (OSError, SafetensorError, ValueError) as error:
        if os.path.isdir(os.path.join(str(name), IN_PROGRESS)):
            raise InputError(f"{name} is an unfinished run: repeat its `derec train` command to finish it.") from error
        raise InputError(f"Cannot load {name}: check its name and your connection ({first_line(error)})") from error


def require_positive(value: object, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")
    return int(value)


def require_share(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.")
    return float(value)


def require_text(value: object, name: str, limit: int) -> str:
    """Refuse what is not a string, is too long, or would break a tokenizer."""
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {type(value).__name__}")
    if len(value) > limit:
        raise InputError(f"{name} has {len(value):,} characters and the limit is {limit:,}: split or shorten it")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{name} has a broken character at offset {error.start}: remove it") from None
    return value


def require_known(given: Iterable[str], known: Iterable[str], name: str) -> None:
    unknown = sorted(set(given) - set(known))
    if unknown:
        raise InputError(f"Unknown {name} {', '.join(map(repr, unknown))}: choose from {', '.join(known)}.")
