"""Replace a file where a user's own may lie. Unless it is what DeReC last wrote there, a copy is kept first."""

import errno
import io
import itertools
import os
import shutil
import warnings
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from . import place_in_cache, temporary_file, writing
from .written import file_digest, is_expendable, record_digest, stream_digest

_MAX_STEM_BYTES = 230  # most systems allow 255 in a name


def replace_files(contents: Mapping[Path, bytes | IO[bytes]]) -> None:
    """All are written out before the first is replaced, so that a full disk leaves no mix of old and new."""
    with ExitStack() as stack:
        replacements = []
        for path, content in contents.items():
            replacement = _Replacement(path, io.BytesIO(content) if isinstance(content, bytes) else content)
            with writing(path):
                replacement.prepare(stack)
            replacements.append(replacement)
        for replacement in replacements:
            with writing(replacement.path):
                replacement.commit()


def keep_unless_ours(path: Path) -> None:
    """Call it just before a file is replaced or removed."""
    if path.is_file() and not is_expendable(path):
        keep(path)


def keep(path: Path) -> None:
    """Copy the file to a name that is free, and say so."""
    with writing(path):
        _announce(path, _copy_aside(path))


def is_stream(path: Path) -> bool:
    """A pipe or a device is written to. It holds nothing to keep, and must never be replaced by a file."""
    return path.exists() and not path.is_file()


class _Replacement:
    """New content, which waits in a temporary file where the folder allows one."""

    def __init__(self, path: Path, content: IO[bytes]) -> None:
        self.path = path
        self._content = content
        self._file = Path(os.path.realpath(path)) if os.path.islink(path) else path  # a link stays a link
        self._digest = stream_digest(content)
        self._waiting: Path | None = None

    def prepare(self, stack: ExitStack) -> None:
        if not is_stream(self.path) and not self._is_there_already() and os.access(self._file.parent, os.W_OK):
            self._waiting = stack.enter_context(temporary_file(self._file.parent))
            _fill(self._waiting, self._content, like=self._file)
            os.utime(self._waiting)

    def commit(self) -> None:
        if is_stream(self.path):
            with self.path.open("wb") as stream:
                _copy(self._content, stream)
            return
        if self._is_there_already():
            os.utime(self._file)
        else:
            self._keep_and_replace()
        record_digest(self._file, self._digest)

    def _keep_and_replace(self) -> None:
        copy = _copy_aside(self._file) if self._file.exists() and not is_expendable(self._file) else None
        record_digest(self._file, self._digest, besides_earlier=True)  # first, in case a kill follows
        try:
            if not self._move_into_place():
                _overwrite(self._file, self._content)
        finally:
            if copy and self._is_same_as(copy):  # a locked file was not replaced, and each try would add a copy
                copy.unlink()
            elif copy:
                _announce(self.path, copy)

    def _move_into_place(self) -> bool:
        """A file may be writable and not replaceable: in a read-only or a shared folder, or mounted in a container."""
        if self._waiting is None:
            return False
        try:
            self._waiting.replace(self._file)
        except OSError as error:
            if error.errno not in (errno.EBUSY, errno.EPERM):
                raise
            return False
        return True

    def _is_there_already(self) -> bool:
        return self._file.is_file() and file_digest(self._file) == self._digest

    def _is_same_as(self, copy: Path) -> bool:
        return self._file.is_file() and file_digest(self._file) == file_digest(copy)


def _copy_aside(path: Path) -> Path:
    folder = path.parent
    if not os.access(folder, os.W_OK):
        folder = place_in_cache("kept", path)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    copy = _new_file(folder, path)
    try:
        with path.open("rb") as old:
            _fill(copy, old, like=path)
    except BaseException:
        copy.unlink()
        raise
    return copy


def _new_file(folder: Path, original: Path) -> Path:
    """An empty budget.kept-1.xlsx, or the first after it whose name is free."""
    stem = os.fsencode(original.stem)[:_MAX_STEM_BYTES].decode(errors="ignore").lstrip(".")
    for number in itertools.count(1):
        path = folder / f"{stem}.kept-{number}{original.suffix}"
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    return path


def _announce(path: Path, copy: Path) -> None:
    warnings.warn(f"{path} was not as DeReC last wrote it, so its earlier content is kept as {copy}", stacklevel=2)


def _fill(path: Path, content: IO[bytes], like: Path) -> None:
    """Write a new file to the disk, with the owner, permissions and times of `like` where those can be given."""
    with path.open("wb") as file:
        with suppress(OSError):  # before any content, which may be private
            shutil.copymode(like, path)
        _copy(content, file)
        os.fsync(file.fileno())
    with suppress(AttributeError, OSError):  # Windows has no chown
        os.chown(path, -1, like.stat().st_gid)
        os.chown(path, like.stat().st_uid, -1)
    with suppress(OSError):
        shutil.copystat(like, path)


def _overwrite(path: Path, content: IO[bytes]) -> None:
    """The file is cut to size last, so there is room to put the old content back if the disk fills."""
    with path.open("ab+") as file:  # for a missing file, this gives the reason that it cannot be made
        file.seek(0)
        old = io.BytesIO(file.read())
    try:
        _write_over(path, content)
    except BaseException:
        _write_over(path, old)
        raise


def _write_over(path: Path, content: IO[bytes]) -> None:
    with path.open("rb+") as file:
        _copy(content, file)
        file.truncate()


def _copy(content: IO[bytes], file: IO[bytes]) -> None:
    content.seek(0)
    shutil.copyfileobj(content, file)
    file.flush()
