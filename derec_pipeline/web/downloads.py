"""A review's files. The server keeps none: the browser holds the review, and sends it back for each download."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from pydantic import BaseModel

from ..files.claims.rows import ClaimTable
from ..files.columns import BEFORE, CORRECTION, NOTE, QUESTION, READING
from ..files.results.paragraphs import without_paragraphs
from ..files.results.report import own_cells
from ..files.results.searched import Origin
from ..files.results.writing import fits_workbook, results_file
from ..files.workbook import MAX_CELL_CHARS
from ..inference.errors import InputError
from ..inference.interfaces import Result, Span
from ..storage.written import forget
from .form import Answered, Form, add_sentences, read_table

MARKED, LABELLED = "marked.docx", "labelled.jsonl"
MEDIA_TYPES = {
    MARKED: "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "report.html": "text/html",
    "results.xlsx": "application/octet-stream",
    "results.csv": "text/csv",
    "results.jsonl": "application/jsonl",
    LABELLED: "application/jsonl",
}
_NOT_OURS = "This review cannot be downloaded as it is: verify it again. Unchanged sentences keep your corrections."


class Judgement(BaseModel):
    correction: str = ""
    note: str = ""


class Kept(BaseModel):
    """What the browser keeps beside the form, so that no model has to run again."""

    labels: list[str]
    origin: Origin
    sentences: list[Span]
    results: list[Result]  # a sentence's findings count in the draft
    stand_alone: list[str]
    judgements: dict[int, Judgement] = {}  # by the number of the row, from 1


def to_keep(answered: Answered, labels: Sequence[str]) -> Kept:
    return Kept(
        labels=list(labels),
        origin=answered.origin,
        sentences=[row.span for row in answered.table.rows if row.span],
        results=[result for _, result in answered.verdicts],
        stand_alone=answered.stand_alone,
    )


def on_offer(table: ClaimTable) -> dict[str, str | None]:
    """Each download's name, with the reason if it cannot be made."""
    offers: dict[str, str | None] = {name: None for name in MEDIA_TYPES if name != MARKED or table.draft}
    if not fits_workbook(table):
        offers["results.xlsx"] = f"a workbook's cell holds at most {MAX_CELL_CHARS:,} characters, so use the CSV"
    return offers


def download(name: str, form: Form, kept_json: str) -> bytes:
    try:
        kept = Kept.model_validate_json(kept_json)
        answered = _restored(form, kept)
        problem = on_offer(answered.table).get(name, "it is none of this review's files")
        if problem:
            raise InputError(f"There is no {name}: {problem}.")
        return _labelled(answered) if name == LABELLED else _results_bytes(name, answered, kept.labels)
    except InputError:
        raise
    except (LookupError, OverflowError, TypeError, ValueError):  # from results that are not as the service gave them
        raise InputError(_NOT_OURS) from None


def _results_bytes(name: str, answered: Answered, labels: Sequence[str]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        with results_file(path, answered.table, labels, answered.origin) as write:
            for row, result in answered.verdicts:
                write(row, result)
        forget(path)  # or each request would leave a digest in the cache
        return path.read_bytes()


def _restored(form: Form, kept: Kept) -> Answered:
    table = read_table(form)
    add_sentences(table, kept.sentences)
    verdicts = []
    for number, (row, result) in enumerate(zip(table.rows, kept.results, strict=True), 1):
        judgement = kept.judgements.get(number, Judgement(correction=row.correction, note=row.note))
        if row.span and row.claim != result["claim"]:  # an earlier release read its file otherwise
            raise InputError(_NOT_OURS)
        if row.span:
            row.put(READING, kept.stand_alone[number - 1])
        row.put(CORRECTION, judgement.correction or None)
        row.put(NOTE, judgement.note or None)
        placed = {**result, "start": row.span[0], "end": row.span[1]} if row.span else result
        verdicts.append((row, cast(Result, placed)))
    return Answered(table, verdicts, kept.origin, kept.stand_alone)


def _labelled(answered: Answered) -> bytes:
    """The claims that the editor has judged, each with its own columns and its evidence, so that it needs no corpus."""
    lines = []
    for (row, result), claim in zip(answered.verdicts, answered.stand_alone, strict=True):
        if row.correction:
            record = {"claim": claim, "label": row.correction, "explanation": row.note or None, "sentence": row.claim}
            found = {"evidence": without_paragraphs(result)["evidence"], "derec_label": result["label"]}
            replaced = {*record, *found, answered.table.claim_key.strip().casefold()}
            own = {key: cell for key, cell in own_cells(row).items() if key.strip().casefold() not in replaced}
            own |= {key: row.cell(key) for key in (BEFORE, QUESTION) if row.cell(key)}
            lines.append(json.dumps(own | record | found, ensure_ascii=False, default=str) + "\n")
    if not lines:
        raise InputError("No sentence has your verdict yet: choose one, and correct or confirm it.")
    return "".join(lines).encode()
