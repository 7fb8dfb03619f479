"""What DeReC last wrote at a path, to tell its untouched output from a file that is someone's work.

The digests are in the cache, one small file for each path. Losing them only costs a spare copy.
"""

import hashlib
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

from . import append, place_in_cache


def remember(path: Path) -> None:
    """Record that the file, as it is now, is DeReC's own."""
    record_digest(path, file_digest(path))


def forget(path: Path) -> None:
    with suppress(OSError):
        place_in_cache("written", path).unlink()


def record_digest(path: Path, digest: str, besides_earlier: bool = False) -> None:
    record = place_in_cache("written", path)
    if not besides_earlier:
        forget(path)
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        append(record, f"{digest}\n".encode())


def is_expendable(path: Path) -> bool:
    """Whether the file is empty, or is what DeReC wrote at this path."""
    recorded = []
    with suppress(OSError, UnicodeError):
        recorded = place_in_cache("written", path).read_text(encoding="ascii").split()
    return not path.stat().st_size or file_digest(path) in recorded


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return stream_digest(file)


def stream_digest(content: IO[bytes]) -> str:
    content.seek(0)
    return hashlib.file_digest(cast(BufferedReader, content), "sha256").hexdigest()
