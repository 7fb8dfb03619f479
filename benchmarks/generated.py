"""Made-up corpora: files in the layouts and sizes of RAWFC and LIAR-RAW, and vectors that cost no embedding."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from derec_pipeline.data.benchmarks import BENCHMARKS
from derec_pipeline.inference.embedder import Embedder

WORDS = [f"w{number}" for number in range(30_000)]


class Numbered(Embedder):
    """MiniLM for claims. A passage ends in a number, and `vectors` turns such numbers into vectors."""

    def __init__(self, vectors: Callable[[np.ndarray], np.ndarray]) -> None:
        super().__init__("minilm", "cpu")
        self._vectors = vectors

    def embed_passages(self, passages: Sequence[str], should_stop: object = None) -> np.ndarray:
        return self._vectors(np.array([int(passage.rpartition(" ")[2]) for passage in passages]))


def write_benchmark(name: str, folder: Path, scale: float, mean_words: int) -> None:
    for position, split in enumerate(["train", "val", "test"]):
        records = _records(name, position, scale, mean_words)
        if name == "rawfc":
            (folder / split).mkdir(parents=True)
            for record in records:
                (folder / split / f"{record['event_id']}.json").write_text(json.dumps(record))
            continue
        folder.mkdir(exist_ok=True)
        with (folder / f"{split}.json").open("w") as file:
            file.writelines(("," if n else "[") + json.dumps(record, indent=4) for n, record in enumerate(records))
            file.write("]")


def _records(name: str, split: int, scale: float, mean_words: int) -> Iterator[dict[str, Any]]:
    """A claim shares a topic's words with its reports, and its label can be learned from its first words.

    No sentence repeats, which is the costliest case.
    """
    benchmark, random = BENCHMARKS[name], np.random.default_rng(split)

    def text(topic: np.ndarray, words: int) -> str:
        chosen = [*random.choice(topic, words // 3), *random.integers(len(WORDS), size=words - words // 3)]
        return " ".join(WORDS[number] for number in chosen) + " ."

    def report(topic: np.ndarray, size: int) -> dict[str, Any]:
        sentences = [text(topic, words) for words in 4 + random.gamma(3, (mean_words - 3.5) / 3, size).astype(int)]
        tokenized = [{"sent": sentence, "is_evidence": 0} for sentence in sentences]
        return {"report_id": 0, "link": "", "content": "\n ".join(sentences), "domain": "", "tokenized": tokenized}

    claims, reports, sentences = (round(counts[split] * scale) for counts in benchmark.counts.values())
    sizes = np.diff(np.linspace(0, sentences, reports + 1).astype(int))
    for number, own in enumerate(np.array_split(sizes, claims)):
        topic, label = random.integers(len(WORDS), size=30), number % len(benchmark.labels)
        yield {
            "event_id": f"{split}-{number}",
            "claim": f"{WORDS[label]} " * 12 + text(topic, 9),
            "label": benchmark.labels[label],
            "explain": text(topic, 80),
            "reports": [report(topic, size) for size in own],
        }
