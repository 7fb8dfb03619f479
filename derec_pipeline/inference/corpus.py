"""From whatever a caller passes as `corpus` to an index."""

from __future__ import annotations

import hashlib
import os
import shutil
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, Unpack
from urllib.parse import unquote

from .documents import DocumentFiles, Documents, as_documents, as_own_documents
from .embedder import Embedder
from .errors import InputError, UnusableIndexError, first_line
from .hub import fetch_file, fetch_folder, inside_checkpoint, is_repository_name
from .hub_cache import Download
from .index import EvidenceIndex, folder_lock, is_index
from .index_store import FILE_NAME, FORMAT_VERSION, Store
from .index_update import EmbedLists, embed_here
from .language_warning import LanguageWatch
from .languages import ENGLISH
from .settings import language_entry

if TYPE_CHECKING:
    from .embedder import Device

Recorded = TypeVar("Recorded")
Corpus = EvidenceIndex | os.PathLike[str] | Documents  # a lone string is a path, or a name on the Hub


def locate_corpus(
    path: str | os.PathLike[str], local_files_only: bool = False, token: bool | str | None = None
) -> Path:
    """The file or folder itself, or else a downloaded index: a Hub dataset repository, or a folder in one.

    A revision follows the repository's name, as in "my-name/archive@v2" or "my-name/rawfc@v2/indexes/nomic/test".
    """
    local = Path(os.path.expanduser(path))
    if os.fspath(path) and os.path.exists(local):
        return local.parent if local.name == FILE_NAME else local
    repository, inside = "/".join(local.parts[:2]), "/".join(local.parts[2:])
    repository, _, revision = repository.partition("@")
    if not isinstance(path, str) or not is_repository_name(repository) or ".." in local.parts:
        raise InputError(f"The corpus {os.fspath(path)!r:.200} does not exist: give an index, a file or a folder.")
    download: Download = {"repo_type": "dataset", "local_files_only": local_files_only, "token": token}
    download["revision"] = unquote(revision) or None
    try:
        # The index first, so that a repository without one is not fetched in vain.
        fetch_file(repository, f"{inside}/{FILE_NAME}".lstrip("/"), **download)
        return fetch_folder(repository, inside, **download)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(
            f"The corpus {path!r} does not exist here, and no index could be fetched from a Hub dataset of that name: "
            f"check the name ({first_line(error)})"
        ) from error


def located(corpus: Corpus | None, local_files_only: bool, token: bool | str | None = None) -> Corpus | None:
    return locate_corpus(corpus, local_files_only, token) if isinstance(corpus, str | os.PathLike) else corpus


def corpus_language(corpus: Corpus | None, local_files_only: bool = False, token: bool | str | None = None) -> str:
    """What an index remembers, learnt without loading any model. Loose documents remember nothing, which is English."""
    corpus = located(corpus, local_files_only, token)
    if isinstance(corpus, Path) and is_index(corpus):
        with closing(Store(corpus)) as store:
            return store.language
    return corpus.language if isinstance(corpus, EvidenceIndex) else ENGLISH


def is_on_hub(corpus: object) -> bool:
    return isinstance(corpus, str) and not os.path.exists(os.path.expanduser(corpus))


def named_corpus(name: str, checkpoint: str, **download: Unpack[Download]) -> Path:
    """The index that a checkpoint names. Never loose documents, or a stranger's config could have any folder read."""
    path = Path(checkpoint, name)
    if is_index(path):
        return path
    if name.startswith("./") and not os.path.isdir(checkpoint):
        path = inside_checkpoint(checkpoint, name, **download)
    else:  # another repository, to which the checkpoint's revision does not apply
        path = locate_corpus(name, download.get("local_files_only", False), download.get("token"))
    if not is_index(path):
        raise InputError(f"{checkpoint} names the corpus {name!r}, which is not an index: pass a corpus of your own.")
    return path


