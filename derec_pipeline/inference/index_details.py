"""The dates and metadata in an index, and the documents that a filter admits. Only an index with any has the tables."""

import json
from collections.abc import Sequence

import numpy as np

from .dates import days_of
from .documents import CheckedDocument
from .filters import SOURCE, Filter
from .index_store import Condition, Store
from .metadata import comparable, fields_of

_TABLES = (
    """CREATE TABLE IF NOT EXISTS details (
        document_id INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
        date TEXT, first_day TEXT, last_day TEXT, metadata TEXT
    )""",
    "CREATE INDEX IF NOT EXISTS details_by_day ON details (first_day, last_day)",
    """CREATE TABLE IF NOT EXISTS fields (
        document_id INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE, key TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (document_id, key, value)
    ) WITHOUT ROWID""",
    "CREATE INDEX IF NOT EXISTS fields_by_value ON fields (key, value)",
)
_ON_DAYS = "SELECT document_id FROM details WHERE first_day BETWEEN ? AND ? AND last_day <= ?"
_WITH_FIELD = "SELECT document_id FROM fields WHERE key = ? AND value IN (SELECT value FROM json_each(?))"
_FROM_SOURCE = """SELECT d.id AS document_id FROM json_each(?) named JOIN documents d
                  ON d.source = named.value OR (d.source >= named.value || ' (' AND d.source < named.value || ' )')
                  OR (d.source >= named.value || '#' AND d.source < named.value || '$')"""
_NOTHING = "SELECT 0 AS document_id WHERE 0"


def store_details(store: Store, numbered: Sequence[tuple[int, CheckedDocument]]) -> None:
    detailed = [(number, document) for number, document in numbered if document.date or document.metadata]
    if not detailed:
        return
    for statement in _TABLES:
        store.run(statement)
    store.run_many(
        "INSERT INTO details VALUES (?, ?, ?, ?, ?)",
        ((number, d.date, *(days_of(d.date) if d.date else (None, None)), d.metadata) for number, d in detailed),
    )
    store.run_many(
        "INSERT INTO fields VALUES (?, ?, ?)",
        ((number, *field) for number, document in detailed for field in sorted(fields_of(document.metadata))),
    )


class Admitted:
    """The documents of a store that pass a filter. It holds for as long as the store does not change."""

    def __init__(self, store: Store, wanted: Filter) -> None:
        self._store = store
        self._queries: list[str] = []  # each gives the documents that meet one demand
        self._arguments: list[object] = []
        has_details = store.has_table("details")
        if wanted.days:
            self._queries.append(_ON_DAYS if has_details else _NOTHING)
            self._arguments += [*wanted.days, wanted.days[1]] if has_details else []
        for key, values in wanted.fields:
            ways = [_WITH_FIELD if has_details else _NOTHING]
            self._arguments += [key, json.dumps(list(map(comparable, values)))] if has_details else []
            if key == SOURCE:
                ways.append(_FROM_SOURCE)
                self._arguments.append(json.dumps(values))
            self._queries.append(" UNION ALL ".join(ways))

    @property
    def condition(self) -> Condition:
        tests = (f"EXISTS (SELECT 1 FROM ({query}) WHERE document_id = holder.id)" for query in self._queries)
        return Condition(" AND ".join(tests), tuple(self._arguments))

    def count(self) -> int:
        return int(self._store.one(f"SELECT count(*) FROM documents WHERE id IN ({self._all})", *self._arguments))

    def has_any(self) -> bool:
        """Unlike counting, this stops at the first."""
        first = self._queries[0]
        query = f"SELECT 1 FROM (SELECT document_id AS id FROM ({first})) holder WHERE {self.condition.sql} LIMIT 1"
        return bool(self._store.one(query, *self._arguments[: first.count("?")], *self._arguments))

    def first_sources(self, most: int) -> tuple[list[str], list[str]]:
        """Of those that pass, and of the others."""

        def first(test: str) -> list[str]:
            query = f"SELECT source FROM documents WHERE id {test} ({self._all}) ORDER BY source LIMIT ?"
            return [source for (source,) in self._store.run(query, *self._arguments, most)]

        return first("IN"), first("NOT IN")

    def vector_ids(self) -> np.ndarray:
        """Sorted. They come as one text, which takes a fraction of the time of a row for each."""
        query = f"SELECT group_concat(vector_id) FROM sentences WHERE document_id IN ({self._all})"
        return np.unique(np.fromstring(self._store.one(query, *self._arguments) or "", np.int64, sep=","))

    @property
    def _all(self) -> str:
        return " INTERSECT ".join(f"SELECT document_id FROM ({query})" for query in self._queries)


def count_undated(store: Store) -> int:
    dated = store.one("SELECT count(date) FROM details") if store.has_table("details") else 0
    return int(store.one("SELECT count(*) FROM documents") - dated)
