"""A user's own labelled claims, with a corpus or with documents for each claim."""

import json
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..files.claims.earlier_results import is_result_column, without_apostrophes
from ..files.claims.rows import CLAIM_COLUMNS, TABLE_SUFFIXES, ClaimRow, columns_of, read_claims
from ..files.columns import CORRECTION, NOTE, QUESTION, find_column
from ..files.corpora import locate_corpora, read_corpora
from ..inference.claims import as_evidence
from ..inference.documents import MAX_DOCUMENT_CHARS, CheckedDocument, as_document, as_documents
from ..inference.errors import InputError, require_text
from ..inference.passages import Passage
from ..storage import is_hidden
from .corrections import (
    first_filled,
    is_unlabelled,
    standing_alone,
    warn_of_synonyms,
    with_found_evidence,
)
from .labels import MAX_LABELS, label_key, label_names, spelled, stratified_split
from .records import SPLIT_NAMES, SPLITS, LabelledClaim, Source, report_row

_LABEL_COLUMNS = ("label", "claim_label", "verdict", "rating")
_ID_COLUMNS = ("id", "claim_id", "event_id")
_EXPLAIN_COLUMNS = ("explain", "explanation")


@dataclass(frozen=True)
class ClaimsOptions:
    corpus: Sequence[str] | None = None
    claim_column: str | None = None
    label_column: str | None = None
    labels: Sequence[str] | None = None
    shares: Sequence[float] = (80, 10, 10)
    seed: int = 0
    skip_malformed: bool = False
    needs_documents: bool = True  # False where a checkpoint may name a corpus


@dataclass(frozen=True)
class _Entry:
    row: ClaimRow
    number: int  # among the rows of all the files
    split: str | None  # that its file is named after
    may_lack_label: bool  # its file has corrections, and an editor judges only some rows


def claim_files(path: Path) -> dict[Path, str | None]:
    """A claims file, or those in a folder that are named after a split, each with that split."""
    if not path.is_dir():
        return {path: None} if path.suffix.lower() in TABLE_SUFFIXES and not _is_benchmark(path) else {}
    tables = [file for file in _tables(path) if file.stem.lower() in SPLIT_NAMES]
    not_json = [file for file in tables if file.suffix.lower() != ".json"]
    if not_json:
        tables = not_json
    elif any(map(_is_benchmark, tables)):
        return {}
    named: dict[Path, str | None] = {file: SPLIT_NAMES[file.stem.lower()] for file in tables}
    if len(set(named.values())) < len(named):
        raise InputError(f"{path} has two files for one split among {', '.join(f.name for f in named)}: keep one.")
    return named


def _is_benchmark(path: Path) -> bool:
    """Any JSON file is left to the benchmarks' reader, unless it starts with claims that have no reports."""
    if path.suffix.lower() != ".json":
        return False
    with path.open("rb") as file:
        start = file.read(1_000_000).replace(b"\0", b"")
    return b'"reports"' in start or (path.stem.lower() in SPLIT_NAMES and b'"claim' not in start.lower())


def _tables(folder: Path) -> list[Path]:
    return sorted(f for f in folder.iterdir() if f.suffix.lower() in TABLE_SUFFIXES and not is_hidden(f.name))


def read_own_claims(path: Path, identity: str, options: ClaimsOptions) -> Source:
    source = Source(path.resolve().stem, identity, [], {})
    files = claim_files(path)
    others = (
        [file.name for file in _tables(path) if file not in files and file.suffix != ".json"] if path.is_dir() else []
    )
    if others:
        warnings.warn(f"Passed over files that are not named train, validation or test: {others}", stacklevel=2)
    entries = _entries(files, options)
    columns = columns_of(entry.row for entry in entries)
    label_columns = _label_columns(columns, options.label_column)
    if not label_columns:
        broken = next((entry.row for entry in entries if entry.row.error), None)
        if broken:
            source.refuse(broken.place, broken.error, skip=False)
        raise InputError(
            f"{path.name} has no {options.label_column or 'label'!r} column among {sorted(columns)!r:.200}: "
            "name it with --label-column."
        )
    labelled = [entry for entry in entries if not (entry.may_lack_label and is_unlabelled(entry.row, label_columns))]
    if not labelled:
        raise InputError(
            f"No row of {path.name} is labelled: fill in its column {label_columns[0]!r} for the claims to use."
        )
    own_reports = options.corpus is None and bool(columns & {"documents", "evidence"})
    if options.corpus is None and not own_reports and options.needs_documents:
        raise InputError(f"{path.name} has no 'documents' or 'evidence' column: give the documents with --corpus.")
    if len(labelled) < len(entries):
        count = f"{len(entries) - len(labelled):,} of {len(entries):,} rows"
        warnings.warn(f"Passed over {count}, for having no {' or '.join(map(repr, label_columns))}", stacklevel=2)
    if own_reports and "evidence" in columns:
        source.scope = "claim"  # as in the pipeline, evidence that is given is not searched for elsewhere
    allowed = options.labels and {label_key(label) for label in options.labels}
    claim_column = find_column(columns, [options.claim_column] if options.claim_column else CLAIM_COLUMNS)

    claims, splits = [], []
    taken: dict[str, CheckedDocument] = {}
    for entry in labelled:
        row = entry.row
        try:
            if row.error:
                raise InputError(row.error)
            claim = _claim(row, str(entry.number), label_columns, claim_column or "", own_reports, taken)
            if allowed and label_key(claim.label) not in allowed:
                raise InputError(f"its label {claim.label!r} is not among --labels")
            splits.append(entry.split or (_split(row) if "split" in columns else None))
            claims.append(claim)
        except InputError as error:
            source.refuse(row.place + _named(row), error, options.skip_malformed)

    _unify_labels(source, claims, options.labels)
    if len(label_columns) > 1:
        warn_of_synonyms(source.labels)
    if None in splits:
        texts, labels = [claim.claim for claim in claims], [claim.label for claim in claims]
        splits = list(stratified_split(texts, labels, options.shares, options.seed))
        source.seeded_split = {"seed": options.seed, "shares": list(options.shares)}
    elif options.needs_documents and (options.seed, options.shares) != (ClaimsOptions.seed, ClaimsOptions.shares):
        warnings.warn("The claims come with their splits, so --seed and --shares are not used", stacklevel=2)
    for split in (split for split in SPLITS if split in splits):
        source.splits[split] = [claim for claim, place in zip(claims, splits, strict=True) if place == split]
    if options.corpus is not None:
        _add_corpus(source, locate_corpora(options.corpus), list(files))
    return source


