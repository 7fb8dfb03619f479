"""Open a dataset with evidence columns, from a folder or the Hub, for training and evaluation."""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..cards import CARD_NAME
from ..files.corpora import Corpora
from ..inference.claims import as_evidence
from ..inference.corpus import named_embedder
from ..inference.errors import InputError, first_line
from ..inference.hub import is_repository_name
from ..inference.hub_cache import hub_or_cache
from ..inference.languages import ENGLISH
from ..inference.presets import as_settings
from ..storage import digest, writing
from .card import REPORTS, count_warning
from .folder import dataset_file, read_record
from .kept_reports import KeptReports
from .labels import label_key, label_names, spelled
from .own_claims import ClaimsOptions, read_own_claims
from .records import SPLIT_NAMES, Row

_COLUMNS = ("id", "claim", "label", "evidence", "embedding")  # and never `explain`
_RETRIEVED_WITH = ("data", "embedder", "language", "scope", "drop_fact_checks", "keep_repeats", "prompts")


@dataclass
class EvidenceDataset:
    """Rows have an `id`, a `claim`, the id of their `label`, and what the pipeline takes beside a claim."""

    labels: list[str]
    splits: dict[str, list[Row]]
    about: Row  # its name, its config and how that was built, as checkpoints and metrics record them
    location: str = ""  # its folder or its repository
    report_tables: dict[str, str] = field(default_factory=dict)  # the files there, by split or as "corpus"

    def require_split(self, split: str) -> None:
        if not self.splits.get(split):
            raise InputError(
                f"{self.about['name']} has no {split} split: choose --split from {', '.join(self.splits)}."
            )

    def embedder_for(self, language: str) -> Row | None:
        """The one that found the evidence, unless that is English and a model is made from it for another language."""
        embedder: Row | None = self.about.get("embedder")
        is_transfer = language != ENGLISH and "language" not in self.about
        return None if embedder and is_transfer and as_settings(embedder).is_english_only else embedder

    def reports_for(self, split: str) -> KeptReports:
        """What this split's evidence was retrieved from."""
        tables = [self.report_tables[key] for key in sorted(self.report_tables, key=lambda key: key != split)]
        return KeptReports(self.location, tables)

    def digest(self, *splits: str) -> str:
        rows = (row for split in splits for row in self.splits.get(split, []))
        return digest([self.labels, *([row["claim"], row["label"], evidence_texts(row)] for row in rows)])


def evidence_texts(row: Row) -> list[str]:
    return [item["text"] for item in as_evidence(row.get("evidence") or [])]


def load_evidence_dataset(
    location: str,
    config: str | None = None,
    preferred: Callable[[], str | None] = lambda: None,
    language: str | None = None,
    top_k: int | None = None,
) -> EvidenceDataset:
    """Without `config`, it is the `preferred` one if it is there, else the first for `language`, else the first.

    If that one has fewer sentences a claim than `top_k`, it is one that was built alike and has enough.
    """
    record = _record(location)
    import datasets

    configs = record.get("configs", {})
    if configs and config is None:
        in_language = (name for name in configs if configs[name].get("language", ENGLISH) == language)
        first_choice = next(name for name in (preferred(), *in_language, *configs) if name and name in configs)
        config = _deep_enough(configs, first_choice, top_k or 0)
    if configs and config not in configs:
        raise InputError(f"{location} has no config {config!r} with evidence: choose from {', '.join(configs)}.")
    if configs and top_k and configs[config]["top_k"] < top_k:
        held = configs[config]["top_k"]
        raise InputError(
            f"The config {config!r} holds {held} sentences a claim, not {top_k}: give --top-k {held} or less, or use "
            f"a config that `derec dataset` built with --top-k {top_k}."
        )
    path = os.path.expanduser(location)
    try:
        # An absolute path, or a folder named "csv" or "json" would be taken for that loader.
        with _without_progress_bars():
            loaded = load_dataset(os.path.abspath(path) if os.path.isdir(path) else location, config)
    except InputError:
        raise
    except (OSError, ValueError, datasets.exceptions.DatasetsError) as error:
        cause = error.__cause__ or error
        if isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            with writing(Path(datasets.config.HF_DATASETS_CACHE)):  # loading unpacks the rows there
                raise cause from None
        raise InputError(
            f"Cannot load the dataset {location}: give one that `derec dataset` built ({first_line(error)})"
        ) from error
    tables = {SPLIT_NAMES.get(name, name): table for name, table in loaded.items()}
    first = next(iter(tables.values()))
    missing = {"claim", "label", "evidence"} - set(first.column_names)
    if missing:
        raise InputError(f"{location} has no column {min(missing)!r}: build a dataset from it with `derec dataset`.")
    columns = [name for name in _COLUMNS if name in first.column_names]
    splits = {name: table.select_columns(columns).to_list() for name, table in tables.items()}
    labels = _labels(splits, getattr(first.features["label"], "names", None))

    about: Row = {"name": record.get("name") or Path(os.path.abspath(path)).name, "config": config}
    if not os.path.isdir(path):
        about["repository"] = location
    if configs:
        about |= {key: value for key, value in configs[config].items() if key not in ("files", "indexes", "labels")}
        about["embedder"] = named_embedder(about["embedder"], path, repo_type="dataset")
        about |= {"benchmark": record["benchmark"], "warning": count_warning(record, str(config))}
    is_current = configs and configs[config]["data"] == record["data"]
    return EvidenceDataset(labels, splits, about, path, record[REPORTS] if is_current else {})


