"""The items of a JSON list, one at a time, from a file of any size.

The standard decoder does the parsing. Streaming parsers refuse the NaN that Python's own writer leaves in files.
"""

import io
import json
import re
from collections.abc import Iterator
from typing import IO, Any

from ..inference.errors import InputError

MAX_ITEM_CHARS = 50_000_000
_BLOCK_CHARS = 1 << 20
_VISIBLE = re.compile(r"\S")


def list_items(stream: IO[bytes]) -> Iterator[Any]:
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    text = _Text(io.TextIOWrapper(stream, encoding))
    if not text.take("["):
        raise InputError("it is not a JSON list" if text.peek() else "it is empty")
    if not text.take("]"):
        yield text.value()
        while text.take(","):
            yield text.value()
        if not text.take("]"):
            raise InputError("a comma is missing" if text.peek() else "the file is cut short")
    if text.peek():
        raise InputError("there is more after the end of the list")


class _Text:
    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._buffer = ""
        self._at = 0

    def peek(self) -> str:
        """The next visible character, or "" at the end."""
        while True:
            found = _VISIBLE.search(self._buffer, self._at)
            if found:
                self._at = found.start()
                return found[0]
            self._at = len(self._buffer)
            if not self._read_more():
                return ""

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = json.JSONDecoder(strict=False).raw_decode(self._buffer, self._at)
            except (ValueError, RecursionError) as error:
                reason = getattr(error, "msg", error)
                if len(self._buffer) - self._at > MAX_ITEM_CHARS:
                    raise InputError(f"it is not JSON ({reason}), or has over {MAX_ITEM_CHARS:,} characters") from None
                if not self._read_more():
                    raise InputError(f"it is not JSON ({reason}), or the file is cut short") from None
            else:
                self._at = end
                return value

    def _read_more(self) -> bool:
        rest = self._buffer[self._at :]
        try:
            more = self._file.read(max(_BLOCK_CHARS, len(rest)))  # doubling keeps a long item's cost linear
        except UnicodeError:
            raise InputError("it is not UTF-8 text: save the file with the UTF-8 encoding") from None
        self._buffer, self._at = rest + more, 0
        return bool(more)
