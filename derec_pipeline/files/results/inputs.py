"""Tell whether a file that results would replace is one that the run reads."""

import os
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from ...inference.errors import InputError
from ...inference.index import is_index
from ...inference.index_store import Store
from ..readers.formats import is_results_file
from ..workbook import is_results_workbook


def is_input(path: Path, claims: os.stat_result | None, corpora: Sequence[Path]) -> bool:
    if not path.exists():
        return False
    given = [status for status in (claims, *map(Path.stat, corpora)) if status]
    if any(os.path.samestat(path.stat(), status) for status in given):
        return True
    return _may_be_document(path) and any(_is_among(path, corpus) for corpus in corpora)


def would_be_document(path: Path, corpora: Sequence[Path]) -> bool:
    """Other results are known by their content wherever they lie. A marked draft is not."""
    return any(path.resolve().is_relative_to(corpus.resolve()) for corpus in corpora if not is_index(corpus))


def _may_be_document(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return False
    with suppress(InputError):
        return not (is_results_workbook(path) if path.suffix.lower() == ".xlsx" else is_results_file(path))
    return True


def _is_among(path: Path, corpus: Path) -> bool:
    """Whether the file is in the folder, is linked from it, or has the name of one that the index was made from."""
    if path.resolve().is_relative_to(corpus.resolve()):
        return True
    if not is_index(corpus):
        return any(link.resolve() == path.resolve() for link in corpus.rglob("*") if link.is_symlink())
    with closing(Store(corpus)) as store:
        sources = [*store.sources(), *store.origins().values()]
    names = (source.rpartition("/")[2] for source in sources)
    return any(path.name in (name, name.rpartition("#")[0]) for name in names)  # a row's source ends in "#" and its id
