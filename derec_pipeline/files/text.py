"""From a file's bytes to text, within a size limit."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ..inference.errors import InputError

MAX_FILE_BYTES = 200_000_000
# Nearly any bytes decode as Windows-1252. These would be UTF-8 with a flaw, another alphabet, or another code page.
_NOT_WESTERN = re.compile("[ÂÃ][^\x00-\x7fÀ-ÿ]|â€|[À-ÿ]{4}|[a-z][À-ÖØ-ÞŠŽŒƒ‡ˆ‰˜]|[a-z][³¹¿][a-zà-ÿ]|[a-z][ðý][a-z]")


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
    """UTF-8 or UTF-16, or else the encoding `declared`, or else Windows-1252. With `line_ends`, each becomes "\\n"."""
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        text = ""
        if encoding == "utf-8-sig" and not data.startswith(codecs.BOM_UTF8):
            with suppress(LookupError, UnicodeError):
                text = data.decode(declared or "cp1252")
        if not text or (not declared and _NOT_WESTERN.search(text)):
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"line {line} is not UTF-8 text, and the file does not look like Windows-1252: save it as UTF-8"
            ) from None
    if "\0" in text:
        raise InputError("it holds binary data: save it as UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n") if line_ends else text


def encoding_of(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if re.match(rb"([\t-~]\0){2}", start):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(\0[\t-~]){2}", start) else "utf-8-sig"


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
