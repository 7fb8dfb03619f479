"""A dataset's reports in the place of an index, so that its evidence is read in context, as a search's is."""

import warnings
from collections.abc import Iterator, Sequence
from typing import NoReturn

from ..inference.errors import InputError
from .folder import dataset_file

_NO_TEXT = " "  # of a document that the dataset does not keep. Its sentences are read alone, but are still the corpus's


class KeptReports:
    """`tables` are files of the folder or the repository at `location`. Each is read only once a document needs it."""

    def __init__(self, location: str, tables: Sequence[str]) -> None:
        self._unread: Iterator[str] = iter(tables)
        self._location = location
        self._texts: dict[str, str] = {}

    def document(self, source: str) -> str:
        while source not in self._texts:
            table = next(self._unread, None)
            if table is None:
                return _NO_TEXT
            try:
                self._texts = self._read(table) | self._texts
            except (InputError, OSError) as error:
                warnings.warn(f"The evidence is read without its documents. {error}", stacklevel=2)
        return self._texts[source]

    def search(self, *_: object, **__: object) -> NoReturn:
        raise InputError("A claim of the dataset has no evidence list: build the dataset again.")

    def _read(self, table: str) -> dict[str, str]:
        from .tables import read_table

        rows = read_table(dataset_file(self._location, table), ["source", "text", "sentences"])
        return {row["source"]: row["text"] or "\n".join(row["sentences"] or []) for row in rows}
