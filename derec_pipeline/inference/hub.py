"""Fetch a folder from a Hub repository, and upload one."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from .errors import InputError, first_line

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_DATA_FILES = (
    "*.sqlite",
    "*.json",
    "*.safetensors",
    "*.txt",
    "*.model",
    "*.jinja",
    "*.png",
)  # never code, and never a pickle


def is_repository_name(name: str) -> bool:
    """Whether a path that does not exist could be on the Hub. Inside a folder that exists, it is a slip."""
    return bool(_REPOSITORY.fullmatch(name)) and not Path(name).parent.is_dir()


def fetch_folder(repository: str, folder: str, **download: Any) -> Path:
    from huggingface_hub import snapshot_download

    patterns = [f"{folder}/{pattern}".lstrip("/") for pattern in _DATA_FILES]
    return Path(snapshot_download(repository, allow_patterns=patterns, **download), folder)


def inside_checkpoint(checkpoint: str, name: str, **download: Any) -> Path:
    """A folder that travels with a checkpoint or a dataset, which names it as "./folder"."""
    if ".." in Path(name).parts:
        raise InputError(f"{checkpoint} names {name!r}, which is outside it: give your own corpus and embedder.")
    if os.path.isdir(checkpoint):
        return Path(checkpoint, name).absolute()
    with explained(f"fetch {name} from {checkpoint}"):
        folder = fetch_folder(checkpoint, Path(name).as_posix(), **download)
    if not folder.is_dir():
        raise InputError(f"Cannot fetch {name} from {checkpoint}: check your connection, or run `hf auth login`.")
    return folder


@dataclass(frozen=True)
class Destination:
    name: str  # with its owner
    public: bool | None = None  # None if it does not exist yet
    card: str = ""


def look_up(repo_id: str, repo_type: str, token: Any = None) -> Destination:
    from huggingface_hub import HfApi, get_token
    from huggingface_hub.errors import EntryNotFoundError, RepositoryNotFoundError

    if not isinstance(token, str) and get_token() is None:
        raise InputError("You are not logged in to the Hub: run `hf auth login`, or set HF_TOKEN to a write token.")
    api = HfApi(token=token)
    with explained(f"reach {repo_id}"):
        found = Destination(repo_id if "/" in repo_id else f"{api.whoami()['name']}/{repo_id}")
        with suppress(EntryNotFoundError, RepositoryNotFoundError):
            found = replace(found, public=api.repo_info(found.name, repo_type=repo_type).private is False)
            card = Path(api.hf_hub_download(found.name, "README.md", repo_type=repo_type))
            found = replace(found, card=card.read_text(encoding="utf-8-sig", errors="replace"))
    return found


def upload(
    folder: Path, repo_id: str, repo_type: str, private: bool, replaces: Sequence[str], token: Any = None, **commit: Any
) -> Any:
    """One commit, which also deletes the files that match `replaces` and that `folder` no longer has."""
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

    api = HfApi(token=token)
    files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    with explained(f"upload to {repo_id}"):
        sdk = "gradio" if repo_type == "space" else None
        repo_id = api.create_repo(repo_id, repo_type=repo_type, private=private, exist_ok=True, space_sdk=sdk).repo_id
        if commit.get("revision") and not commit["revision"].startswith("refs/pr/"):
            api.create_branch(repo_id, branch=commit["revision"], repo_type=repo_type, exist_ok=True)
        there = api.list_repo_files(repo_id, repo_type=repo_type, revision=commit.get("revision"))
        outdated = [name for name in there if name not in files and any(fnmatch(name, p) for p in replaces)]
        operations: list[Any] = [
            *(CommitOperationAdd(*pair) for pair in files.items()),
            *map(CommitOperationDelete, outdated),
        ]
        commit["commit_message"] = commit.get("commit_message") or "Upload with DeReC"
        return api.create_commit(repo_id, operations, repo_type=repo_type, **commit)


@contextmanager
def explained(action: str) -> Iterator[None]:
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