def named_embedder(record: Recorded, checkpoint: str, **download: Unpack[Download]) -> Recorded | dict[str, object]:
    """The embedder that a checkpoint or a dataset records, which may lie inside it."""
    if isinstance(record, Mapping) and str(record.get("model")).startswith("./"):
        return {**record, "model": str(inside_checkpoint(checkpoint, record["model"], **download))}
    return record


def open_corpus(
    corpus: Corpus,
    embedder: Embedder,
    embedder_given: bool,
    index_class: type[EvidenceIndex],
    device: Device,
    local_files_only: bool,
    in_rows: bool = False,
    language: str = ENGLISH,
    watch: LanguageWatch | None = None,
) -> EvidenceIndex:
    """Documents are embedded with `embedder`. An index keeps its own, which must agree with one that was given."""
    watch = watch or LanguageWatch()
    if isinstance(corpus, str | os.PathLike):
        path = locate_corpus(corpus, local_files_only)
        if is_index(path):
            required = embedder if embedder_given else None
            index = index_class.open(path, required, device=device, local_files_only=local_files_only)
            return admit_index(index, language, embedder_given, watch)
        corpus = index_class.read_files(path)
    if isinstance(corpus, DocumentFiles):
        files = replace(corpus, documents=as_own_documents(corpus, in_rows))
        return _cached_copy(files, embedder, index_class, language, watch)
    if not isinstance(corpus, EvidenceIndex):
        documents = as_own_documents(as_documents(corpus), in_rows)
        return index_class.build(documents, embedder=embedder, language=language, watch=watch)
    if embedder_given:
        corpus.require_embedder(embedder)
    return admit_index(corpus, language, embedder_given, watch)


def admit_index(index: EvidenceIndex, language: str, embedder_given: bool, watch: LanguageWatch) -> EvidenceIndex:
    """Refuse an index whose embedder cannot read the language, and warn of one that English models cannot read."""
    if not embedder_given:
        index.require_reads(language)
    watch.look(language, [index.sample()])
    return index


def _cached_copy(
    files: DocumentFiles, embedder: Embedder, index_class: type[EvidenceIndex], language: str, watch: LanguageWatch
) -> EvidenceIndex:
    """The caller gets a copy, which neither changes the cache nor is changed by a later run."""
    folder = cache_folder(files.path.resolve(), embedder.settings, *files.parts, *language_entry(language).items())
    files = replace(files, unread=frozenset())  # what cannot be read today is not searched
    try:
        with cached_index(folder, files, embedder, language=language, watch=watch, index_class=index_class) as index:
            return index.copy(None)
    except OSError as error:
        warnings.warn(f"Cannot keep an index in {folder}, so the next run will embed again ({error})", stacklevel=2)
        return index_class.build(files, embedder=embedder, language=language, watch=watch)


def cache_folder(*key: object) -> Path:
    """A place among the Hugging Face assets."""
    from huggingface_hub import constants

    digest = hashlib.sha256(ascii((FORMAT_VERSION, *key)).encode()).hexdigest()
    return Path(constants.HF_ASSETS_CACHE, "derec", digest[:24])


@contextmanager
def cached_index(
    folder: Path,
    documents: Documents,
    embedder: Embedder,
    search: str | None = None,
    *,
    language: str = ENGLISH,
    watch: LanguageWatch | None = None,
    index_class: type[EvidenceIndex] = EvidenceIndex,
    embed_lists: EmbedLists = embed_here,
) -> Iterator[EvidenceIndex]:
    """An index of exactly these documents, for which only what has changed since the last run is embedded."""

    def build() -> EvidenceIndex:
        return index_class.build(
            documents,
            folder / "index",
            embedder,
            language=language,
            watch=watch,
            search=search,
            embed_lists=embed_lists,
        )

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds the documents' text
    with folder_lock(folder):
        try:
            index = build()
        except UnusableIndexError:
            shutil.rmtree(folder / "index")
            index = build()
        with closing(index):
            yield index
