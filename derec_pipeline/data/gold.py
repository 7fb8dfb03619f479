"""The sentences that are known to decide a dataset's claims: its evidence marks, or a column of gold sentences."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress

from ..files.claims.rows import ClaimRow
from ..inference.claims import as_evidence
from ..inference.errors import InputError
from ..inference.interfaces import Evidence
from ..inference.languages import ENGLISH
from ..inference.sentences import has_words, split_sentences
from .records import LabelledClaim, Row

GOLD_COLUMNS = ("gold_sentences", "gold_evidence", "gold", "evidence")


def gold_sentences(claim: LabelledClaim, column: str | None = None, language: str = ENGLISH) -> list[str]:
    try:
        given = ClaimRow("", "", json.loads(claim.metadata or "{}")).list_cell(*([column] if column else GOLD_COLUMNS))
        texts = [item["text"] for item in as_evidence(given or [])]
        if texts:
            return [text[a:b] for text in texts for a, b in split_sentences(text, language) if has_words(text[a:b])]
    except InputError as error:
        raise InputError(f"Cannot read the gold sentences of the claim {claim.id}: {error}.") from None
    if column:
        return []
    marked: list[str] = []
    for report in claim.reports:
        marked += compress(report["sentences"] or [], report["is_evidence"] or [])
    return list(filter(has_words, marked))


def marks_everything(claims: Sequence[LabelledClaim], column: str | None = None) -> bool:
    """Whether the gold sentences are marks that leave out no sentence, so that any of a claim's own would count."""
    marks = [mark for claim in claims for report in claim.reports for mark in report["is_evidence"] or []]
    in_a_column = any(gold_sentences(replace(claim, reports=[]), column) for claim in claims)
    return bool(marks) and all(marks) and not in_a_column


def titles_of(sentences: Iterable[str], reports: Iterable[Row], language: str = ENGLISH) -> dict[str, str]:
    """The title of the document in which each sentence stands, where it has one."""
    wanted = {_letters(text): text for text in sentences}
    titles = {}
    for report in (report for report in reports if report["title"]):
        for text in report["sentences"] or (report["text"][a:b] for a, b in split_sentences(report["text"], language)):
            key = _letters(text)
            if key in wanted:
                titles[wanted[key]] = report["title"]
    return titles


def holds_gold(text: str, gold: Sequence[str]) -> bool:
    """Whether a sentence contains a gold one, or is at least half of one, since two splitters cut differently."""
    found = _letters(text)
    return any(g in found or (found in g and 2 * len(found) >= len(g)) for g in filter(None, map(_letters, gold)))


def finds_gold(evidence: Iterable[Evidence], gold: Sequence[str]) -> bool:
    return any(holds_gold(item["text"], gold) for item in evidence)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
