"""A results file, with or without an editor's corrections, read back as labelled claims."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

from ..files.claims.rows import ClaimRow, columns_of
from ..files.columns import CORRECTION, READING, RESULT_PREFIX
from ..inference.labels import NLI_LABELS
from .labels import single_classes

_EVIDENCE = f"{RESULT_PREFIX}evidence"


def standing_alone(rows: list[ClaimRow]) -> list[ClaimRow]:
    """Out of its draft, "It is red" is no claim that could be labelled."""
    return [replace(row, claim=str(first_filled(row, [READING]) or row.claim)) for row in rows]


def with_found_evidence(rows: list[ClaimRow]) -> list[ClaimRow]:
    """Rows that bring no evidence or documents get the evidence of their results. Only JSON has that as records."""
    has_records = any(isinstance(row.cells.get(_EVIDENCE), list) for row in rows)
    if not has_records or columns_of(rows) & {"documents", "evidence"}:
        return rows
    return [replace(row, cells={"evidence" if k == _EVIDENCE else k: v for k, v in row.cells.items()}) for row in rows]


def first_filled(row: ClaimRow, columns: Sequence[str]) -> object:
    """The first of these cells that is not blank, or None. False and 0 are values."""
    for column in columns:
        cell = row.cell(column)
        if cell is not None and cell == cell and str(cell).strip():
            return cell
    return None


def is_unlabelled(row: ClaimRow, label_columns: Sequence[str]) -> bool:
    """A line that is not valid JSON may hold a label, so it is left to be refused."""
    is_unread = bool(row.error) and row.cells.keys() == {"line"}
    return not is_unread and first_filled(row, label_columns) is None


def warn_of_synonyms(labels: Sequence[str]) -> None:
    """An editor corrects in the model's words, such as "refuted", where the file's own labels may say "false"."""
    first_of: dict[int, str] = {}
    for number, meaning in single_classes(labels, NLI_LABELS, {}).items():
        first = first_of.setdefault(meaning, labels[number])
        if first != labels[number] and {first, labels[number]} & set(NLI_LABELS):
            message = f"The labels {first!r} and {labels[number]!r} mean the same, but count as two"
            warnings.warn(f"{message}: use one of them in both {CORRECTION} and the label column", stacklevel=2)
            return
