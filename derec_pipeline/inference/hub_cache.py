"""Load from the Hub while it answers, and from its cache while it does not.

Left alone, the client waits for minutes on each file that it does not know, even one that a model can do without.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Any, TypedDict, Unpack

from .errors import InputError, StorageError, first_line

_CONFIG = "config.json"
_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"


class Download(TypedDict, total=False):
    """Options of the Hub's client."""

    local_files_only: bool
    revision: str | None
    token: bool | str | None
    repo_type: str


@contextmanager
def hub_or_cache(
    repository: str, file: str | None = _CONFIG, cache_dir: str | None = None, **download: Unpack[Download]
) -> Iterator[Download]:
    """The options for loading a repository, with a revision that stands for one commit. A folder's stay as they are.

    If the Hub fails, they name the cache alone, which must hold `file` or know that there is none.

    >>> with hub_or_cache("cross-encoder/nli-deberta-v3-small") as download:
    ...     config = AutoConfig.from_pretrained("cross-encoder/nli-deberta-v3-small", **download)
    """
    if os.path.exists(repository):
        yield download
        return
    from huggingface_hub import try_to_load_from_cache

    revision, failure = _ask(repository, file or _CONFIG, cache_dir, download)
    download["revision"] = revision
    message = f"The cache lacks files of {repository}, and the Hub {failure}: try again later"
    kind = download.get("repo_type")
    if failure and file and not try_to_load_from_cache(repository, file, cache_dir, _commit(revision), kind):
        raise InputError(f"{message}.")
    try:
        with without_conversion():
            yield cache_only(download) if failure else download
    except (OSError, ValueError) as error:
        if not failure or isinstance(error, InputError | StorageError):
            raise
        raise InputError(f"{message} ({first_line(error)})") from error


def cache_only(download: Download) -> Download:
    return {**download, "local_files_only": True}


def commit_of(repository: str, **download: Unpack[Download]) -> str | None:
    """The commit that a revision stands for. One that is not found is returned as it is, for a loader to explain."""
    from huggingface_hub.file_download import REGEX_COMMIT_HASH

    if not REGEX_COMMIT_HASH.fullmatch(_commit(download.get("revision")) or ""):
        with hub_or_cache(repository, None, **download) as found:
            download = found
    return _commit(download.get("revision"))


def _commit(revision: str | None) -> str | None:
    return getattr(revision, "resolved", revision)


def _ask(repository: str, file: str, cache_dir: str | None, download: Download) -> tuple[str | None, str | None]:
    """The revision to load, and how the Hub failed, if it did. Its files and its API have separate limits."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url, repo_info, resolve_revision
    from huggingface_hub.errors import EntryNotFoundError, RevisionResolutionError

    revision = download.get("revision")
    with suppress(RevisionResolutionError, ValueError):
        revision = resolve_revision(repository, cache_dir=cache_dir, **cache_only(download))
    if download.get("local_files_only") or constants.is_offline_mode():
        return revision, None
    token, timeout = download.get("token"), constants.HF_HUB_ETAG_TIMEOUT
    wanted: dict[str, Any] = {"repo_type": download.get("repo_type"), "revision": download.get("revision")}
    try:
        with suppress(EntryNotFoundError):
            get_hf_file_metadata(hf_hub_url(repository, file, **wanted), token, timeout)
        if repo_info(repository, token=token, timeout=timeout, **wanted).sha != _commit(revision):
            revision = resolve_revision(repository, cache_dir=cache_dir, **download)
    except Exception as error:  # the client raises its own errors and its HTTP library's
        return revision, _failure(error.__cause__ if isinstance(error, RevisionResolutionError) else error)
    return revision, None


def _failure(error: BaseException | None) -> str | None:
    """None if the fault lies with the name or the token, which a loader explains."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status is None:
        return None if isinstance(error, ValueError) else f"cannot be reached ({type(error).__name__})"
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return f"is limiting requests ({status})"
    is_down = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.REQUEST_TIMEOUT
    return f"is failing ({status})" if is_down else None


@contextmanager
def without_conversion() -> Iterator[None]:
    """Or transformers would have a repository of .bin weights converted, and download it again in a thread."""
    is_ours = _NO_CONVERSION not in os.environ
    os.environ.setdefault(_NO_CONVERSION, "1")
    try:
        yield
    finally:
        if is_ours:
            os.environ.pop(_NO_CONVERSION, None)
