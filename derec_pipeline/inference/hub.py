"""Look a repository up on the Hub, fetch files from it, and explain what goes wrong."""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from .errors import InputError
from .hub_cache import Download, cache_only, hub_or_cache

CARD_NAME = "README.md"
LICENCE_PATTERNS = ("LICEN[SC]E*", "NOTICE*", "COPYING*")
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")
# Never code, and never a pickle.
_DATA_FILES = ("*.sqlite", "*.json", "*.safetensors", "*.txt", "*.model", "*.jinja", "*.png")


def is_repository_name(name: str) -> bool:
    """Whether a path that does not exist could be on the Hub. Inside a folder that exists, it is a slip."""
    return bool(_REPOSITORY.fullmatch(name)) and not Path(name).parent.is_dir()


def fetch_file(repository: str, name: str, **download: Unpack[Download]) -> Path:
    from huggingface_hub import hf_hub_download

    with hub_or_cache(repository, name, **download) as found:
        return Path(hf_hub_download(repository, name, **found))


def fetch_folder(repository: str, folder: str, **download: Unpack[Download]) -> Path:
    from huggingface_hub import snapshot_download

    patterns = [f"{folder}/{pattern}".lstrip("/") for pattern in (*_DATA_FILES, *LICENCE_PATTERNS)]
    with hub_or_cache(repository, None, **download) as found:
        return Path(snapshot_download(repository, allow_patterns=patterns, **found), folder)


def fetch_files(model: str, patterns: Sequence[str], **download: Unpack[Download]) -> Path:
    """A model's own folder, or else a folder with those files of its repository that match."""
    from huggingface_hub import snapshot_download

    if os.path.isdir(model):
        return Path(model)
    if os.path.isabs(model):
        raise InputError(f"{model} is no longer there: put it back.")
    with explained_failure(f"fetch from {model}"), hub_or_cache(model, **download) as found:
        return Path(snapshot_download(model, allow_patterns=list(patterns), **found))


def fetch_exactly(repository: str, files: Sequence[str], **download: Unpack[Download]) -> Path | None:
    """A folder with all of `files`, or None. The revision is a commit, so the Hub is asked only if one is missing."""
    from huggingface_hub import hf_hub_download

    if os.path.isdir(repository):
        return None
    for source in (nullcontext(cache_only(download)), hub_or_cache(repository, **download)):
        with suppress(OSError, ValueError), source as found:
            return Path(os.path.commonpath([hf_hub_download(repository, name, **found) for name in files]))
    return None


def asked_of_pipeline() -> Download:
    """The revision and the token of the call of `transformers.pipeline` that is under way, if there is one.

    It passes neither on, and the model keeps no trace of its commit, so they are read from that call's arguments.
    """
    frame = inspect.currentframe()
    while frame and (frame.f_globals.get("__name__"), frame.f_code.co_name) != ("transformers.pipelines", "pipeline"):
        frame = frame.f_back
    return {"revision": frame.f_locals.get("revision"), "token": frame.f_locals.get("token")} if frame else {}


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
    stored: int = 0  # bytes, those of earlier commits included


def look_up(repo_id: str, repo_type: str, token: bool | str | None = None) -> Destination:
    from huggingface_hub import HfApi, get_token
    from huggingface_hub.errors import EntryNotFoundError, RepositoryNotFoundError

    if not isinstance(token, str) and get_token() is None:
        raise InputError("You are not logged in to the Hub: run `hf auth login`, or set HF_TOKEN to a write token.")
    api = HfApi(token=token)
    with explained_failure(f"reach {repo_id}"):
        found = Destination(repo_id if "/" in repo_id else f"{api.whoami()['name']}/{repo_id}")
        with suppress(EntryNotFoundError, RepositoryNotFoundError):
            info = api.repo_info(found.name, repo_type=repo_type)
            found = replace(found, public=info.private is False, stored=getattr(info, "used_storage", None) or 0)
            card = Path(api.hf_hub_download(found.name, CARD_NAME, repo_type=repo_type))
            found = replace(found, card=card.read_text(encoding="utf-8-sig", errors="replace"))
    return found


@contextmanager
def explained_failure(action: str) -> Iterator[None]:
    """Turn any failure of the Hub's client into one line with a remedy."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the client raises its own errors, its HTTP library's, and RuntimeError for an upload
        status, reason = _refusal(error)
        remedy = "check the name and your connection, and try again"
        if reason and status in (400, 402, 403, 413, 422):
            remedy = "see to what the Hub says, and try again"
        if status == 401 or (status == 403 and not re.search("storage|quota|limit", reason, re.IGNORECASE)):
            remedy = "run `hf auth login` with a token that has access to it"
        detail = f"the Hub says: {reason}" if reason else one_line(error)
        raise InputError(f"Cannot {action}: {remedy} ({detail})") from error


def one_line(message: object) -> str:
    """The client puts the Hub's reasons on later lines."""
    return " ".join(str(message).split())[:1000] or type(message).__name__


def _refusal(error: BaseException | None) -> tuple[int | None, str]:
    """The status and the words of the Hub's reply, which the client may have wrapped in another error."""
    while error is not None:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status:
            reason = getattr(error, "server_message", None)
            return status, one_line(reason) if reason else ""
        error = error.__cause__
    return None, ""
