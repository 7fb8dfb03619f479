"""Build one config of a dataset: check every record, then embed and retrieve split by split, then commit."""

import re
import time
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePath

from ..inference.corpus import admit_index, cache_folder, cached_index
from ..inference.documents import CheckedDocument, as_document
from ..inference.embedder import Embedder
from ..inference.errors import InputError
from ..inference.index import EvidenceIndex
from ..inference.index_update import EmbedLists, embed_here
from ..inference.language_warning import LanguageWatch
from ..inference.presets import PRESETS, EmbedderSettings, as_settings, default_embedder
from ..inference.settings import language_entry
from ..storage import digest
from .card import FORMAT_VERSION, REPORTS
from .fact_checks import DATASET_COPY, FACT_CHECK, gives_answer_away
from .folder import commit, require_dataset_place, staging_area
from .labels import claim_key
from .records import CORPUS, LabelledClaim, Row, Source
from .retrieval import Retrieval, claim_vectors, find_evidence, with_repeats
from .tables import OPTIONAL_REPORT_COLUMNS, REPORT_COLUMNS, claim_columns, corpus_columns, read_table, write_table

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
    embedder: str | Path | Row | None,
    retrieval: Retrieval,
    *,
    language: str | None = None,
    name: str | None = None,
    embedding: bool = False,
    save_index: Sequence[str] = (),
    device: str | None = None,
    bf16: bool = False,
    embed_lists: EmbedLists = embed_here,
) -> Built:
    """Add a config to the dataset in `output`, or replace it. Until the last step, readers see what was there."""
    _require_possible(source, retrieval, save_index)
    require_dataset_place(output, source.name)
    with staging_area(output) as staging, ExitStack() as stack:
        before = require_dataset_place(output, source.name)
        stored = None
        if source.index:
            stored = stack.enter_context(closing(EvidenceIndex.open(source.index, embedder, device=device)))
        language = language or (source.language if stored is None else stored.language)
        watch = LanguageWatch()
        if stored is None:
            model = Embedder(_settings(embedder, retrieval, language), device, bf16=bf16)
        else:
            model = admit_index(stored, language, embedder is not None, watch).embedder
        name = config_name(name, model.settings, retrieval, before)
        earlier = before.get("configs", {}).get(name, {})
        parts = _read(source, staging / "data" / REPORTS)
        data = digest([source.labels, *([part.rows, part.reports and part.reports.name] for part in parts.values())])

        watch.look(language, ([row["claim"] for row in part.rows] for part in parts.values()))
        builder = _Builder(source, model, retrieval, embedding, staging / "data" / name, embed_lists, language, watch)
        indexes = {}
        for key in [CORPUS] if CORPUS in parts else parts:
            served = {split: parts[split] for split in (source.splits if key == CORPUS else [key]) if split in parts}
            with builder.build(key, parts[key], served, stored) as index:
                # An index that was saved before is saved again, because a checkpoint may name it.
                if set(save_index) & {key, *served} or key in earlier.get("indexes", {}):
                    indexes[key] = f"indexes/{name}/{key}"
                    (staging / indexes[key]).mkdir(parents=True)
                    index.copy(staging / indexes[key]).close()

        config = {
            "embedder": asdict(model.settings),
            **language_entry(language),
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
    outdated = [key for key, other in record["configs"].items() if other["data"] != data]
    if outdated:
        warnings.warn(f"These configs were built from other data, so build them again: {outdated}", stacklevel=2)
    labelled = Counter(row["label"] for part in parts.values() for row in part.rows)
    return Built(name, record, builder.seconds, [labelled[i] for i in range(len(source.labels))], builder.cached)


@dataclass
class _Builder:
    source: Source
    embedder: Embedder
    retrieval: Retrieval
    embedding: bool
    folder: Path
    embed_lists: EmbedLists
    language: str
    watch: LanguageWatch
    files: dict[str, Path] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=lambda: {"embed": 0.0, "retrieve": 0.0})
    cached: bool = False

    def __post_init__(self) -> None:
        # The embedder's settings are taken now, because loading it adds its revision and prompts to them.
        self._cache_key = (self.source.identity, self.source.benchmark, self.embedder.settings, self.embedder.bf16)

    @contextmanager
    def build(
        self, key: str, part: _Part, served: dict[str, _Part], index: EvidenceIndex | None
    ) -> Iterator[EvidenceIndex]:
        """Write the splits that search this part's reports, then yield their index while it is still open."""
        cache = cache_folder(*self._cache_key, key, *language_entry(self.language).items())
        self.cached |= cache.exists()
        documents = searched_documents(part.reports, self.retrieval)
        with ExitStack() as stack:
            with self._timed("embed"):
                if index is None and not documents:
                    index = EvidenceIndex.build([], embedder=self.embedder, language=self.language)
                elif index is None:
                    index = stack.enter_context(
                        cached_index(
                            cache,
                            documents,
                            self.embedder,
                            "exact",
                            language=self.language,
                            watch=self.watch,
                            embed_lists=self.embed_lists,
                        )
                    )
            if "sentences" not in part.counts:
                part.counts["sentences"] = len(index)
            for split, claims in served.items():
                self._write_split(split, claims, index, documents, cache)
            yield index

    def _write_split(
        self, split: str, part: _Part, index: EvidenceIndex, documents: list[CheckedDocument], cache: Path
    ) -> None:
        with self._timed("embed"):
            queries = claim_vectors([row["claim"] for row in part.rows], self.embedder, index.fingerprint, cache)
        with self._timed("retrieve"):
            found = find_evidence(index, part.rows, queries, self.retrieval)
            if self.retrieval.keep_repeats:
                found = with_repeats(found, part.rows, documents, self.retrieval)
        part.counts["without evidence"] = found.count([])
        rows = (
            row | {"evidence": evidence, "embedding": query}
            for row, evidence, query in zip(part.rows, found, queries, strict=True)
        )
        paged = any("page" in item for evidence in found for item in evidence)
        columns = claim_columns(self.source.labels, queries.shape[1] if self.embedding else None, paged)
        path = write_table(self.folder, split, rows, columns)
        if path:
            self.files[split] = path

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - start


