"""Write files so that a kill leaves the old one or the new one, and find a place and a name for them.

What is here is for folders that DeReC lays out. `keeping` is for a place where a user's own file may lie.
"""

import hashlib
import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..inference.errors import StorageError, first_line

TEMPORARY_PREFIX = ".derec-"
# The libraries in Rust that save weights and tokenizers raise no OSError, but quote the system's error.
_QUOTED_ERROR = re.compile(r"\(os error (\d+)\)")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Give a failed write the name that the user knows. A full disk's error has none, or a temporary file's."""
    try:
        yield
    except StorageError:
        raise
    except Exception as error:
        quoted = _QUOTED_ERROR.search(str(error))
        if isinstance(error, OSError):
            reason = os.strerror(error.errno) if error.errno else first_line(error)
        elif quoted:
            reason = os.strerror(int(quoted[1]))
        else:
            raise
        is_denied = isinstance(error, PermissionError)
        remedy = "close any program that has it open, and check its permissions" if is_denied else "check the disk"
        raise StorageError(f"Cannot write {path} ({reason}): {remedy}, then run the command again.") from error


@contextmanager
def temporary_file(folder: Path) -> Iterator[Path]:
    """A new hidden file, which is removed unless it has been moved. Unlike tempfile's, it has the usual permissions."""
    path = folder / f"{TEMPORARY_PREFIX}{secrets.token_hex(8)}"
    path.touch(exist_ok=False)
    try:
        yield path
    finally:
        with suppress(OSError):
            path.unlink()


def put(file: Path, target: Path) -> None:
    """Replace `target` in one step, with a file that has reached the disk."""
    with writing(target):
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())
        target.parent.mkdir(parents=True, exist_ok=True)
        file.replace(target)


def write_whole(path: Path, content: str | bytes) -> None:
    with writing(path), temporary_file(path.parent) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        put(partial, path)


def write_json(path: Path, value: object) -> None:
    write_whole(path, json_bytes(value))


def json_bytes(value: object) -> bytes:
    return (json.dumps(value, indent=2) + "\n").encode()


def append(path: Path, data: bytes) -> None:
    """Add all of `data`, or none of it if the disk fills."""
    size = path.stat().st_size if path.exists() else 0
    try:
        with path.open("ab") as file:
            file.write(data)
    except OSError:
        with suppress(OSError):
            os.truncate(path, size)
        raise


def place_in_cache(purpose: str, path: Path) -> Path:
    """A name among the Hugging Face assets for something that belongs to `path`."""
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE, "derec", purpose, digest(os.path.realpath(path)))


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def is_hidden(name: str) -> bool:
    """Hidden files, Office's lock files, and what macOS adds to an archive."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


def is_vacant(folder: Path) -> bool:
    """Whether it does not exist yet, or is a folder with only hidden files."""
    return not folder.exists() or (not folder.is_file() and all(map(is_hidden, os.listdir(folder))))
