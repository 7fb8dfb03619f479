"""From a file's bytes to text and JSON rows, within a size limit."""

import codecs
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from ..inference.errors import InputError

MAX_FILE_BYTES = 200_000_000
JSONL_SUFFIXES = (".jsonl", ".ndjson")


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    try:
        with path.open("rb") as file:
            require_size(os.fstat(file.fileno()).st_size, limit)
            return read_stream(file, limit)
    except OSError as error:
        raise InputError(f"it cannot be opened ({error.strerror}): check the path and its permissions") from None


def read_stream(stream: IO[bytes], limit: int = MAX_FILE_BYTES) -> str:
    """UTF-8, or UTF-16 with its byte-order mark, with every line end as "\\n". Other encodings are not guessed."""
    data = stream.read(limit + 1)
    require_size(len(data), limit)
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text: save the file with the UTF-8 encoding") from None
    if "\0" in text:
        raise InputError("it holds binary data: save it as UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(start: bytes) -> str:
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines that are not blank. Only "\\n" ends one, since JSON strings may hold other line separators."""
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def parse_json(line: str) -> Any:
    try:
        return json.loads(line.lstrip("\ufeff"), strict=False)  # joined files bring their byte-order marks along
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"it is not JSON ({getattr(error, 'msg', error)}): write one whole object on each line"
        ) from None


def require_size(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"it is larger than the limit of {limit / 1e6:g} MB: split it")
