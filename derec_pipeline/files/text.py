"""From a file's bytes to text, within a size limit."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ..inference.errors import InputError

MAX_FILE_BYTES = 200_000_000
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Not all that chardet knows: among those, it takes a short Windows-1252 text for a DOS or Baltic one too often.
_CODE_PAGES = (
    *(f"cp125{digit}" for digit in range(7)),
    *("iso8859-2", "koi8-r", "mac-roman", "cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
# One accent in a line of English says little, so the commoner encoding is preferred.
_ODDS = {"cp1252": 2, "iso8859-2": 0.7, "koi8-r": 0.5, "mac-roman": 0.5}
# chardet would take a text with some of these for binary data.
_CONTROLS_AS_SPACES = bytes.maketrans(bytes([*range(1, 9), *range(14, 27), *range(28, 32)]), b" " * 25)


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
    return decode(read_bytes(path, limit))


def read_stream(stream: IO[bytes], limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_within(stream, limit))


def decode(data: bytes, declared: str | None = None, line_ends: bool = True) -> str:
    """In Unicode, or else in the encoding `declared` or a usual code page. With `line_ends`, each becomes "\\n"."""
    import chardet.registry

    stated = chardet.registry.lookup_encoding(declared or "")
    candidates = [*_UNICODE, *([stated] if stated else _CODE_PAGES)]
    ranked = chardet.detect_all(
        data.translate(_CONTROLS_AS_SPACES),
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        include_encodings=candidates,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    found = max(ranked, key=lambda guess: guess["confidence"] * _ODDS.get(guess["encoding"] or "", 1))
    try:
        text = data.decode(found["encoding"] or "utf-8")  # it names none for a terminal's escape codes
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text, nor in another usual encoding: save it as UTF-8") from None
    if "\0" in text:
        raise InputError("it holds binary data: save it as UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n") if line_ends else text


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
