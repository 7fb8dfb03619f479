"""Upload a folder to the Hub, so that a refusal leaves the Hub as it was."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import InputError
from .hub import CARD_NAME, explained_failure, one_line

if TYPE_CHECKING:
    from huggingface_hub import CommitInfo, HfApi

_FILES_OF_A_NEW_REPOSITORY = {".gitattributes", CARD_NAME}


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
    if CARD_NAME in files:
        require_valid_card(files[CARD_NAME].read_text(encoding="utf-8"), repo_type, f"mend its {CARD_NAME}")
    with explained_failure(f"upload to {repo_id}"), _repository(api, repo_id, repo_type, private):
        if commit.get("revision") and not commit["revision"].startswith("refs/pr/"):
            api.create_branch(repo_id, branch=commit["revision"], repo_type=repo_type, exist_ok=True)
        existing = set(api.list_repo_files(repo_id, repo_type=repo_type, revision=commit.get("revision")))
        ours = {name for name in existing if any(fnmatch(name, pattern) for pattern in replaces)}
        additions = [CommitOperationAdd(name, path) for name, path in files.items()]
        deletions = [CommitOperationDelete(name) for name in sorted(ours - files.keys())]
        commit["commit_message"] = commit.get("commit_message") or "Upload with DeReC"
        made: CommitInfo = api.create_commit(repo_id, [*additions, *deletions], repo_type=repo_type, **commit)
    return made


def require_valid_card(text: str, repo_type: str, remedy: str) -> None:
    """The client asks the Hub about a card only as it commits, which is after the repository has been made."""
    from huggingface_hub import RepoCard

    with explained_failure("have the Hub check the card"):
        try:
            RepoCard(text).validate(repo_type)
        except ValueError as error:
            raise InputError(f"The Hub refuses the card's header: {remedy} ({one_line(error)})") from error


@contextmanager
def _repository(api: HfApi, repo_id: str, repo_type: str, private: bool) -> Iterator[None]:
    """Have the repository exist. If it was made here, a failure that leaves it empty removes it again."""
    is_new = _create(api, repo_id, repo_type, private)
    try:
        yield
    except BaseException:  # Ctrl-C during a long upload, too
        if is_new:
            _remove_if_empty(api, repo_id, repo_type)
        raise


def _create(api: HfApi, repo_id: str, repo_type: str, private: bool) -> bool:
    """Whether this very call made it. An earlier look could not tell: someone may have made it since."""
    from huggingface_hub.errors import HfHubHTTPError

    try:
        sdk = "docker" if repo_type == "space" else None
        api.create_repo(repo_id, repo_type=repo_type, private=private, space_sdk=sdk)
    except HfHubHTTPError as error:
        # A token that may not create repositories may still write to one.
        if error.response.status_code == 409 or api.repo_exists(repo_id, repo_type=repo_type):
            return False
        raise
    return True


def _remove_if_empty(api: HfApi, repo_id: str, repo_type: str) -> None:
    """It is not empty if the commit arrived and only its reply was lost."""
    try:
        if set(api.list_repo_files(repo_id, repo_type=repo_type)) <= _FILES_OF_A_NEW_REPOSITORY:
            api.delete_repo(repo_id, repo_type=repo_type)
    except Exception:  # the failure of the upload is the one to raise
        warnings.warn(f"{repo_id} was created and may be empty: push again, or delete it on the Hub", stacklevel=2)
