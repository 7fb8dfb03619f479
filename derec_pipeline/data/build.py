"""Build one config of a dataset: check every record, then embed and retrieve split by split, then commit."""

import re
import time
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

from ..inference.corpus import cache_folder, cached_index
from ..inference.documents import as_document
from ..inference.embedder import Embedder
from ..inference.errors import InputError
from ..inference.index import EvidenceIndex
from ..inference.presets import DEFAULT_EMBEDDER, PRESETS, EmbedderSettings, as_settings
from ..storage import digest
from .card import FORMAT_VERSION, REPORTS
from .fact_checks import DATASET_COPY, FACT_CHECK, gives_answer_away
from .folder import commit, require_dataset_place, staging_area
from .labels import claim_key
from .records import CORPUS, LabelledClaim, Row, Source
from .retrieval import Retrieval, claim_vectors, find_evidence, with_repeats
from .tables import PAGED_REPORT_COLUMNS, REPORT_COLUMNS, claim_columns, read_table, write_table

_CONFIG_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)


@dataclass
class Built:
    config: str
    record: Row
    seconds: dict[str, float]  # spent in this run on "embed" and on "retrieve"
    claims_by_label: list[int]
    cached: bool  # whether an earlier run had left vectors, so that embedding took less than its full time


@dataclass
class _Part:
    """A split, or the corpus that the splits share, once it has been read."""

    rows: list[Row] = field(default_factory=list)
    reports: Path | None = None
    counts: Counter[str] = field(default_factory=Counter)


def build_dataset(
    source: Source,
    output: Path,
    embedder: Any,
    retrieval: Retrieval,
    *,
    name: str | None = None,
    embedding: bool = False,
    save_index: Sequence[str] = (),
    device: str | None = None,
    bf16: bool = False,
) -> Built:
    """Add a config to the dataset in `output`, or replace it. Until the last step, readers see what was there."""
    _require_possible(source, retrieval, save_index)
    require_dataset_place(output, source.name)
    with staging_area(output) as staging, ExitStack() as stack:
        before = require_dataset_place(output, source.name)
        stored = None
        if source.index:
            stored = stack.enter_context(closing(EvidenceIndex.open(source.index, embedder, device=device)))
        model = stored._embedder if stored is not None else Embedder(_settings(embedder, retrieval), device, bf16=bf16)
        name = config_name(name, model.settings, retrieval, before)
        earlier = before.get("configs", {}).get(name, {})
        parts = _read(source, staging / "data" / REPORTS)
        data = digest([source.labels, *([part.rows, part.reports and part.reports.name] for part in parts.values())])

        builder = _Builder(source, model, retrieval, embedding, staging / "data" / name)
        indexes = {}
        for key in [CORPUS] if CORPUS in parts else parts:
            served = {split: parts[split] for split in (source.splits if key == CORPUS else [key]) if split in parts}
            with builder.build(key, parts[key], served, stored) as index:
                # An index that was saved before is saved again, because a checkpoint may name it.
                if set(save_index) & {key, *served} or key in earlier.get("indexes", {}):
                    indexes[key] = f"indexes/{name}/{key}"
                    (staging / indexes[key]).mkdir(parents=True)
                    index._copy(staging / indexes[key]).close()

        config = {
            "embedder": asdict(model.settings),
            **asdict(retrieval),
            "bf16": model.bf16,
            "least_similarity": model.least_similarity,
            "labels": source.labels,
            "embedding": embedding,
            "seeded_split": source.seeded_split,
            "skipped": source.skipped,
            "counts": {key: dict(part.counts) for key, part in parts.items()},
            "data": data,
            "files": {split: path.relative_to(staging).as_posix() for split, path in builder.files.items()},
            "indexes": indexes,
        }
        record = {
            "format": FORMAT_VERSION,
            "name": source.name,
            "benchmark": source.benchmark,
            "data": data,
            REPORTS: {key: p.reports.relative_to(staging).as_posix() for key, p in parts.items() if p.reports},
            "configs": before.get("configs", {}) | {name: config},
        }
        commit(output, staging, record, before)
    if outdated := [key for key, other in record["configs"].items() if other["data"] != data]:
        warnings.warn(f"These configs were built from other data, so build them again: {outdated}", stacklevel=2)
    labelled = Counter(row["label"] for part in parts.values() for row in part.rows)
    return Built(name, record, builder.seconds, [labelled[i] for i in range(len(source.labels))], builder.cached)


