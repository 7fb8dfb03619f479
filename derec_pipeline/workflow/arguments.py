"""The kinds of argument that the functions take. Each is a type with the check that `checked` runs on its values."""

import inspect
import math
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import wraps
from numbers import Integral, Real
from typing import TYPE_CHECKING, Annotated, Any, ParamSpec, TypedDict, TypeVar, get_args, get_origin

from ..data.labels import spelled
from ..data.records import SPLIT_NAMES, SPLITS
from ..inference.batching import is_single, items_of
from ..inference.classifier_input import INPUT_FORMATS
from ..inference.errors import InputError, require_positive, require_share
from ..inference.languages import as_language
from .results import BuiltDataset

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

P = ParamSpec("P")
R = TypeVar("R")
Defaults = TypeVar("Defaults", bound="DataclassInstance")
Check = Callable[[Any, str], object]  # takes a value and its argument's name, and returns the value to use


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """Check each argument as its annotation says. For an optional one, None stands for the default."""
    signature = _spelled_out(inspect.signature(function))
    checks = {name: _check_in(parameter.annotation) for name, parameter in signature.parameters.items()}
    required = [name for name, parameter in signature.parameters.items() if parameter.default is parameter.empty]

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> R:
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"{function.__name__}() {error}: it takes {', '.join(checks)}.") from None
        given = {name: value for name, value in bound.arguments.items() if value is not None or name in required}
        bound.arguments = {name: checks[name](value, name) for name, value in given.items()}
        return function(*bound.args, **bound.kwargs)

    call.__signature__ = signature  # type: ignore[attr-defined]
    return call


def _spelled_out(signature: inspect.Signature) -> inspect.Signature:
    """With each key of a closing `**options: Unpack[...]` as a keyword of its own."""
    *named, last = signature.parameters.values()
    if last.kind is not last.VAR_KEYWORD:
        return signature
    kinds = get_args(last.annotation)[0].__annotations__.items()
    keywords = (inspect.Parameter(name, last.KEYWORD_ONLY, default=None, annotation=kind) for name, kind in kinds)
    return signature.replace(parameters=[*named, *keywords])


def with_values(defaults: Defaults, values: Mapping[str, object]) -> Defaults:
    """A copy of these settings with the values that have the name of one and are not None."""
    given: dict[str, Any] = {field.name: values.get(field.name) for field in fields(defaults)}
    return replace(defaults, **{name: value for name, value in given.items() if value is not None})


def one_of(choices: Collection[str]) -> Check:
    def check(value: object, name: str) -> object:
        if not isinstance(value, str) or value not in choices:
            raise _refusal(name, f"one of {', '.join(choices)}", value)
        return value

    return check


def _check_in(annotation: object) -> Check:
    """That of `Count`, say, or of `Count | None`."""
    for kind in (annotation, *get_args(annotation)):
        if get_origin(kind) is Annotated:
            check: Check = get_args(kind)[1]
            return check
    raise TypeError(f"{annotation} has no check: annotate the argument with a kind from {__name__}.")


def _refusal(name: str, wanted: str, value: object) -> InputError:
    return InputError(f"{name} must be {wanted}, not {' '.join(repr(value).split()):.80}.")


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < math.inf


def _flag(value: object, name: str) -> bool:
    if not isinstance(value, bool):
        raise _refusal(name, "True or False", value)
    return value


def _whole(value: Any, name: str) -> int:
    if not _is_number(value) or not isinstance(value, Integral) or int(value) >= 2**32:
        raise _refusal(name, f"a whole number from 0 to {2**32 - 1}", value)
    return int(value)


def _amount(value: Any, name: str) -> float:
    if not _is_number(value):
        raise _refusal(name, "a number of at least 0", value)
    return float(value)


def _share_below_one(value: Any, name: str) -> float:
    if not _is_number(value) or value >= 1:
        raise _refusal(name, "a share from 0 to below 1", value)
    return float(value)


def _shares(value: Any, name: str) -> tuple[float, ...]:
    parts = value if isinstance(value, list | tuple) else ()
    if len(parts) != len(SPLITS) or not all(map(_is_number, parts)) or not any(parts):
        raise _refusal(name, "the shares of train, validation and test, as in (80, 10, 10)", value)
    return tuple(int(part) if isinstance(part, Integral) else float(part) for part in parts)


