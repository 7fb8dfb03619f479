"""From whatever a caller passes as `corpus` to an index."""

import hashlib
import os
import shutil
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from .documents import DocumentFiles, read_files
from .embedder import Embedder
from .errors import InputError, UnusableIndexError, first_line
from .hub import fetch_folder, inside_checkpoint, is_repository_name
from .index import EvidenceIndex, folder_lock, is_index, require_same_embedder
from .index_store import FILE_NAME, FORMAT_VERSION


def locate_corpus(path: str | os.PathLike[str], local_files_only: bool = False, token: Any = None) -> Path:
    """The file or folder itself, or else a downloaded index: a Hub dataset repository, or a folder in one."""
    local = Path(os.path.expanduser(path))
    if os.fspath(path) and os.path.exists(local):
        return local.parent if local.name == FILE_NAME else local
    repository, inside = "/".join(local.parts[:2]), "/".join(local.parts[2:])
    if not isinstance(path, str) or not is_repository_name(repository) or ".." in local.parts:
        raise InputError(f"The corpus {os.fspath(path)!r:.200} does not exist: give an index, a file or a folder.")
    from huggingface_hub import hf_hub_download

    download: dict[str, Any] = {"repo_type": "dataset", "local_files_only": local_files_only, "token": token}
    try:
        # The index first, so that a repository without one is not fetched in vain.
        hf_hub_download(repository, FILE_NAME, subfolder=inside or None, **download)
        return fetch_folder(repository, inside, **download)
    except (OSError, ValueError) as error:
        raise InputError(
            f"The corpus {path!r} does not exist here, and no index could be fetched from a Hub dataset of that name: "
            f"check the name ({first_line(error)})"
        ) from error


def is_on_hub(corpus: Any) -> bool:
    return isinstance(corpus, str) and not os.path.exists(os.path.expanduser(corpus))


def named_corpus(name: str, checkpoint: str, revision: str | None = None, **download: Any) -> Path:
    """The index that a checkpoint names. Never loose documents, or a stranger's config could have any folder read."""
    path = Path(checkpoint, name)
    if not is_index(path) and name.startswith("./") and not os.path.isdir(checkpoint):
        path = inside_checkpoint(checkpoint, name, revision=revision, **download)
    elif not is_index(path):
        path = locate_corpus(name, **download)
    if not is_index(path):
        raise InputError(f"{checkpoint} names the corpus {name!r}, which is not an index: pass a corpus of your own.")
    return path


def named_embedder(record: Any, checkpoint: str, **download: Any) -> Any:
    """The embedder that a checkpoint or a dataset records, which may lie inside it."""
    if isinstance(record, Mapping) and str(record.get("model")).startswith("./"):
        return {**record, "model": str(inside_checkpoint(checkpoint, record["model"], **download))}
    return record


def open_corpus(corpus: Any, embedder: Embedder, insist: bool, **loading: Any) -> EvidenceIndex:
    """Documents are embedded with `embedder`. An existing index keeps its own; with `insist` the two must agree."""
    if isinstance(corpus, str | os.PathLike):
        path = locate_corpus(corpus, loading["local_files_only"])
        if is_index(path):
            return EvidenceIndex.open(path, embedder if insist else None, **loading)
        corpus = read_files(path)
    if isinstance(corpus, DocumentFiles):
        return _cached_copy(corpus, embedder)
    if not isinstance(corpus, EvidenceIndex):
        return EvidenceIndex.build(corpus, embedder=embedder)
    if insist:
        require_same_embedder(corpus._store, embedder)
    return corpus


def _cached_copy(files: DocumentFiles, embedder: Embedder) -> EvidenceIndex:
    """The caller gets a copy, which neither changes the cache nor is changed by a later run."""
    folder = cache_folder(files.path.resolve(), embedder.settings)
    try:
        with cached_index(folder, files.documents, embedder) as index:
            return index._copy(None)
    except OSError as error:
        warnings.warn(f"Cannot keep an index in {folder}, so the next run will embed again ({error})", stacklevel=2)
        return EvidenceIndex.build(files, embedder=embedder)


def cache_folder(*key: object) -> Path:
    """A place among the Hugging Face assets."""
    from huggingface_hub import constants

    digest = hashlib.sha256(ascii((FORMAT_VERSION, *key)).encode()).hexdigest()
    return Path(constants.HF_ASSETS_CACHE, "derec", digest[:24])


@contextmanager
def cached_index(
    folder: Path, documents: Any, embedder: Embedder, search: str | None = None
) -> Iterator[EvidenceIndex]:
    """An index of exactly these documents, for which only what has changed since the last run is embedded."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds the documents' text
    with folder_lock(folder):
        try:
            index = EvidenceIndex.build(documents, folder / "index", embedder, search=search)
        except UnusableIndexError:
            shutil.rmtree(folder / "index")
            index = EvidenceIndex.build(documents, folder / "index", embedder, search=search)
        with closing(index):
            yield index