class _Builder:
    def __init__(self, source: Source, embedder: Embedder, retrieval: Retrieval, embedding: bool, folder: Path) -> None:
        self.files: dict[str, Path] = {}
        self.seconds = {"embed": 0.0, "retrieve": 0.0}
        self.cached = False
        self._source, self._embedder, self._retrieval = source, embedder, retrieval
        self._embedding, self._folder = embedding, folder
        # Taken before loading fills the settings in.
        self._cache_key = (source.identity, source.benchmark, embedder.settings, embedder.bf16)

    @contextmanager
    def build(
        self, key: str, part: _Part, served: dict[str, _Part], index: EvidenceIndex | None
    ) -> Iterator[EvidenceIndex]:
        """Write the splits that search this part's reports, then yield their index while it is still open."""
        cache = cache_folder(*self._cache_key, key)
        self.cached |= cache.exists()
        rows = read_table(
            part.reports, ["source", "title", "text", "sentences", "keep_whole", "flagged", "page_starts"]
        )
        documents = [
            replace(as_document(row), page_starts=tuple(row.get("page_starts") or ()))
            for row in rows
            if not (row["flagged"] and self._retrieval.drop_fact_checks)
        ]
        with ExitStack() as stack:
            with self._timed("embed"):
                if index is None and not documents:
                    index = EvidenceIndex.build([], embedder=self._embedder)
                elif index is None:
                    index = stack.enter_context(cached_index(cache, documents, self._embedder, "exact"))
            if "sentences" not in part.counts:
                part.counts["sentences"] = len(index)
            for split, own in served.items():
                with self._timed("embed"):
                    claims = [row["claim"] for row in own.rows]
                    queries = claim_vectors(claims, self._embedder, index._store.get("fingerprint"), cache)
                with self._timed("retrieve"):
                    found = find_evidence(index, own.rows, queries, self._retrieval)
                    if self._retrieval.keep_repeats:
                        found = with_repeats(found, own.rows, documents, self._retrieval)
                own.counts["without evidence"] = found.count([])
                full = (r | {"evidence": e, "embedding": q} for r, e, q in zip(own.rows, found, queries, strict=True))
                paged = any("page" in item for evidence in found for item in evidence)
                columns = claim_columns(self._source.labels, queries.shape[1] if self._embedding else None, paged)
                if path := write_table(self._folder, split, full, columns):
                    self.files[split] = path
            yield index

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - start


def _read(source: Source, folder: Path) -> dict[str, _Part]:
    """Stream every record into the reports' tables, so that a malformed one is found before anything is embedded."""
    parts = {}
    earlier: set[str] = set()
    shared = source.corpus is not None or source.index is not None
    for split, claims in source.splits.items():
        part = _Part()
        reports = _own_reports(claims, source.labels, part.rows)
        part.reports = write_table(folder, split, reports if shared else _counted(reports, part.counts), REPORT_COLUMNS)
        keys = [claim_key(row["claim"]) for row in part.rows]
        part.counts.update({"claims": len(keys), "in an earlier split": sum(key in earlier for key in keys)})
        earlier.update(keys)
        if part.rows:
            parts[split] = part
    if not parts:
        raise InputError(f"{source.name} has no usable claims here: check the source.")
    if shared:
        parts[CORPUS] = part = _Part()
        if source.corpus is not None:
            corpus = list(source.corpus)
            columns = PAGED_REPORT_COLUMNS if any("page_starts" in row for row in corpus) else REPORT_COLUMNS
            part.reports = write_table(folder, CORPUS, _counted(corpus, part.counts), columns)
    return parts


def _own_reports(claims: Iterable[LabelledClaim], labels: list[str], rows: list[Row]) -> Iterator[Row]:
    """Yield each report once, and leave the claims' own rows in `rows`."""
    seen = set()
    for claim in claims:
        sources = [report["source"] for report in claim.reports]
        row = {"id": claim.id, "claim": claim.claim, "label": labels.index(claim.label), "explain": claim.explain}
        rows.append(row | {"report_sources": sources, "metadata": claim.metadata})
        yield from (report | {"claim_id": claim.id} for report in claim.reports if report["source"] not in seen)
        seen.update(sources)


def _counted(reports: Iterable[Row], counts: Counter[str]) -> Iterator[Row]:
    """Sentences are counted as they are given. If any text is still to be split, the index counts them later."""
    counts.update(dict.fromkeys(["reports", "sentences", FACT_CHECK, DATASET_COPY], 0))
    unsplit = False
    for report in reports:
        flagged = gives_answer_away(report)
        counts.update({"reports": 1, "sentences": len(report["sentences"] or [])} | ({flagged: 1} if flagged else {}))
        unsplit |= report["sentences"] is None
        yield report | {"flagged": flagged}
    if unsplit:
        del counts["sentences"]


def _require_possible(source: Source, retrieval: Retrieval, save_index: Sequence[str]) -> None:
    if retrieval.scope == "claim" and (source.corpus is not None or source.index):
        raise InputError("With a corpus, claims have no reports of their own: leave out --scope claim.")
    if source.index and (retrieval.drop_fact_checks or not retrieval.prompts):
        raise InputError("A stored index is searched as it is: give its documents to drop reports or prompts.")
    if retrieval.keep_repeats and not source.benchmark:
        raise InputError("--keep-repeats imitates the paper's code on RAWFC and LIAR-RAW: leave it out for other data.")
    if missing := set(save_index) - set(source.splits):
        raise InputError(f"There is no {min(missing)} split to save an index of: choose from {list(source.splits)}.")


def _settings(embedder: Any, retrieval: Retrieval) -> EmbedderSettings:
    settings = as_settings(DEFAULT_EMBEDDER if embedder is None else embedder)
    return settings if retrieval.prompts else replace(settings, query_prompt="", document_prompt="")


def config_name(given: str | None, embedder: EmbedderSettings, retrieval: Retrieval, before: Row) -> str:
    preset = next((name for name, preset in PRESETS.items() if preset.model == embedder.model), None)
    own = re.sub(r"[^A-Za-z0-9_.-]+", "-", PurePath(embedder.model).name).strip("-._")[:40] or "embedder"
    name = given or (preset or own) + retrieval.suffix
    configs = before.get("configs", {})
    # Folders that differ only in case are one folder on some systems.
    clash = name.lower() in (REPORTS, *(other.lower() for other in configs if other != name))
    if clash or not _CONFIG_NAME.fullmatch(name):
        raise InputError(f"A config cannot be named {name!r}: give --name another word of letters, digits and dashes.")
    if not given and name in configs and (other := configs[name]["embedder"]["model"]) != embedder.model:
        raise InputError(f"The config {name!r} was built with {other}: give --name to add another or to replace it.")
    return name
