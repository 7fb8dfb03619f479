"""RAWFC and LIAR-RAW as their authors publish them."""

import json
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from types import UnionType
from typing import Any

from ..files.json_stream import MAX_ITEM_CHARS, list_items
from ..files.text import read_stream, reading
from ..inference.claims import require_claim
from ..inference.documents import MAX_DOCUMENT_CHARS, as_document
from ..inference.errors import InputError, first_line, require_text
from .download import READ_ERRORS, Files
from .labels import label_key
from .records import SPLIT_NAMES, SPLITS, LabelledClaim, Row, Source, report_row

WHERE_TO_GET = "Download RAWFC and LIAR-RAW from the link at https://github.com/Nicozwy/CofCED"


@dataclass(frozen=True)
class Benchmark:
    name: str
    labels: tuple[str, ...]
    layout: str
    counts: dict[str, tuple[int, int, int]]  # published, for train, validation and test


BENCHMARKS = {
    "rawfc": Benchmark(
        "RAWFC",
        ("false", "half", "true"),
        "the folders train, val and test",
        {"claims": (1_612, 200, 200), "reports": (33_862, 4_127, 4_278), "sentences": (248_343, 31_191, 31_453)},
    ),
    "liar-raw": Benchmark(
        "LIAR-RAW",
        ("pants-fire", "false", "barely-true", "half-true", "mostly-true", "true"),
        "train.json, val.json and test.json",
        {
            "claims": (10_065, 1_274, 1_251),
            "reports": (114_721, 18_243, 21_408),
            "sentences": (626_573, 102_147, 118_449),
        },
    ),
}


def differences(benchmark: str, counts: dict[str, Row]) -> list[str]:
    """How `counts`, by split, differ from the published ones."""
    found = []
    for kind, published in BENCHMARKS[benchmark].counts.items():
        ours = tuple(counts.get(split, {}).get(kind, 0) for split in SPLITS)
        if ours != published:
            found.append("{:,} / {:,} / {:,} {} where the paper has {:,} / {:,} / {:,}".format(*ours, kind, *published))
    return found


def read_benchmark(files: Files, identity: str, wanted: str | None, skip_malformed: bool) -> Source:
    key, splits = _locate(files, wanted)
    source = Source(BENCHMARKS[key].name, identity, list(BENCHMARKS[key].labels), {}, benchmark=key)
    source.paths = sorted(path for paths in splits.values() for path in paths)
    source.splits = {s: _claims(source, files, sorted(splits[s]), skip_malformed) for s in SPLITS if s in splits}
    return source


def _locate(files: Files, wanted: str | None) -> tuple[str, dict[str, list[PurePosixPath]]]:
    """Find the one benchmark among the files by its layout, however deep it lies."""
    found: dict[tuple[str, PurePosixPath], dict[str, list[PurePosixPath]]] = defaultdict(lambda: defaultdict(list))
    for path in (path for path in files if path.suffix.lower() == ".json"):
        folder, stem = path.parent.name.lower(), path.stem.lower()
        if folder in SPLIT_NAMES:
            found["rawfc", path.parent.parent][SPLIT_NAMES[folder]].append(path)
        elif stem in SPLIT_NAMES and stem != "training":  # training.json is the history of a training run
            found["liar-raw", path.parent][SPLIT_NAMES[stem]].append(path)
    places = [place for place in found if wanted in (None, place[0])]
    if len(places) > 1:
        names = " and ".join(f"{BENCHMARKS[key].name} in '{root}'" for key, root in sorted(places)[:4])
        remedy = "choose with --benchmark" if len(dict(places)) > 1 else "give the one folder"
        raise InputError(f"The source holds {names}: {remedy}.")
    if not places:
        layouts = " or ".join(f"{b.name} ({b.layout})" for key, b in BENCHMARKS.items() if wanted in (None, key))
        inner = next((f"Unpack {path} first" for path in files if path.suffix.lower() == ".zip"), WHERE_TO_GET)
        raise InputError(f"The source does not hold {layouts}. {inner}.")
    key, splits = places[0][0], found[places[0]]
    used = {path for paths in splits.values() for path in paths}
    folders = {path.parent for path in used} if key == "rawfc" else set()
    others = sorted(path for path in files.keys() - used if folders.intersection(path.parents))
    if others:
        warnings.warn(f"Passed over {len(others):,} files that are not records, such as {others[0]}", stacklevel=2)
    return key, splits