def load_dataset(location: str, config: str | None = None, split: str | None = None) -> Any:
    """Like that of `datasets`, which goes straight to its cache only when it is set offline."""
    import datasets

    with hub_or_cache(location, None, repo_type="dataset") as found:
        was_offline = datasets.config.HF_HUB_OFFLINE
        datasets.config.HF_HUB_OFFLINE = was_offline or found.get("local_files_only", False)
        try:
            return datasets.load_dataset(location, config, split=split)
        finally:
            datasets.config.HF_HUB_OFFLINE = was_offline


def load_claims_file(path: Path, options: ClaimsOptions) -> tuple[EvidenceDataset, Corpora | None]:
    """Labelled claims as `derec verify` would take them, and the corpus to search for them, if any."""
    source = read_own_claims(path, "", options)
    splits: dict[str, list[Row]] = {
        split: [{"id": c.id, "claim": c.claim, "label": source.labels.index(c.label)} | c.given for c in claims]
        for split, claims in source.splits.items()
    }
    about = {"name": source.name, "skipped": source.skipped}
    return EvidenceDataset(source.labels, splits, about), source.corpora


def _deep_enough(configs: Row, name: str, top_k: int) -> str:
    """This config, or if it has too few sentences, the smallest that has enough and differs in nothing else."""
    own = configs[name]
    alike = [other for other in configs if all(configs[other].get(key) == own.get(key) for key in _RETRIEVED_WITH)]
    enough = [other for other in alike if configs[other]["top_k"] >= top_k]
    return name if name in enough else min(enough, key=lambda other: configs[other]["top_k"], default=name)


@contextmanager
def _without_progress_bars() -> Iterator[None]:
    import datasets

    were_shown = not datasets.are_progress_bars_disabled()
    datasets.disable_progress_bars()
    try:
        yield
    finally:
        if were_shown:
            datasets.enable_progress_bars()


def _record(location: str) -> Row:
    path = Path(os.path.expanduser(location))
    if path.is_file():
        raise InputError(f"{location} is a file: build a dataset from it with `derec dataset`, and give that folder.")
    if not path.is_dir() and not is_repository_name(location):
        raise InputError(f"The dataset {location!r} does not exist: give a folder that `derec dataset` built.")
    try:
        card = dataset_file(str(path) if path.is_dir() else location, CARD_NAME)
    except InputError:
        return {}  # load_dataset says why, or manages without a card
    return read_record(card) or {}


def _labels(splits: dict[str, list[Row]], names: list[str] | None) -> list[str]:
    """Give every row an id and a label id. A split whose labels are all hidden, as -1, is left out."""
    rows: list[Row] = []
    for split, in_split in list(splits.items()):
        if names and all(row["label"] == -1 for row in in_split):
            del splits[split]
            continue
        for number, row in enumerate(in_split, 1):
            row.setdefault("id", str(number))
            if row["label"] in (None, "") or (names and row["label"] < 0):
                raise InputError(f"The claim {row['id']} of the {split} split has no label: label it or remove it.")
        rows += in_split
    if names is None:
        names = label_names(spelled(row["label"]) for row in rows)
        ids = {label_key(name): position for position, name in enumerate(names)}
        for row in rows:
            row["label"] = ids[label_key(row["label"])]
    return names
