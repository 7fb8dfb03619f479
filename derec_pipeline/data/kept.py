"""What a built dataset keeps beside its evidence, from which to search again. Nothing here writes to the dataset."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import fields
from pathlib import Path

from ..cards import CARD_NAME
from ..inference.corpus import cache_folder, cached_index, locate_corpus
from ..inference.documents import CheckedDocument
from ..inference.embedder import Embedder
from ..inference.index import EvidenceIndex
from ..inference.languages import ENGLISH
from .build import searched_documents
from .card import REPORTS
from .folder import dataset_file, read_record
from .records import CORPUS, LabelledClaim, Row
from .retrieval import Retrieval
from .tables import read_table


class Kept:
    """For one config of a dataset that `derec dataset` built, in a folder or on the Hub."""

    def __init__(self, location: str, config: str) -> None:
        self._location = os.path.expanduser(location)
        record = read_record(dataset_file(self._location, CARD_NAME)) or {}
        self._config: Row = record["configs"][config]
        # A later config that was built from other data has replaced the reports.
        self._reports: dict[str, str] = record[REPORTS] if self._config["data"] == record["data"] else {}
        self.retrieval = Retrieval(**{field.name: self._config[field.name] for field in fields(Retrieval)})
        self.language: str = self._config.get("language", ENGLISH)
        self.has_claim_vectors: bool = self._config["embedding"]

    def part(self, split: str) -> str:
        """Whose reports the split's claims search: its own, or the corpus that all splits share."""
        return CORPUS if CORPUS in self._config["counts"] else split

    def can_search(self, split: str) -> bool:
        part = self.part(split)
        has_none = self._config["counts"][part].get("reports") == 0
        return part in self._config["indexes"] or part in self._reports or has_none

    def rows(self, split: str) -> list[Row]:
        columns = ["id", "claim", "report_sources", "metadata"]
        return list(read_table(dataset_file(self._location, self._config["files"][split]), columns))

    def claims(self, split: str) -> list[LabelledClaim]:
        """With their reports' evidence marks. These are for measuring recall, and no search sees them."""
        marked = read_table(self._table(split), ["source", "sentences", "is_evidence"])
        reports = {report["source"]: report for report in marked}
        claims = []
        for row in self.rows(split):
            own = [reports[source] for source in row["report_sources"] if source in reports]
            claims.append(LabelledClaim(row["id"], row["claim"], "", metadata=row["metadata"], reports=own))
        return claims

    def documents(self, part: str) -> list[CheckedDocument]:
        return searched_documents(self._table(part), self.retrieval)

    @contextmanager
    def index(self, part: str, embedder: Embedder) -> Iterator[EvidenceIndex]:
        """The one that the dataset saved, or else one in the cache, which a later run finds embedded."""
        saved = self._config["indexes"].get(part)
        if saved:
            folder = locate_corpus(f"{self._location}/{saved}")
            index = EvidenceIndex.open(folder, embedder)
        elif documents := self.documents(part):
            table = self._reports[part]  # named after its content
            key = (table, self.retrieval.drop_fact_checks, self._config["embedder"], embedder.bf16, self.language)
            with cached_index(cache_folder(*key), documents, embedder, "exact", language=self.language) as built:
                # Opened again without the cache's lock, for which the other processes of a run would wait for ever.
                index = EvidenceIndex.open(str(built.folder), embedder)
        else:
            index = EvidenceIndex.build([], embedder=embedder, language=self.language)
        with closing(index):
            yield index

    def _table(self, part: str) -> Path | None:
        return dataset_file(self._location, self._reports[part]) if part in self._reports else None
