"""Tell what kind of source was given, and open it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..cards import CARD_NAME
from ..inference.errors import InputError
from ..inference.languages import ENGLISH
from .benchmarks import read_benchmark
from .card import REPORTS
from .download import local_copy, open_files, source_identity
from .folder import read_record
from .own_claims import ClaimsOptions, claim_files, read_own_claims
from .records import CORPUS, LabelledClaim, Row, Source


@contextmanager
def open_source(location: str, benchmark: str | None, options: ClaimsOptions) -> Iterator[Source]:
    with local_copy(location) as path:
        identity = source_identity(location)
        record = read_record(path / CARD_NAME)
        if not record and not benchmark and claim_files(path):
            yield read_own_claims(path, identity, options)
            return
        if replace(options, skip_malformed=False) != ClaimsOptions():
            raise InputError(
                f"{location} is not a CSV, xlsx, JSON or JSONL file of claims, so it takes none of the options for one."
            )
        if record:
            yield _built_dataset(path, identity, record, benchmark)
            return
        with open_files(path) as files:
            yield read_benchmark(files, identity, benchmark, options.skip_malformed)


def _built_dataset(folder: Path, identity: str, record: Row, benchmark: str | None) -> Source:
    """A dataset's own claims and reports, from which to retrieve again without the download."""
    from .tables import read_table

    if benchmark not in (None, record["benchmark"]):
        raise InputError(f"{folder} holds the dataset {record['name']}, not {benchmark}: give another source.")
    if not record[REPORTS]:
        raise InputError(f"{folder} keeps no reports to retrieve from: give the claims file and its corpus.")
    config = next(config for config in record["configs"].values() if config["data"] == record["data"])
    tables = {split: folder / path for split, path in record[REPORTS].items()}

    def claims(split: str) -> Iterator[LabelledClaim]:
        reports = {report["source"]: report for report in read_table(tables.get(split))}
        for row in read_table(folder / config["files"][split]):
            of_claim = [reports[source] for source in row["report_sources"]]
            label = config["labels"][row["label"]]
            yield LabelledClaim(row["id"], row["claim"], label, row["explain"], row["metadata"], of_claim)

    return Source(
        record["name"],
        identity,
        config["labels"],
        {split: claims(split) for split in config["files"]},
        corpus=read_table(tables[CORPUS]) if CORPUS in tables else None,
        benchmark=record["benchmark"],
        language=config.get("language", ENGLISH),
        seeded_split=config["seeded_split"],
        skipped=config["skipped"],
    )
