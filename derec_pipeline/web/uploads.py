"""Uploaded files on disk, each under its own name, which becomes its source."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path, PurePosixPath

from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import Request

from ..inference.errors import InputError
from .limits import MAX_DOWNLOAD_BYTES, MAX_FILES

_MAX_STEM_CHARS = 50  # at four bytes each, a name stays within any file system's limit


@asynccontextmanager
async def read_multipart(request: Request) -> AsyncIterator[FormData]:
    """The guard has limited the whole request, so its parts need no limit of their own."""
    try:
        fields = await request.form(max_files=MAX_FILES, max_part_size=MAX_DOWNLOAD_BYTES)
    except (HTTPException, MultiPartException, ValueError):
        raise InputError(f"The form cannot be read, or has more than the limit of {MAX_FILES:,} files.") from None
    try:
        yield fields
    finally:
        await fields.close()


def save_uploads(files: Sequence[UploadFile], folder: Path) -> list[Path]:
    paths = []
    for file in files:
        paths.append(_free_place(file.filename or "", folder))
        paths[-1].write_bytes(file.file.read())
    return paths


def _free_place(name: str, folder: Path) -> Path:
    """The name is a visitor's, so it may neither leave the folder nor hide the file."""
    given = PurePosixPath(re.sub(r'[\x00-\x1f:*?"<>|]', "_", name).replace("\\", "/").rpartition("/")[2].lstrip(". "))
    stem, suffix = given.stem or "upload", given.suffix[:10]
    stem = stem if len(stem.encode()) <= 4 * _MAX_STEM_CHARS else stem[:_MAX_STEM_CHARS]
    folder.mkdir(parents=True, exist_ok=True)
    place, number = folder / f"{stem}{suffix}", 1
    while place.exists():
        number += 1
        place = folder / f"{stem} ({number}){suffix}"
    return place