def _claims(source: Source, files: Files, paths: list[PurePosixPath], skip_malformed: bool) -> Iterator[LabelledClaim]:
    seen: set[str] = set()
    read_records = _one_record if source.benchmark == "rawfc" else _listed_records
    for path in paths:
        for place, record in read_records(files, path):
            try:
                if isinstance(record, InputError):
                    raise record
                claim = _claim(record, source.labels)
                if claim.id in seen:
                    raise InputError("an earlier record of this split has the same id")
            except InputError as error:
                source.refuse(place + _named(record), error, skip_malformed)
            else:
                seen.add(claim.id)
                yield claim


def _one_record(files: Files, path: PurePosixPath) -> Iterator[tuple[str, Any]]:
    try:
        with files[path]() as stream, reading(str(path)):
            record = json.loads(read_stream(stream, MAX_ITEM_CHARS), strict=False)
    except json.JSONDecodeError as error:
        record = InputError(f"it is not JSON ({error})")
    except (ValueError, *READ_ERRORS) as error:
        record = InputError(first_line(error))
    yield str(path), record


def _listed_records(files: Files, path: PurePosixPath) -> Iterator[tuple[str, Any]]:
    last = ""
    try:
        with files[path]() as stream:
            for number, record in enumerate(list_items(stream), 1):
                last = f" after record {number:,}{_named(record)}"
                yield f"{path}, record {number:,}", record
    except (InputError, *READ_ERRORS) as error:
        raise InputError(f"Cannot read {path}{last}: {first_line(error)}. Mend it, or download it again.") from None


def _named(record: object) -> str:
    return f" (id {record['event_id']!s:.60})" if isinstance(record, dict) and "event_id" in record else ""


def _claim(record: Row, labels: list[str]) -> LabelledClaim:
    """`explain` and `is_evidence` come from the ruling. They are only carried along."""
    event_id = _text(_field(record, "event_id", str | int), "the id")
    if not event_id or not event_id.strip():
        raise InputError("its 'event_id' is empty")
    label = label_key(_field(record, "label", str | bool))
    if label not in labels:
        raise InputError(f"its label {label!r:.60} is not one of {', '.join(labels)}")
    reports = []
    for number, report in enumerate(_field(record, "reports", list), 1):
        try:
            reports.append(_report(report, f"{event_id}#{number}"))
        except InputError as error:
            raise InputError(f"report {number}: {error}") from None
    others = {key: record[key] for key in record if key not in ("event_id", "claim", "label", "explain", "reports")}
    claim = require_claim(_field(record, "claim", str)).strip()
    explain = _text(record.get("explain"), "'explain'")
    return LabelledClaim(event_id, claim, label, explain, json.dumps(others) if others else None, reports)


def _report(report: Row, name: str) -> Row:
    tokenized = _field(report, "tokenized", list)
    sentences = [_field(sentence, "sent", str) for sentence in tokenized]
    content = _text(report.get("content"), "'content'")
    document = as_document({"source": name, "text": content, "sentences": sentences, "keep_whole": True})
    details = {key: _text(report.get(key), repr(key)) for key in ("report_id", "link", "domain")}
    marks = {key: [_mark(sentence.get(key)) for sentence in tokenized] for key in ("is_evidence", "is_repeat")}
    return report_row(document, **details, **marks)


def _field(record: object, key: str, kind: type | UnionType) -> Any:
    if not isinstance(record, dict):
        raise InputError(f"an object with {key!r} was expected, not {record!r:.60}")
    if not isinstance(record.get(key), kind):
        raise InputError(f"its {key!r} cannot be {record[key]!r:.60}" if key in record else f"it has no {key!r}")
    return record[key]


def _text(value: object, name: str) -> str | None:
    if value is None or value != value:  # NaN
        return None
    return require_text(str(value) if isinstance(value, int) else value, name, MAX_DOCUMENT_CHARS)


def _mark(value: object) -> bool | None:
    return None if value is None else value not in (0, "0", "")
