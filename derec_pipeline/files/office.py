"""Open a docx or xlsx file, which is a zip archive, within the size limit."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ..inference.errors import InputError, first_line
from .text import MAX_FILE_BYTES, opened, require_size

_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"
_DAMAGE = (AttributeError, EOFError, LookupError, OSError, RuntimeError, SyntaxError, TypeError, ValueError)


@contextmanager
def open_office_file(path: Path, kind: str, limit: int = MAX_FILE_BYTES) -> Iterator[IO[bytes]]:
    with opened(path, limit) as file:
        if file.read(4) == _OLD_OR_ENCRYPTED:
            raise InputError(f"it is encrypted, or in an old format: save it as {kind}, without a password")
        try:
            # No member is ever read past the size that it states.
            require_size(sum(member.file_size for member in zipfile.ZipFile(file).infolist()), limit, unpacked=True)
            yield file
        except InputError:
            raise
        except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as error:
            name = "a workbook" if kind == "xlsx" else "a Word document"
            raise InputError(
                f"it cannot be opened as {name} ({first_line(error):.100}): save it again as {kind}"
            ) from None
