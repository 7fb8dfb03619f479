"""Time and memory to read and split each format at one size and at ten times that, and whether the formats agree.

It needs Linux and the extras [documents] and [dev].
"""

import csv
import json
import sys
import tempfile
from collections.abc import Callable
from datetime import timedelta
from email.message import EmailMessage
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from race import memory_added, timed

import derec_pipeline
from derec_pipeline.cli.options import prepare_models
from derec_pipeline.files.claims.rows import read_claims
from derec_pipeline.files.readers.documents import read_documents
from derec_pipeline.files.results.writing import results_file
from derec_pipeline.files.workbook import workbook_bytes
from derec_pipeline.inference.claims import Refusal
from derec_pipeline.inference.sentences import split_sentences, unwrap

sys.path.append(str(Path(__file__).parent.parent / "tests"))
saved: Any = import_module("saved")

CLAIMS = ["The bridge opened in the 1930s.", "The bridge opened in 1950.", "Cyclists pay a toll."]


def save_rows(path: Path, texts: list[str]) -> None:
    rows = [{"id": f"{number:07}", "text": text} for number, text in enumerate(texts)]
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    elif path.suffix == ".xlsx":
        path.write_bytes(workbook_bytes(["id", "text"], [list(row.values()) for row in rows]))
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    else:
        path.write_text(json.dumps(rows) if path.suffix == ".json" else "\n".join(map(json.dumps, rows)))


def save_mail(path: Path, texts: list[str]) -> None:
    message = EmailMessage()
    message["Subject"] = saved.HEADLINE
    message.set_content("\n\n".join(texts))
    path.write_bytes(bytes(message))


def save_subtitles(path: Path, texts: list[str]) -> None:
    times = [f"{timedelta(seconds=5 * number)},000" for number in range(len(texts) + 1)]
    path.write_text("".join(f"{n + 1}\n{times[n]} --> {times[n + 1]}\n{text}\n\n" for n, text in enumerate(texts)))


def split(path: Path) -> None:
    for document in read_documents(path).documents:
        list(split_sentences(document.text))


def copy_claims(path: Path) -> None:
    table = read_claims(path)
    with results_file(path.with_stem("results"), table, []) as write:
        for row in table.rows:
            write(row, Refusal(row.claim, None, "not verified").result())


def main() -> None:
    articles = {".txt": saved.save_txt, ".md": saved.save_txt, ".html": saved.save_html, ".docx": saved.save_docx}
    articles[".pdf"] = partial(saved.save_pdf, size=(595, 842))
    articles |= {".eml": save_mail, ".srt": save_subtitles}
    jobs: list[tuple[str, Callable[..., None], Callable[[Path], None]]] = [
        *((f"document{suffix}", save, split) for suffix, save in articles.items()),
        *((f"documents{suffix}", save_rows, split) for suffix in (".json", ".jsonl", ".csv", ".xlsx", ".parquet")),
        *((f"claims{suffix}", save_rows, copy_claims) for suffix in (".csv", ".xlsx", ".jsonl")),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name, save, read in jobs:
            figures = []
            for count in (10, 1_000, 10_000):  # the first warms up
                save(
                    path := Path(folder, name), [f"{saved.PARAGRAPHS[2]} That was {n} days ago." for n in range(count)]
                )
                figures.append(min(timed(memory_added, read, path) for _ in range(3)))
            (seconds, memory), (longer, more) = figures[1:]
            print(
                f"{name:<18} {longer:5.2f} s, {longer / seconds:4.1f}x; {more / 1e6:4.0f} MB from {memory / 1e6:.1f}",
                flush=True,
            )
        prepare_models("cpu")
        verify = derec_pipeline.load()
        for name, save in saved.FORMS.items():
            save(Path(folder, name))
            verify.index = derec_pipeline.EvidenceIndex.build(Path(folder, name), embedder=verify.verifier.embedder)
            for result in verify(CLAIMS, explain=True):
                deciding = unwrap(max(result["evidence"], key=lambda item: item["influence"])["text"])
                print(f"{name:<14} {result['claim']:<32} {result['label']} {result['score']:.4f}  {deciding:.50}")


if __name__ == "__main__":
    main()
