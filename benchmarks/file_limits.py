"""What small files that unfold into much work cost, each in a process of its own with a cap on its memory.

With the checkout of a release, also how long an ordinary PDF takes beside that release. It needs Linux and the extras
[documents] and [dev].
"""

import argparse
import io
import multiprocessing
import re
import resource
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import openpyxl
from race import timed

from derec_pipeline.files.claims.rows import read_claims
from derec_pipeline.files.readers.documents import read_documents

sys.path.append(str(Path(__file__).parent.parent / "tests"))
saved: Any = import_module("saved")

CAP_BYTES = 1_000_000_000  # of address space, beyond start-up
# It runs in either checkout. The first release has its readers one folder higher.
_TIME_READING = """
import importlib, pathlib, sys, time
folder = "files.readers" if pathlib.Path("derec_pipeline/files/readers").exists() else "files"
read = importlib.import_module(f"derec_pipeline.{folder}.documents").read_documents
seconds = []
for _ in range(5):
    start = time.perf_counter()
    read(pathlib.Path(sys.argv[1]))
    seconds.append(time.perf_counter() - start)
print(min(seconds))
"""


def repacked(path: Path, part: str, before: bytes, filler: bytes) -> None:
    """Put `filler` into one part of the Office file."""
    with (
        zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            content = old.read(name)
            new.writestr(name, content.replace(before, filler + before, 1) if name == part else content)


def save_word(filler: bytes, times: int, path: Path) -> None:
    saved.save_docx(path)
    repacked(path, "word/document.xml", b"<w:sectPr", filler * times)


def save_workbook(heading: str, path: Path) -> None:
    workbook = openpyxl.Workbook()
    for cell in (heading, "It is grey."):
        workbook.active.append([cell])
    workbook.save(path)
    repacked(path, "xl/worksheets/sheet1.xml", b"</sheetData>", b"<row>" + b"<c/>" * 4_700_000 + b"</row>")


def save_text(start: str, filler: str, size: int, path: Path) -> None:
    path.write_text(start + filler * (size // len(filler)))


COSTLY: dict[str, Callable[[Path], None]] = {
    "32 million empty paragraphs.docx": partial(save_word, b"<w:p/>", 32_000_000),
    "4 million one-letter runs.docx": partial(
        save_word, b"<w:p>" + b"<w:r><w:t>a</w:t></w:r>" * 100 + b"</w:p>", 40_000
    ),
    "a row of 4.7 million empty cells.xlsx": partial(save_workbook, "text"),
    "the same, as claims.xlsx": partial(save_workbook, "claim"),
    "100 kB of image marks.md": partial(save_text, "", "![", 100_000),
    "1 MB of image marks.md": partial(save_text, "", "![", 1_000_000),
    "48 MB of short paragraphs.html": partial(save_text, "", "<p>a</p>", 48_000_000),
    "48 MB of prose.html": partial(save_text, "", f"<p>{saved.PARAGRAPHS[0]}</p>", 48_000_000),
    "48 MB of script.html": partial(save_text, "<p>It is grey.</p><script>", "a = 1;", 48_000_000),
    "590,000 quoted lines.eml": partial(save_text, "Subject: a\n\n", "> a\n", 4 * 590_000),
    "190,000 empty cues.srt": partial(save_text, "", "0:1-->0:2\n", 10 * 190_000),
}


def status(name: str) -> int:
    return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1_024


def outcome(path: Path) -> str:
    try:
        if "claims" in path.name:
            read_claims(path)
        else:
            read_documents(path, report=lambda _: None)
    except ValueError as error:
        return f"refused: {str(error).rpartition(path.name)[2].lstrip(': ')}"
    return "read"


def capped(path: Path) -> str:
    cap = status("VmSize") + CAP_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    before = status("VmRSS")
    seconds, result = timed(outcome, path)
    return f"{seconds:4.1f} s, {(status('VmHWM') - before) / 1e6:3.0f} MB, {result:.110}"


def seconds_in(checkout: Path, pdf: Path) -> float:
    return float(subprocess.check_output([sys.executable, "-W", "ignore", "-c", _TIME_READING, pdf], cwd=checkout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", nargs="?", type=Path, metavar="CHECKOUT")
    parser.add_argument("pdfs", nargs="*", type=Path, metavar="PDF", help="to time beside one of 1,000 paragraphs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, save in COSTLY.items():
            path = Path(folder, name)
            save(path)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                print(f"{name:<40} {pool.submit(capped, path).result()}", flush=True)
        if arguments.release:
            prose = Path(folder, "prose.pdf")
            saved.save_pdf(prose, [f"{saved.PARAGRAPHS[2]} That was {n} days ago." for n in range(1_000)], (595, 842))
            for pdf in (prose, *map(Path.absolute, arguments.pdfs)):
                then, now = (seconds_in(place, pdf) for place in (arguments.release, Path(__file__).parent.parent))
                print(f"{pdf.name:<40} {now:.3f} s, {now / then:.2f} times the release's")


if __name__ == "__main__":
    main()
