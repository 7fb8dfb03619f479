"""Build, open, search and add to indexes of 100,000 to 3 million sentences, and measure recall against exact search.

DATA holds fm2/, RAWFC-reduced/, LIAR-RAW-reduced/, wice/ and liar-raw-50-reports.jsonl. Their text is embedded once
and cached. A generated vector is one of those real ones plus noise that is shaped, and as large, as the difference
between real nearest neighbours. Queries are real claims. Each measurement has a process of its own. It needs Linux,
and 7 GB each of disk and memory.
"""

import argparse
import json
import multiprocessing
import os
import random
import re
import statistics
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch

import faiss
import numpy as np
from generated import Numbered
from labelled_sets import read_jsonl
from race import timed

from derec_pipeline import Evidence, EvidenceIndex
from derec_pipeline.cli.options import prepare_models
from derec_pipeline.inference import index_codes
from derec_pipeline.inference.corpus import cache_folder, cached_index
from derec_pipeline.inference.documents import as_documents
from derec_pipeline.inference.embedder import Embedder
from derec_pipeline.inference.filters import Filter, as_filter
from derec_pipeline.inference.index_store import Store

T = TypeVar("T")

SENTENCES_PER_DOCUMENT = 25
FILLER = "This stands for a sentence from the archive of a newsroom, and is about as long as one of those would be:"
CLAIMS_PER_SET = 250
FIRST_DOCUMENTS = 209 + 349  # fm2's and WiCE's
DAYS, OUTLETS = 1_000, 100
FILTERED_CLAIMS = 100
# For each kind, the nth of its filters.
FILTERS: dict[str, Callable[[int], Filter | None]] = {
    "1% by date": lambda n: as_filter(day(10 * n), day(10 * n + 9)),
    "1% by outlet": lambda n: as_filter(where={"outlet": n}),
    "50% by date": lambda n: as_filter(day(n), day(n + 499)),
}


def real_text(data: Path) -> tuple[list[Any], list[str]]:
    rawfc = [json.loads(path.read_text()) for path in sorted(data.glob("RAWFC-reduced/test/*.json"))]
    wice, liar = read_jsonl(data / "wice/dev.jsonl"), read_jsonl(data / "liar-raw-50-reports.jsonl")
    documents = [
        *read_jsonl(data / "fm2/articles.jsonl"),
        *("\n\n".join(row["evidence"]) for row in wice),
        *({"sentences": [s["sent"] for report in r["reports"] for s in report["tokenized"]]} for r in rawfc),
        *(report for row in liar for report in row["reports"]),
    ]
    sets = read_jsonl(data / "fm2/claims.jsonl"), rawfc, wice, liar
    rows = [row for own in sets for row in random.Random(0).sample(own, min(len(own), CLAIMS_PER_SET))]
    return documents, [row["claim"] for row in random.Random(0).sample(rows, len(rows))]


