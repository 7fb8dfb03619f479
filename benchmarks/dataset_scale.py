"""Build a dataset from generated files of LIAR-RAW's full size, and report its peak memory and its retrieval time.

The embedder is a table of random 768-dimension word vectors. The build runs in a process of its own. Afterwards the
same vectors go through one bare FAISS search for each split. It needs about 4 GB of disk, and Linux.
"""

import argparse
import multiprocessing
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from generated import WORDS, write_benchmark

from derec_pipeline.data.benchmarks import BENCHMARKS
from derec_pipeline.data.records import SPLITS

LIAR_RAW = BENCHMARKS["liar-raw"]
DIMENSION = 768


def build(folder: Path) -> tuple[dict[str, float], int]:
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models, pre_tokenizers

    from derec_pipeline.data.build import build_dataset
    from derec_pipeline.data.own_claims import ClaimsOptions
    from derec_pipeline.data.retrieval import Retrieval
    from derec_pipeline.data.sources import open_source

    tokenizer = Tokenizer(models.WordLevel({word: row for row, word in enumerate(WORDS)}, unk_token=WORDS[0]))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    weights = np.random.default_rng(0).standard_normal((len(WORDS), DIMENSION), np.float32)
    SentenceTransformer(modules=[StaticEmbedding(tokenizer, weights)]).save(str(folder / "words"))
    del weights
    with open_source(str(folder / "raw"), "liar-raw", ClaimsOptions()) as source:
        built = build_dataset(source, folder / "dataset", folder / "words", Retrieval(), embedding=True, device="cpu")
    return built.seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def bare_faiss(folder: Path) -> tuple[float, float]:
    """Seconds in `search` alone, and the share of claims whose ten scores are the dataset's."""
    import faiss
    from datasets import load_dataset

    from derec_pipeline.inference.index_store import Store

    stores = sorted(map(Store, folder.glob("assets/derec/*/index")), key=Store.count_sentences)
    sizes = dict(zip(SPLITS, LIAR_RAW.counts["sentences"], strict=True))
    dataset = load_dataset(str(folder / "dataset"), "words", cache_dir=str(folder / "loaded"))
    seconds, same = 0.0, []
    for split, store in zip(sorted(sizes, key=sizes.__getitem__), stores, strict=True):
        index = faiss.IndexFlatIP(DIMENSION)
        index.add(store.vectors()[1])
        queries = dataset[split].with_format("numpy")["embedding"][:]
        start = time.perf_counter()
        scores, _ = index.search(queries, 10)
        seconds += time.perf_counter() - start
        ours = np.array([[item["score"] for item in evidence] for evidence in dataset[split]["evidence"]])
        same += (abs(ours - scores) < 1e-5).all(axis=1).tolist()
    return seconds, float(np.mean(same))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="share of the full size")
    scale = parser.parse_args().scale
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["HF_ASSETS_CACHE"] = str(folder / "assets")
        write_benchmark("liar-raw", folder / "raw", scale, mean_words=28)
        claims, _, sentences = (round(sum(counts) * scale) for counts in LIAR_RAW.counts.values())
        size = (folder / "raw" / "train.json").stat().st_size
        print(f"{claims:,} claims, {sentences:,} sentences, train.json {size / 1e6:.0f} MB", flush=True)
        start = time.perf_counter()
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, peak = pool.submit(build, folder).result()
        total = time.perf_counter() - start
        print(f"build {total:.0f} s, of which embedding and storing {seconds['embed']:.0f} s; peak {peak / 1e9:.2f} GB")
        bare, same = bare_faiss(folder)
        print(f"retrieval, with loading the vectors and looking up the text: {seconds['retrieve']:.1f} s")
        print(f"bare FAISS search: {bare:.1f} s; ratio {seconds['retrieve'] / bare:.2f}; same scores for {same:.1%}")


if __name__ == "__main__":
    main()
