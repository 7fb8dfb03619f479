"""Fetch a folder from a Hub repository, and upload one."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from .errors import InputError, first_line

if TYPE_CHECKING:
    from huggingface_hub import CommitInfo

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")
# Never code, and never a pickle.
_DATA_FILES = ("*.sqlite", "*.json", "*.safetensors", "*.txt", "*.model", "*.jinja", "*.png")
# Modules that the first release put beside a checkpoint, and that have other names now. One of them alone may be a
# user's own file, so they are deleted only where all are found together.
_RENAMED_MODULES = {
    f"{name}.py"
    for name in ("bundling", "compressed", "cores", "products", "reranker", "saving", "search", "store", "update")
}


class Download(TypedDict, total=False):
    """Options of the Hub's client."""

    local_files_only: bool
    revision: str | None
    token: bool | str | None
    repo_type: str


def is_repository_name(name: str) -> bool:
    """Whether a path that does not exist could be on the Hub. Inside a folder that exists, it is a slip."""
    return bool(_REPOSITORY.fullmatch(name)) and not Path(name).parent.is_dir()


def fetch_folder(repository: str, folder: str, **download: Unpack[Download]) -> Path:
    from huggingface_hub import snapshot_download

    patterns = [f"{folder}/{pattern}".lstrip("/") for pattern in _DATA_FILES]
    return Path(snapshot_download(repository, allow_patterns=patterns, **download), folder)


def inside_checkpoint(checkpoint: str, name: str, **download: Unpack[Download]) -> Path:
    """A folder that travels with a checkpoint or a dataset, which names it as "./folder"."""
    if ".." in Path(name).parts:
        raise InputError(f"{checkpoint} names {name!r}, which is outside it: give your own corpus and embedder.")
    if os.path.isdir(checkpoint):
        return Path(checkpoint, name).absolute()
    with explained_failure(f"fetch {name} from {checkpoint}"):
        folder = fetch_folder(checkpoint, Path(name).as_posix(), **download)
    if not folder.is_dir():
        raise InputError(f"Cannot fetch {name} from {checkpoint}: check your connection, or run `hf auth login`.")
    return folder


@dataclass(frozen=True)
class Destination:
    name: str  # with its owner
    public: bool | None = None  # None if it does not exist yet
    card: str = ""  # the text of its README.md


def look_up(repo_id: str, repo_type: str, token: bool | str | None = None) -> Destination:
    from huggingface_hub import HfApi, get_token
    from huggingface_hub.errors import EntryNotFoundError, RepositoryNotFoundError

    if not isinstance(token, str) and get_token() is None:
        raise InputError("You are not logged in to the Hub: run `hf auth login`, or set HF_TOKEN to a write token.")
    api = HfApi(token=token)
    with explained_failure(f"reach {repo_id}"):
        found = Destination(repo_id if "/" in repo_id else f"{api.whoami()['name']}/{repo_id}")
        with suppress(EntryNotFoundError, RepositoryNotFoundError):
            found = replace(found, public=api.repo_info(found.name, repo_type=repo_type).private is False)
            card = Path(api.hf_hub_download(found.name, "README.md", repo_type=repo_type))
            found = replace(found, card=card.read_text(encoding="utf-8-sig", errors="replace"))
    return found


def upload(
    folder: Path,
    repo_id: str,
    repo_type: str,
    private: bool,
    replaces: Sequence[str],
    token: bool | str | None = None,
    **commit: Any,
) -> CommitInfo:
    """One commit, which also deletes the files that match `replaces` and that `folder` no longer has."""
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

    api = HfApi(token=token)
    files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    with explained_failure(f"upload to {repo_id}"):
        sdk = "gradio" if repo_type == "space" else None
        repo_id = api.create_repo(repo_id, repo_type=repo_type, private=private, exist_ok=True, space_sdk=sdk).repo_id
        if commit.get("revision") and not commit["revision"].startswith("refs/pr/"):
            api.create_branch(repo_id, branch=commit["revision"], repo_type=repo_type, exist_ok=True)
        existing = set(api.list_repo_files(repo_id, repo_type=repo_type, revision=commit.get("revision")))
        ours = {name for name in existing if any(fnmatch(name, pattern) for pattern in replaces)}
        if "pipeline.py" in files and existing >= _RENAMED_MODULES:
            ours |= _RENAMED_MODULES
        additions = [CommitOperationAdd(name, path) for name, path in files.items()]
        deletions = [CommitOperationDelete(name) for name in sorted(ours - files.keys())]
        commit["commit_message"] = commit.get("commit_message") or "Upload with DeReC"
        made: CommitInfo = api.create_commit(repo_id, [*additions, *deletions], repo_type=repo_type, **commit)
    return made


@contextmanager
def explained_failure(action: str) -> Iterator[None]:
    """Turn any failure of the Hub's client into one line with a remedy."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the client raises its own errors, its HTTP library's, and RuntimeError for an upload
        status = getattr(getattr(error, "response", None), "status_code", None)
        remedy = "check the name and your connection, and try again"
        if status in (401, 403):
            remedy = "run `hf auth login` with a token that has access to it"
        raise InputError(f"Cannot {action}: {remedy} ({first_line(error):.300})") from error
