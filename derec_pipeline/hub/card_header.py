"""Entries of a model card's header, in the forms that the Hub accepts."""

import re
import unicodedata
from collections.abc import Sequence

from ..data.records import Row
from ..inference.batching import items_of
from ..storage import digest

_METRIC_NAMES = {"accuracy": "Accuracy", "precision": "Macro precision", "recall": "Macro recall", "f1": "Macro F1"}
_ID_CHARS = 64  # the Hub allows 96, and this leaves room for the suffixes


def dataset_id(about: Row) -> str:
    """Its name on the Hub, or else one of that form. A reduced set gets its own, lest it be taken for the benchmark.

    >>> dataset_id({"name": "Prüfung (2024)"})
    'prufung-2024'
    """
    if about.get("repository"):
        return str(about["repository"])
    name = about["name"].casefold()
    letters = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    words = re.sub(r"[^a-z0-9_.]+|\.{2,}", "-", letters)
    found = re.sub("-+", "-", words)[:_ID_CHARS].strip("-.")
    if not found or any(char.isalnum() and not char.isascii() for char in letters):
        found = f"{found or 'claims'}-{digest(ascii(name))[:8]}"  # or all names in another script would be one
    return found + ("-reduced" if about.get("warning") else "")


def listed_datasets(earlier_header: Row, trained_on: Row | None) -> list[str]:
    """The user's entries stay. Those that an earlier card's results name were ours, and may be of another run."""
    ours = [
        result.get("dataset", {}).get("type")
        for model in earlier_header.get("model-index") or []
        for result in model.get("results") or []
    ]
    listed = list(items_of(earlier_header.get("datasets") or []))
    if not trained_on:
        return listed
    return list(dict.fromkeys([*(name for name in listed if name not in ours), dataset_id(trained_on)]))


def model_index(repository: str, scored: Sequence[tuple[Row, str, Row]]) -> list[Row]:
    """`scored` has a dataset's description, a split, and the scores on it."""
    return [{"name": repository.rpartition("/")[2], "results": [_result(*entry) for entry in scored]}]


def _result(about: Row, split: str, scores: Row) -> Row:
    dataset = {
        "name": about["name"] + (" (not the full benchmark)" if about.get("warning") else ""),
        "type": dataset_id(about),
        "split": split,
    }
    return {
        "task": {"type": "text-classification", "name": "Fact verification"},
        "dataset": dataset | ({"config": about["config"]} if about.get("config") else {}),
        "metrics": [
            {"type": key, "name": name, "value": scores[key]} for key, name in _METRIC_NAMES.items() if key in scores
        ],
    }