def searched_documents(reports: Path | None, retrieval: Retrieval) -> list[CheckedDocument]:
    """From a table of reports. Their evidence marks are never read."""
    wanted = ["source", "title", "text", "sentences", "keep_whole", "flagged", *OPTIONAL_REPORT_COLUMNS]
    return [
        replace(as_document(row), page_starts=tuple(row.get("page_starts") or ()))
        for row in read_table(reports, wanted)
        if not (row["flagged"] and retrieval.drop_fact_checks)
    ]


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
            columns = corpus_columns(corpus)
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
        counts["reports"] += 1
        counts["sentences"] += len(report["sentences"] or [])
        if flagged:
            counts[flagged] += 1
        unsplit |= report["sentences"] is None
        yield report | {"flagged": flagged}
    if unsplit:
        del counts["sentences"]


def _require_possible(source: Source, retrieval: Retrieval, save_index: Sequence[str]) -> None:
    if source.corpora:
        source.corpora.require_one("A dataset")
    if retrieval.scope == "claim" and (source.corpus is not None or source.index):
        raise InputError("With a corpus, claims have no reports of their own: leave out --scope claim.")
    if source.index and (retrieval.drop_fact_checks or not retrieval.prompts):
        raise InputError("A stored index is searched as it is: give its documents to drop reports or prompts.")
    if retrieval.keep_repeats and not source.benchmark:
        raise InputError("--keep-repeats imitates the paper's code on RAWFC and LIAR-RAW: leave it out for other data.")
    missing = set(save_index) - set(source.splits)
    if missing:
        raise InputError(f"There is no {min(missing)} split to save an index of: choose from {list(source.splits)}.")


def _settings(embedder: str | Path | Row | None, retrieval: Retrieval, language: str) -> EmbedderSettings:
    settings = as_settings(default_embedder(language) if embedder is None else embedder)
    return settings if retrieval.prompts else replace(settings, query_prompt="", document_prompt="")


def config_name(given: str | None, embedder: EmbedderSettings, retrieval: Retrieval, before: Row) -> str:
    preset = next((name for name, preset in PRESETS.items() if preset.model == embedder.model), None)
    from_model = re.sub(r"[^A-Za-z0-9_.-]+", "-", PurePath(embedder.model).name).strip("-._")[:40] or "embedder"
    configs = before.get("configs", {})
    name = given or (preset or from_model) + retrieval.suffix
    if not given and preset == "multilingual" and from_model + retrieval.suffix in configs:
        name = from_model + retrieval.suffix  # its name from before it was a preset
    # Folders that differ only in case are one folder on some systems.
    clash = name.lower() in (REPORTS, *(other.lower() for other in configs if other != name))
    if clash or not _CONFIG_NAME.fullmatch(name):
        raise InputError(f"A config cannot be named {name!r}: give --name another word of letters, digits and dashes.")
    other = configs[name]["embedder"]["model"] if name in configs else embedder.model
    if not given and other != embedder.model:
        raise InputError(f"The config {name!r} was built with {other}: give --name to add another or to replace it.")
    return name
