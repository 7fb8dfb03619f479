"""The files of a folder, a zip or a URL, by their relative paths."""

import http.client
import os
import tempfile
import urllib.request
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import parse_qsl, urlencode, urlsplit

from tqdm.auto import tqdm

from ..inference.errors import InputError, first_line
from ..storage import is_hidden

Files = dict[PurePosixPath, Callable[[], IO[bytes]]]

MAX_DOWNLOAD_BYTES = 5_000_000_000
# What reading a damaged, encrypted or oddly compressed member of a zip raises.
READ_ERRORS = (EOFError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error)
_MAX_DEPTH = 4


def _is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def source_identity(source: str) -> str:
    return source if _is_url(source) else os.path.realpath(os.path.expanduser(source))


@contextmanager
def local_copy(source: str) -> Iterator[Path]:
    """A URL is fetched anew on every run, so a changed download is never missed."""
    if not _is_url(source):
        path = Path(os.path.expanduser(source))
        if not source or not path.exists():
            raise InputError(f"{source!r} does not exist: give a folder, a zip, a claims file or a URL.")
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        try:
            path = _fetch(source, Path(folder))
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise InputError(
                f"Cannot download {source} ({first_line(error)}): download it yourself and give the file."
            ) from None
        yield path


def _fetch(url: str, folder: Path) -> Path:
    parts = urlsplit(url)
    if f".{parts.hostname}".endswith(".dropbox.com"):  # or a shared link gives the preview page
        url = parts._replace(query=urlencode(dict(parse_qsl(parts.query)) | {"dl": "1"})).geturl()
    name = PurePosixPath(parts.path).name
    path = folder / (name if name.strip(".") and "\\" not in name else "download")
    with urllib.request.urlopen(url, timeout=60) as response, path.open("wb") as file:
        if response.headers.get_content_type() == "text/html":
            raise ValueError("it is a web page, not a file")
        stated = response.length or 0
        with tqdm(desc="Downloading", total=stated, unit="B", unit_scale=True, disable=None, delay=1) as bar:
            while block := response.read(1 << 20):
                bar.update(file.write(block))
                if max(stated, file.tell()) > MAX_DOWNLOAD_BYTES:
                    raise ValueError(f"it is larger than the limit of {MAX_DOWNLOAD_BYTES / 1e9:g} GB")
        if file.tell() < stated:
            raise ValueError("the connection broke off")
    return path


@contextmanager
def open_files(path: Path) -> Iterator[Files]:
    """A zip is read in place, never unpacked. Hidden files and `__MACOSX` are left out."""
    if path.is_dir():
        yield dict(_walk(path))
        return
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        raise InputError(
            f"{path.name} is not a whole zip file: give RAWFC or LIAR-RAW as the folder or zip that holds its splits. "
            "Your own claims go to `derec dataset` as CSV, xlsx or JSONL."
        ) from None
    with archive:
        named = {PurePosixPath(m.filename.replace("\\", "/")): m for m in archive.infolist() if not m.is_dir()}
        yield {name: partial(archive.open, m) for name, m in named.items() if not any(map(is_hidden, name.parts))}


def _open(path: Path) -> IO[bytes]:
    if not path.is_file():  # opening a pipe would wait for ever
        raise OSError("it is a broken link or not a regular file")
    return path.open("rb")


def _walk(root: Path) -> Iterator[tuple[PurePosixPath, Callable[[], IO[bytes]]]]:
    def fail(error: OSError) -> None:
        raise error

    for folder, subfolders, names in os.walk(root, onerror=fail, followlinks=True):
        relative = PurePosixPath(Path(folder).relative_to(root).as_posix())
        subfolders[:] = [name for name in subfolders if not is_hidden(name) and len(relative.parts) < _MAX_DEPTH]
        yield from ((relative / n, partial(_open, Path(folder, n))) for n in names if not is_hidden(n))
