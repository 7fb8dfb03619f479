"""The fast DeBERTa path beside stock transformers, on the inputs that FoolMeTwice claims give the classifier.

DATA is a folder with claims.jsonl and articles.jsonl. The contestants take turns on each block of a seeded sample.
"""

import argparse
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from fm2_quality import read_jsonl

import derec_pipeline
from derec_pipeline.inference.batching import chunks

Pair = tuple[str, list[str]]
BASELINE = "stock, batches of 8 padded to 512"


def stock_logits(verify: Any, pairs: list[Pair], batch_size: int, padding: str) -> torch.Tensor:
    logits = []
    for batch in chunks(pairs, batch_size):
        inputs = verify.tokenizer(
            [" ".join(" ".join(evidence).split()) for _, evidence in batch],
            [" ".join(claim.split()) for claim, _ in batch],
            truncation="only_first",
            max_length=512,
            padding=padding,
            return_tensors="pt",
        )
        logits.append(verify.model(**inputs.to(verify.device)).logits.float().cpu())
    return torch.cat(logits)


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--claims", type=int, default=96, help="size of the sample")
    parser.add_argument("--device")
    arguments = parser.parse_args()
    verify = derec_pipeline.load(corpus=arguments.data / "articles.jsonl", device=arguments.device, dtype="float32")
    assert verify.index is not None
    rows = random.Random(0).sample(read_jsonl(arguments.data / "claims.jsonl"), arguments.claims)
    claims = [row["claim"] for row in rows]
    found = verify.index.search(claims)
    pairs = [(claim, [item["text"] for item in evidence]) for claim, evidence in zip(claims, found, strict=True)]

    contestants: dict[str, Callable[[list[Pair]], torch.Tensor]] = {
        BASELINE: lambda block: stock_logits(verify, block, 8, "max_length"),
        "stock, one at a time, unpadded": lambda block: stock_logits(verify, block, 1, "longest"),
        "fast path": lambda block: verify._classifier.logits([verify._format.encode(*pair) for pair in block]),
    }
    seconds = dict.fromkeys(contestants, 0.0)
    difference = dict.fromkeys(contestants, 0.0)
    for run in contestants.values():
        run(pairs[:2])  # warm up
    for block in chunks(pairs, 32):
        logits = {}
        for name, run in contestants.items():
            start = time.perf_counter()
            logits[name] = run(block)
            seconds[name] += time.perf_counter() - start
            difference[name] = max(difference[name], (logits[name] - logits[BASELINE]).abs().max().item())

    tokens = [len(verify._format.encode(*pair).input_ids) for pair in pairs]
    print(f"{len(pairs)} claims of {min(tokens)} to {max(tokens)} tokens, mean {sum(tokens) / len(tokens):.0f}")
    print(f"{verify.device}, {torch.get_num_threads()} threads, tokenizing included")
    for name, total in seconds.items():
        speed = f"{total / len(pairs):.3f} s a claim  {seconds[BASELINE] / total:.2f}x"
        print(f"{name:<36} {speed}  logits within {difference[name]:.1e}")


if __name__ == "__main__":
    main()