def generator(real: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    sample = real[np.random.default_rng(0).permutation(len(real))[:2_000]]
    neighbours = real[faiss.knn(sample, real, 2, faiss.METRIC_INNER_PRODUCT)[1][:, 1]]
    shape = np.linalg.qr((sample - neighbours) / len(sample) ** 0.5, "r")

    def vectors(numbers: np.ndarray) -> np.ndarray:
        draws = np.random.default_rng(numbers[0])
        made = real[draws.integers(len(real), size=len(numbers))]
        made += draws.standard_normal(made.shape, "float32") @ shape
        return np.asarray(made / np.linalg.norm(made, axis=1, keepdims=True))

    return vectors


def day(number: int) -> str:
    return str(date(2020, 1, 1) + timedelta(number))


def documents(first: int, count: int) -> Iterator[dict[str, Any]]:
    for start in range(first, first + count, SENTENCES_PER_DOCUMENT):
        sentences = [f"{FILLER} {number}" for number in range(start, start + SENTENCES_PER_DOCUMENT)]
        draws = random.Random(start)
        details = {"date": day(draws.randrange(DAYS)), "metadata": {"outlet": draws.randrange(OUTLETS)}}
        yield {"source": f"article-{start}", "sentences": sentences, "keep_whole": True} | details


def memory(name: str) -> float:
    """In GB. RssAnon leaves out the page cache."""
    return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1_024 / 1e9


def loaded(real: np.ndarray) -> Embedder:
    prepare_models("cpu")
    embedder = Numbered(generator(real))
    embedder.embed_claims(["Warm up."])
    return embedder


def build(folder: Path, size: int, real: np.ndarray) -> str:
    embedder, before = loaded(real), memory("VmRSS")
    seconds, _ = timed(lambda: EvidenceIndex.build(documents(0, size), folder, embedder, search="approximate"))
    disk = (folder / "index.sqlite").stat().st_size / 1e9
    return f"build {seconds:.0f} s, peak {memory('VmHWM') - before:.2f} GB, file {disk:.2f} GB"


def search(folder: Path, kind: str, real: np.ndarray, queries: np.ndarray) -> dict[str, Any]:
    """The file starts outside the page cache. Opening includes loading what the first search needs."""
    embedder = loaded(real)
    with (folder / "index.sqlite").open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    before = memory("RssAnon")
    opening, index = timed(lambda: EvidenceIndex.open(folder, embedder, search=kind))
    opening += timed(index.nearest, queries[-1:], 10)[0]
    single = [statistics.median(timed(index.nearest, q[None], 10)[0] for q in queries[:40]) for _ in range(2)]
    resident = memory("RssAnon") - before
    measured = {"open": opening, "query": single, "memory": resident, "found": index.nearest(queries, 10)}
    return measured | {name: filtered(index, nth, queries[:FILTERED_CLAIMS]) for name, nth in FILTERS.items()}


def filtered(index: EvidenceIndex, nth: Callable[[int], Filter | None], queries: np.ndarray) -> dict[str, Any]:
    """Each claim is searched for without a filter, with one that the index has not met, and with that one again."""
    runs = [
        [timed(index.nearest, q[None], 10, wanted) for wanted in (None, nth(n), nth(n))] for n, q in enumerate(queries)
    ]
    plain, first, again = (statistics.median(seconds for seconds, _ in column) for column in zip(*runs, strict=True))
    return {"times": f"{first / plain:.2f}x, then {again / plain:.2f}x", "found": [run[1][1][0] for run in runs]}


def add(folder: Path, size: int, real: np.ndarray, queries: np.ndarray) -> str:
    index = EvidenceIndex.open(folder, loaded(real))
    index.nearest(queries[:1], 10)

    def add_and_search(number: int) -> None:
        index.add(list(documents(size + number * SENTENCES_PER_DOCUMENT, 1)))
        index.nearest(queries[:1], 10)

    slowest = max(timed(add_and_search, number)[0] for number in range(5))
    return f"add a document and search again: {slowest:.2f} s, the slowest of five"


def recall(found: list[list[Evidence]], exact: list[list[Evidence]]) -> float:
    pairs = zip(found, exact, strict=True)
    return statistics.mean(len({hit["text"] for hit in a} & {hit["text"] for hit in b}) / len(b) for a, b in pairs)


def real_recall(
    cached: Store, embedder: Embedder, texts: list[Any], queries: np.ndarray, exact: list[list[Evidence]]
) -> None:
    """Also with fewer clusters scanned, as in a larger index, and with the news added after the clusters."""

    def stored(passages: list[str]) -> np.ndarray:
        return cached.vectors_by_id(np.array([cached.vector_id(passage) for passage in passages]))

    with patch.object(embedder, "embed_passages", stored), tempfile.TemporaryDirectory() as name:
        whole, grown = Path(name, "whole"), Path(name, "grown")
        index = EvidenceIndex.build(texts, whole, embedder, search="approximate")
        clusters = index_codes.empty_index(Store(whole)).nlist
        print(f"{len(index):,} real sentences, {len(queries)} claims")
        for scanned in (index_codes.CLUSTERS_SCANNED, 64, 32):
            with patch.object(index_codes, "CLUSTERS_SCANNED", scanned):
                print(f"  {scanned} of {clusters} clusters: recall@10 {recall(index.nearest(queries, 10), exact):.3f}")
        older = as_filter(where={"source": [document.source for document in as_documents(texts[:FIRST_DOCUMENTS])]})
        with (
            patch.object(index_codes, "CLUSTERS_SCANNED", 32),
            closing(EvidenceIndex.open(whole, embedder, search="exact")) as flat,
        ):
            found = recall(index.nearest(queries, 10, older), flat.nearest(queries, 10, older))
            print(f"  32 clusters and a filter that shuts out the news, which many claims are about: {found:.3f}")
        index = EvidenceIndex.build(texts[:FIRST_DOCUMENTS], grown, embedder, search="approximate")
        before = len(index)
        index.add(texts[FIRST_DOCUMENTS:])
        found, record = recall(index.nearest(queries, 10), exact), index_codes.compression(Store(grown))
        print(f"  grown from {before:,} without the news: recall@10 {found:.3f}, {record}", flush=True)


def apart(run: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(run, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--sizes", nargs="*", type=int, default=[100_000, 1_000_000, 3_000_000])
    arguments = parser.parse_args()
    prepare_models("cpu")
    embedder, (texts, claims) = Embedder("minilm", "cpu"), real_text(arguments.data)
    queries = embedder.embed_claims(claims)
    with cached_index(cache_folder("index_scale"), texts, embedder, "exact") as index:
        store = Store(index.folder)
        real, exact = store.vectors()[1], index.nearest(queries, 10)
        real_recall(store, embedder, texts, queries, exact)
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as name:
            print(f"{size:,} sentences: {apart(build, Path(name), size, real)}", flush=True)
            flat, own = (apart(search, Path(name), kind, real, queries) for kind in ("exact", "approximate"))
            for kind, one in (("exact", flat), ("approximate", own)):
                cold, warm = (1_000 * seconds for seconds in one["query"])
                print(f"  {kind:<12} open {one['open']:.1f} s, {one['memory']:.2f} GB,", end=" ")
                print(f"query {cold:.1f} ms, or {warm:.1f} ms with its pages cached")
            cold, warm = (a / b for a, b in zip(flat["query"], own["query"], strict=True))
            print(
                f"  {cold:.1f}x or {warm:.1f}x as fast, in {own['memory'] / flat['memory']:.0%} of the memory;", end=" "
            )
            print(f"recall@10 {recall(own['found'], flat['found']):.3f}")
            for kind in FILTERS:
                print(
                    f"  {kind}: recall@10 {recall(own[kind]['found'], flat[kind]['found']):.3f}; against no filter,",
                    end=" ",
                )
                print(f"exact takes {flat[kind]['times']}, and approximate {own[kind]['times']}")
            print(f"  {apart(add, Path(name), size, real, queries)}", flush=True)


if __name__ == "__main__":
    main()
