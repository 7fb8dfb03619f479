"""From a file's bytes to text, within a size limit."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from ..inference.errors import InputError

MAX_FILE_BYTES = 200_000_000
_CERTAIN = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")  # chardet keeps the last three for a byte-order mark
_UNICODE = (*_CERTAIN, "utf-16-le", "utf-16-be")
# Not all that chardet knows: among those, it takes a short Windows-1252 text for a DOS or Baltic one too often.
_CODE_PAGES = (
    *(f"cp125{digit}" for digit in range(7)),
    *("iso8859-2", "koi8-r", "mac-roman", "cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
# Browsers and mail programs read these as the larger encodings that grew out of them, and files rely on it.
_SUPERSETS = {"iso8859-1": "cp1252", "shift_jis_2004": "cp932", "euc_kr": "cp949"}
_NON_ASCII_RUN = re.compile(r"[^\0-\x7f]+")
_CHANCE_UTF8 = 0.2  # of its runs of non-ASCII bytes, a text in a code page has fewer that happen to be valid UTF-8

_reading: ContextVar[tuple[str, Callable[[str], None]] | None] = ContextVar("reading", default=None)


@contextmanager
def reading(name: str, report: Callable[[str], None] = warnings.warn) -> Iterator[None]:
    """Say what is being read, and who is told of a guess or a gap in it. The outermost call decides."""
    token = _reading.set(_reading.get() or (name, report))
    try:
        yield
    finally:
        _reading.reset(token)


def report_reading(how: str) -> None:
    name, report = _reading.get() or ("standard input", warnings.warn)
    report(f"Read {name} {how}")


@contextmanager
def opened(path: Path, limit: int = MAX_FILE_BYTES) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            require_size(os.fstat(file.fileno()).st_size, limit)
            yield file
    except OSError as error:
        raise InputError(f"it cannot be opened ({error.strerror}): check the path and its permissions") from None


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    with opened(path, limit) as file:
        return read_within(file, limit)


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    with reading(str(path)):
        return decode(read_bytes(path, limit))


def read_stream(stream: IO[bytes], limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_within(stream, limit))


def decode(data: bytes, declared: str | None = None, line_ends: bool = True) -> str:
    """In Unicode, the encoding `declared`, or a guess that is reported. With `line_ends`, each becomes "\\n"."""
    import chardet.registry

    named = chardet.registry.lookup_encoding(declared or "")
    # Programs declare ASCII and Unicode over anything.
    stated = None if not named or named in _UNICODE else _SUPERSETS.get(named, named)
    candidates = [*_UNICODE, *([stated] if stated else _CODE_PAGES)]
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=candidates, no_match_encoding=None, compat_names=False
    )
    encoding = found["encoding"] or "utf-8"
    try:
        text = data.decode("utf-8" if encoding not in _UNICODE and _has_utf8(data) else encoding)
    except UnicodeDecodeError as error:
        line = len(data[: error.start + 1].splitlines())
        raise InputError(f"line {line} is not UTF-8 text: type that line again, or save the file as UTF-8") from None
    if "\0" in text:
        raise InputError("it holds binary data: save it as UTF-8 text")
    if encoding not in (*_CERTAIN, stated) and text.encode() != data:  # ASCII with a control gets any name
        report_reading(f"as {encoding}, which is a guess: if any letter looks wrong, save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n") if line_ends else text


def _has_utf8(data: bytes) -> bool:
    """Whether a code page would garble some of it. One stray byte makes chardet rule out UTF-8 for all the rest."""
    is_valid = Counter("\ufffd" not in run[0] for run in _NON_ASCII_RUN.finditer(data.decode(errors="replace")))
    return is_valid[True] > _CHANCE_UTF8 * is_valid.total()


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines that are not blank. Only "\\n" ends one, since JSON strings may hold other line separators."""
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def require_size(size: int, limit: int, unpacked: bool = False) -> None:
    if size > limit:
        raise InputError(
            f"it {'unpacks to more' if unpacked else 'is larger'} than the limit of {limit / 1e6:g} MB: split it"
        )


def read_within(stream: IO[bytes], limit: int) -> bytes:
    data = stream.read(limit + 1)
    require_size(len(data), limit)
    return data
