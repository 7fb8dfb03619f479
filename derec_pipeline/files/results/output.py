"""Put results at the path that the user gave. A file that is there stays whole until the new one is complete."""

import hashlib
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ...storage import append, writing
from ...storage.keeping import is_stream, replace_files
from ...storage.written import record_digest


@contextmanager
def row_by_row(path: Path) -> Iterator[Callable[[bytes], None]]:
    """Yield a function that adds a row. Where there was no file, the rows also appear at `path` as they come."""
    is_direct = is_stream(path)
    growing = _GrowingFile(path) if _is_free(path) and not is_direct else None
    with writing(path):
        rows = path.open("wb") if is_direct else _unnamed_file(path.parent)

    def add(row: bytes) -> None:
        with writing(path):
            if growing:
                growing.add(row)
            rows.write(row)
            rows.flush()

    try:
        yield add
        if not is_direct:
            replace_files({path: rows})
    except KeyboardInterrupt:
        if not (growing or is_direct):
            _say_unchanged(path)
        raise
    finally:
        with suppress(OSError):  # closing would try a failed write again
            rows.close()


@contextmanager
def all_at_once(path: Path, render: Callable[[], bytes | None]) -> Iterator[None]:
    """Write what `render` gives at the end. A stopped run does so only where there is no file."""

    def write() -> None:
        with writing(path):  # a workbook is made in temporary files
            content = render()
        if content is not None:
            replace_files({path: content})

    try:
        yield
    except BaseException as stop:
        if _is_free(path):
            write()
        elif isinstance(stop, KeyboardInterrupt):
            _say_unchanged(path)
        raise
    write()


class _GrowingFile:
    """A first run's rows so far. Once anything else has changed the file, it is left alone until the run ends."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._state = _state(path)
        self._is_ours = True
        self._digest = hashlib.sha256()

    def add(self, row: bytes) -> None:
        self._is_ours &= _state(self._path) == self._state
        if self._is_ours:
            self._digest.update(row)
            # Recorded first, so that the file is known for ours wherever a kill falls.
            record_digest(self._path, self._digest.hexdigest(), besides_earlier=True)
            append(self._path, row)
            self._state = _state(self._path)


def _state(path: Path) -> tuple[int, int, int] | None:
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def _is_free(path: Path) -> bool:
    return not path.exists() or not path.stat().st_size


def _unnamed_file(folder: Path) -> IO[bytes]:
    """On the disk that must hold the results anyway. Without a name, it leaves nothing behind after a kill."""
    return tempfile.TemporaryFile(dir=folder if os.access(folder, os.W_OK) else None)


def _say_unchanged(path: Path) -> None:
    warnings.warn(f"{path} is unchanged. Run the same command again to carry on from what is finished", stacklevel=2)
