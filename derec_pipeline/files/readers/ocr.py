"""Has tesseract read the pages of a PDF, within limits, and keeps what it found for the next run."""

import hashlib
import math
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from ...storage import digest, place_in_cache, write_whole

MAX_PAGES = 500  # of a file
MAX_PAGE_SECONDS = 120
MAX_REQUEST_PAGES, MAX_REQUEST_SECONDS = 20, 120
# In tesseract's table: a word's paragraph, line, left, top, width, height, confidence and text.
WORD = re.compile(r"^5\t\d+\t(\d+\t\d+)\t(\d+)\t\d+\t(\d+)\t(\d+)\t(\d+)\t(\d+)\t([\d.]+)\t *(\S+)", re.MULTILINE)
_SURE = 70  # a page's mean confidence, of 100
_MAX_LANGUAGES = 4  # each one slows it down
_NO_LANGUAGES = ("osd", "snum", "equ")
_WORKERS = min(4, os.cpu_count() or 1)
_SLOTS = threading.Semaphore(_WORKERS)  # of all files and requests together
_RENDERER = Path(__file__).with_name("pdf") / "render.py"


@dataclass
class _Allowance:
    pages: int
    deadline: float = math.inf
    left: threading.Event = field(default_factory=threading.Event)  # nobody waits for the pages any more


_REQUEST: ContextVar[_Allowance | None] = ContextVar("request", default=None)


@contextmanager
def for_request(left: threading.Event) -> Iterator[None]:
    """All the files that are read within this share one small allowance, and nothing of them is kept."""
    token = _REQUEST.set(_Allowance(MAX_REQUEST_PAGES, time.monotonic() + MAX_REQUEST_SECONDS, left))
    try:
        yield
    finally:
        _REQUEST.reset(token)


def recognise(path: Path, data: bytes, scales: Mapping[int, float]) -> tuple[dict[int, str], str | None]:
    """Tesseract's table of words for each page that it could read, and why it could not read them all.

    `scales` has the pages' indexes, each with its pixels to a point.
    """
    if shutil.which("tesseract") is None:
        return {}, "install tesseract for OCR, as in apt install tesseract-ocr or brew install tesseract"
    request = _REQUEST.get()
    allowance = request or _Allowance(MAX_PAGES)
    pages = list(scales)[: allowance.pages]
    allowance.pages -= len(pages)
    limit = f"{MAX_REQUEST_PAGES} pages of a request" if request else f"{MAX_PAGES} pages of a file"
    problems = [f"OCR reads at most {limit}, so split it"] * (len(pages) < len(scales))
    tables: dict[int, str] = {}
    try:
        if pages:
            job = _Job(path, data, allowance, is_kept=request is None)
            with ThreadPoolExecutor(_WORKERS) as workers:
                read = zip(pages, workers.map(job.read, pages, map(scales.__getitem__, pages)), strict=True)
                tables = {page: table for page, table in read if table is not None}
            problems += job.problems
    except (OSError, subprocess.SubprocessError) as error:
        problems.append(_problem(error))
    return tables, next(iter(problems), None)


class _Job:
    def __init__(self, path: Path, data: bytes, allowance: _Allowance, is_kept: bool) -> None:
        self.problems: list[str] = []
        self._path, self._allowance = path, allowance
        self._languages = os.environ.get("DEREC_OCR_LANGUAGES") or self._installed_languages()
        self._cache = place_in_cache("ocr", path) if is_kept else None
        self._key = f"{hashlib.sha256(data).hexdigest()[:16]}-{digest(self._languages)}"

    def read(self, page: int, scale: float) -> str | None:
        kept = self._cache / f"{self._key}-{page}.tsv" if self._cache else None
        with suppress(OSError):
            if kept:
                return kept.read_text(encoding="utf-8")
        try:
            with _SLOTS:
                picture = self._run([sys.executable, "-P", str(_RENDERER), str(self._path), str(page), str(scale)])
                table = self._table(picture)
                if _confidence(table) < _SURE:  # it needs several lines to tell that a page is upside down
                    header, _, pixels = picture.partition(b"\n")
                    table = max(table, self._table(header + b"\n" + pixels[::-1]), key=_confidence)
        except (OSError, subprocess.SubprocessError) as error:
            self.problems.append(_problem(error))
            return None
        with suppress(OSError):
            if kept:
                kept.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_whole(kept, table)
                kept.chmod(0o600)
        return table

    def _table(self, picture: bytes) -> str:
        options = ["-l", self._languages, "--psm", "1", "--dpi", "300", "-c", "tessedit_create_tsv=1"]
        return self._run(["tesseract", "stdin", "stdout", *options], picture).decode(errors="replace")

    def _installed_languages(self) -> str:
        _, *names = self._run(["tesseract", "--list-langs"]).decode(errors="replace").splitlines() or [""]
        names = [name for name in names if name not in _NO_LANGUAGES]
        return "+".join(names) if 0 < len(names) <= _MAX_LANGUAGES else "eng"

    def _run(self, command: list[str], given: bytes = b"") -> bytes:
        """Once a program has hung, no other is started."""
        allowance = self._allowance
        seconds = min(MAX_PAGE_SECONDS, allowance.deadline - time.monotonic())
        if seconds <= 0 or allowance.left.is_set():
            raise subprocess.TimeoutExpired(command, 0)
        environment = os.environ | {"OMP_THREAD_LIMIT": "1"}  # its threads only slow it down
        try:
            run = subprocess.run(
                command, input=given, capture_output=True, timeout=seconds, env=environment, check=True
            )
        except subprocess.TimeoutExpired:
            allowance.deadline = 0
            raise
        return run.stdout


def _confidence(table: str) -> float:
    return fmean([float(word[-2]) for word in WORD.findall(table)] or [0])


def _problem(error: Exception) -> str:
    if isinstance(error, subprocess.TimeoutExpired):
        return "OCR took too long, so try again or run OCR on it yourself"
    said = error.stderr.decode(errors="replace") if isinstance(error, subprocess.CalledProcessError) else str(error)
    return f"OCR failed ({said.strip().rpartition(chr(10))[2] or 'it crashed':.100}), so check that tesseract works"