def _entries(files: dict[Path, str | None], options: ClaimsOptions) -> list[_Entry]:
    entries: list[_Entry] = []
    for file, split in files.items():
        rows = without_apostrophes(read_claims(file, options.claim_column).rows, file)
        rows = rows if options.claim_column else standing_alone(rows)
        if options.corpus is None:
            rows = with_found_evidence(rows)
        has_corrections = CORRECTION in columns_of(rows)
        entries += [_Entry(row, number, split, has_corrections) for number, row in enumerate(rows, len(entries) + 1)]
    return entries


def _label_columns(columns: set[str], named: str | None) -> list[str]:
    """A row's label is in the first of these that it has filled."""
    choices = [[named]] if named else [[CORRECTION], list(_LABEL_COLUMNS)]
    found = (find_column(columns, names) for names in choices)
    return [column for column in found if column is not None]


def _claim(
    row: ClaimRow,
    number: str,
    label_columns: list[str],
    claim_column: str,
    own_reports: bool,
    taken: dict[str, CheckedDocument],
) -> LabelledClaim:
    claim_id = _text(row.cell(*_ID_COLUMNS)) or number
    used = {find_column(row.cells, names) for names in (_ID_COLUMNS, _EXPLAIN_COLUMNS)}
    used |= {find_column(row.cells, [name]) for name in (claim_column, *label_columns, "split")}
    if own_reports:
        used |= {find_column(row.cells, [name]) for name in ("documents", "evidence")}
    others = {key: value for key, value in row.cells.items() if key not in used and not is_result_column(key)}
    label = spelled(first_filled(row, label_columns))
    explain = _text(row.cell(*_EXPLAIN_COLUMNS)) or _text(row.cell(NOTE))
    claim = LabelledClaim(claim_id, row.claim.strip(), label, explain, json.dumps(others) if others else None)
    if own_reports:
        claim.given = {"evidence": row.list_cell("evidence") or [], "documents": row.list_cell("documents") or None}
    if row.before or row.cell(QUESTION):
        claim.given["passage"] = Passage.of_claim(claim.claim, row.before, str(row.cell(QUESTION) or ""))
    for position, document in enumerate(_documents(claim), 1):
        if taken.setdefault(document.source, document) != document:  # claims often number their documents alike
            document = replace(document, source=f"{document.source} ({row.place}, {position})")
        claim.reports.append(report_row(document))
    return claim


def _documents(claim: LabelledClaim) -> list[CheckedDocument]:
    """As in the pipeline, a row's evidence comes before its documents, and each piece of it stays whole."""
    grouped = defaultdict(list)
    for item in as_evidence(claim.given.get("evidence", [])):
        grouped[item["source"] or claim.id, item["title"]].append(item["text"])
    if not grouped:
        return as_documents(claim.given.get("documents") or [])
    return [
        as_document({"source": source, "title": title, "sentences": texts, "keep_whole": True})
        for (source, title), texts in grouped.items()
    ]


def _split(row: ClaimRow) -> str:
    name = str(row.cell("split") or "").strip().lower()
    if name not in SPLIT_NAMES:
        raise InputError(f"its split {name!r:.60} is not train, validation or test")
    return SPLIT_NAMES[name]


def _text(cell: object) -> str | None:
    if cell is None or cell != cell or cell == "":
        return None
    return require_text(cell if isinstance(cell, str) else json.dumps(cell), "a cell", MAX_DOCUMENT_CHARS)


def _named(row: ClaimRow) -> str:
    ids = (value for key, value in row.cells.items() if key.strip().casefold() in _ID_COLUMNS)
    return next((f" (id {value!s:.60})" for value in ids), "")


def _unify_labels(source: Source, claims: list[LabelledClaim], given: Sequence[str] | None) -> None:
    source.labels = list(map(spelled, given)) if given else label_names(claim.label for claim in claims)
    name_of = {label_key(label): label for label in source.labels}
    if len(name_of) < len(source.labels):
        raise InputError(f"--labels names a label twice in {source.labels}: give each once.")
    if len(name_of) > MAX_LABELS:
        raise InputError(f"There are {len(name_of):,} labels and the limit is {MAX_LABELS}: check --label-column.")
    for claim in claims:
        claim.label = name_of[label_key(claim.label)]


def _add_corpus(source: Source, paths: list[Path], claim_files: list[Path]) -> None:
    source.identity = "\n".join(str(path.resolve()) for path in paths)
    source.corpora = corpora = read_corpora(paths, leave_out=[file.stat() for file in claim_files])
    if corpora.indexes:
        source.index = str(corpora.indexes[0])
    elif corpora.files:
        source.corpus = map(report_row, corpora.files.documents)