def _text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise _refusal(name, "a string", value)
    return value


def _location(value: object, name: str) -> str:
    if not isinstance(value, str | os.PathLike):
        raise _refusal(name, "a path or a name", value)
    return os.path.expanduser(os.fsdecode(value))


def _data(value: object, name: str) -> str | BuiltDataset:
    return value if isinstance(value, BuiltDataset) else _location(value, name)


def _rows(value: object, name: str) -> object:
    if isinstance(value, str | os.PathLike):
        return _location(value, name)
    if isinstance(value, Mapping) and "train" in value:  # a DatasetDict
        value = value["train"]
    if is_single(value):
        raise _refusal(name, "a path, a dataset or a list of rows", value)
    return items_of(value)


def _as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _locations(value: object, name: str) -> list[str] | None:
    return [_location(item, name) for item in _as_list(value)] or None


def _label(value: object, name: str) -> str:
    try:
        return spelled(value)
    except InputError:
        raise _refusal(f"A label in {name}", "a short string or a number", value) from None


def _labels(value: object, name: str) -> list[str]:
    if not isinstance(value, list | tuple) or not value:
        raise _refusal(name, "a list, as in ['false', 'half', 'true']", value)
    return [_label(label, name) for label in value]


def _label_map(value: object, name: str) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise _refusal(name, "a dict, as in {1: 'supported', 0: 'refuted'}", value)
    return {_label(label, name): _label(meaning, name) for label, meaning in value.items()}


def _splits(value: object, name: str) -> bool | list[str]:
    if isinstance(value, bool):
        return value
    if not all(isinstance(split, str) and split in SPLIT_NAMES for split in _as_list(value)):
        raise _refusal(name, f"True, or a list among {', '.join(SPLITS)}", value)
    return [SPLIT_NAMES[split] for split in _as_list(value)]


def _callback(value: object, name: str) -> object:
    if not callable(value):
        raise _refusal(name, "a function that takes a line of text", value)
    return value


def _name_in_torch(value: object) -> object:
    """A torch.device or a torch.dtype as the command line spells it."""
    return str(value).removeprefix("torch.") if type(value).__module__ == "torch" else value


def _device(value: object, name: str) -> str:
    return _text(_name_in_torch(value), name)


def _dtype(value: object, name: str) -> object:
    return one_of(("float32", "bfloat16", "float16"))(_name_in_torch(value), name)


_Path = str | os.PathLike[str]

Flag = Annotated[bool, _flag]
Count = Annotated[int, require_positive]
Whole = Annotated[int, _whole]
Amount = Annotated[float, _amount]
Share = Annotated[float, require_share]
ShareBelowOne = Annotated[float, _share_below_one]
Shares = Annotated[Sequence[float], _shares]
Text = Annotated[str, _text]
Location = Annotated[_Path, _location]  # a path, or a name on the Hub
Locations = Annotated[_Path | Sequence[_Path], _locations]
Data = Annotated[_Path, _data]  # a location, or what `build_dataset` returned
Rows = Annotated[_Path | Iterable[Mapping[str, Any]], _rows]
Labels = Annotated[Sequence[str | int], _labels]
LabelMap = Annotated[Mapping[Any, str], _label_map]
Splits = Annotated[bool | Sequence[str], _splits]
Language = Annotated[str, lambda value, _: as_language(value)]
Device = Annotated[str, _device]
Dtype = Annotated[str, _dtype]
InputFormat = Annotated[str, one_of(INPUT_FORMATS)]
Precision = Annotated[str, one_of(("no", "bf16", "fp16"))]
Trackers = Annotated[Sequence[object], lambda value, _: _as_list(value)]
Callback = Annotated[Callable[[str], None], _callback]


class ModelOptions(TypedDict, total=False):
    """What `evaluate` and `calibrate` both take: the model, and how it reads the labelled claims."""

    model: Location | None
    config: Text | None
    label_map: LabelMap | None
    corpus: Locations | None
    claim_column: Text | None
    label_column: Text | None
    top_k: Count | None
    accurate: Flag | None
    reranker: Location | None
    threshold: Share | None
    input_format: InputFormat | None
    labels: Labels | None
    language: Language | None
    embedder: Location | None
    device: Device | None
    dtype: Dtype | None
    batch_size: Count | None
