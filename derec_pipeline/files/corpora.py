"""What one `--corpus` or several name: stored indexes, and files and folders, which are read together."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..inference.corpus import locate_corpus
from ..inference.documents import DocumentFiles
from ..inference.errors import InputError
from ..inference.index import is_index
from .readers.documents import read_documents, warn
from .readers.rows import Report


@dataclass(frozen=True)
class Corpora:
    files: DocumentFiles | None
    indexes: list[Path]

    @property
    def parts(self) -> list[DocumentFiles | Path]:
        return [*self.indexes, self.files] if self.files else [*self.indexes]

    def require_one(self, purpose: str) -> DocumentFiles | Path:
        if len(self.parts) > 1:
            raise InputError(
                f"{purpose} holds one index, and {self.indexes[-1]} is one among several corpora: "
                "give the documents of each, or index them together with `derec index`."
            )
        return self.parts[0]


def locate_corpora(names: Sequence[str] | None) -> list[Path]:
    return [locate_corpus(name) for name in names or []]


def read_corpora(paths: Sequence[Path], report: Report = warn, leave_out: Sequence[os.stat_result] = ()) -> Corpora:
    """`leave_out` are files of claims, which are no evidence for themselves."""
    distinct = list({path.resolve(): path for path in paths}.values())
    loose = [path for path in distinct if not is_index(path)]
    files = read_documents(*loose, report=report, leave_out=leave_out) if loose else None
    return Corpora(files, [path for path in distinct if path not in loose])
