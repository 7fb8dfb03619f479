"""Check and time the CUDA path with random weights. It needs no network.

steps    classifying and training DeBERTa-v3-large on 512 tokens, beside stock transformers and any FlashDeBERTa
job      `derec reproduce` on a generated RAWFC of full size, and the stock way of embedding and searching
answers  checking RAGTruth's answers, from DATA/grounding, at the default models' shapes
"""

import argparse
import copy
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from answer_sets import answers
from generated import WORDS, write_benchmark
from race import race, timed
from random_models import BASE, LARGE, MINILM, deberta, save_embedder
from sentence_transformers import SentenceTransformer
from torch.nn.functional import normalize
from transformers import PreTrainedModel, PreTrainedTokenizerBase

import derec_pipeline
from derec_pipeline.inference.checker_weights import with_token_head
from derec_pipeline.inference.classifier import Classifier
from derec_pipeline.inference.embedder import Embedder
from derec_pipeline.inference.index_search import FlatSearch
from derec_pipeline.inference.interfaces import ClassifierInput
from derec_pipeline.processes import start_accelerator
from derec_pipeline.training.learner import Learner
from derec_pipeline.training.settings import TrainingSettings

AUTHORS = "the authors' method: float32, batches of 8"
RATE = 5e-6
PARTS = ["answers", "steps", "job"]


def flash_deberta(model: PreTrainedModel) -> Any:
    try:
        from flashdeberta import FlashDebertaV2ForSequenceClassification
    except ImportError:
        return None
    with torch.device("cuda"):
        rival = FlashDebertaV2ForSequenceClassification(copy.deepcopy(model.config))
    rival.load_state_dict(model.state_dict())
    return rival.eval()


@torch.inference_mode()
def classify(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, ids: torch.Tensor) -> None:
    def stock(model: PreTrainedModel, size: int) -> Callable[[None], torch.Tensor]:
        batches = ids.cuda().split(size)
        return lambda _: torch.cat([model(b, attention_mask=torch.ones_like(b)).logits for b in batches]).float().cpu()

    half = copy.deepcopy(model).bfloat16()
    inputs = [ClassifierInput(row, [0] * len(row), 0) for row in ids.tolist()]
    exact, fast, rival = (
        Classifier(model, tokenizer, "paper"),
        Classifier(half, tokenizer, "paper"),
        flash_deberta(model),
    )
    contestants = {AUTHORS: stock(model, 8), "stock, bf16, batches of 32": stock(half, 32)}
    contestants |= {"FlashDeBERTa, bf16, batches of 32": stock(rival.bfloat16(), 32)} if rival else {}
    contestants |= {"DeReC, float32": lambda _: exact.logits(inputs), "DeReC, bf16": lambda _: fast.logits(inputs)}
    logits = {name: run(None) for name, run in contestants.items()}
    remarks = {name: f"logits within {(own - logits[AUTHORS]).abs().max():.1e}" for name, own in logits.items()}
    race(contestants, [None] * 3).report(f"Classify {len(ids)} claims, three times", remarks)


def train(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, ids: torch.Tensor) -> None:
    labels = torch.arange(len(ids)) % 3
    accelerator = start_accelerator("cuda", "bf16")

    def stock(model: PreTrainedModel, bf16: bool) -> Callable[[None], None]:
        optimizer = torch.optim.AdamW(model.train().parameters(), RATE, fused=bf16 or None)

        def steps(_: None) -> None:
            for batch, targets in zip(ids.cuda().split(8), labels.cuda().split(8), strict=True):
                with torch.autocast("cuda", torch.bfloat16, enabled=bf16):
                    loss = model(batch, attention_mask=torch.ones_like(batch), labels=targets).loss
                loss.backward()
                optimizer.step()
                optimizer.zero_grad()

        return steps

    def ours(model: PreTrainedModel, checkpointing: bool) -> Callable[[None], Any]:
        if checkpointing:
            model.activation_checkpointing_enable()
        learner = Learner(Classifier(model.train(), tokenizer, "paper"), accelerator, TrainingSettings(), [1.0] * 3)
        examples = [(ClassifierInput(row, [0] * len(row), 0), n % 3) for n, row in enumerate(ids.tolist())]
        return lambda _: [learner.step(examples[start : start + 8], RATE) for start in range(0, len(examples), 8)]

    makers: dict[str, Callable[[], Any]] = {
        AUTHORS: lambda: stock(copy.deepcopy(model), bf16=False),
        "stock, bf16, fused AdamW": lambda: stock(copy.deepcopy(model), bf16=True),
        "FlashDeBERTa, bf16, fused AdamW": lambda: (rival := flash_deberta(model)) and stock(rival, bf16=True),
        "DeReC, bf16": lambda: ours(copy.deepcopy(model), checkpointing=False),
        "DeReC, bf16, gradient checkpointing": lambda: ours(copy.deepcopy(model), checkpointing=True),
    }
    contestants, remarks = {}, {}
    for name, make in makers.items():
        before = torch.cuda.memory_allocated()
        torch.cuda.reset_peak_memory_stats()
        if run := make():
            run(None)
            contestants[name], remarks[name] = run, f"peak {(torch.cuda.max_memory_allocated() - before) / 1e9:.1f} GB"
    race(contestants, [None] * 3).report(f"Train {len(ids) // 8 * 3} steps of 8 claims", remarks)


def job(folder: Path, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, scale: float) -> None:
    model.save_pretrained(folder / "deberta")
    tokenizer.save_pretrained(folder / "deberta")
    save_embedder(folder / "nomic", transformers.NomicBertConfig(), [".", *WORDS])
    write_benchmark("rawfc", folder / "raw", scale, mean_words=48)

    reports = [
        report for file in sorted(folder.glob("raw/train/*")) for report in json.loads(file.read_text())["reports"]
    ]
    sample = [sentence["sent"] for report in reports for sentence in report["tokenized"]][:16_384]
    stock = SentenceTransformer(str(folder / "nomic"))
    exact, fast = Embedder(folder / "nomic"), Embedder(folder / "nomic", bf16=True)
    cosine = (exact.embed_passages(sample[:2_000]) * fast.embed_passages(sample[:2_000])).sum(1).min()
    stock.encode(sample[:500])
    contestants: dict[str, Callable[[list[str]], object]] = {
        "the authors' method: float32, batches of 32": stock.encode,
        "DeReC, float32": exact.embed_passages,
        "DeReC, bf16": fast.embed_passages,
    }
    remarks = {"DeReC, bf16": f"least cosine to float32 {cosine:.5f}"}
    race(contestants, [sample]).report(f"Embed {len(sample):,} sentences", remarks)

    vectors, queries = (normalize(torch.randn(size, 768)).numpy() for size in (248_343, 1_612))
    on_cpu, on_gpu = FlatSearch(vectors), FlatSearch(vectors, torch.device("cuda"))
    on_gpu.nearest(queries[:1], 10)
    searches = {
        "the authors' method: one at a time": lambda own: [on_cpu.nearest(q[None], 10)[1][0].tolist() for q in own],
        "DeReC, on the GPU": lambda own: on_gpu.nearest(own, 10)[1].tolist(),
    }
    found = race(searches, [queries])
    same = sum(set(a) == set(b) for a, b in zip(*(own for (own,) in found.results.values()), strict=True))
    found.report(f"Search for {len(queries):,} claims", {"DeReC, on the GPU": f"{same:,} top tens the same"})

    print("\nThe whole job", flush=True)
    command = [sys.executable, "-m", "derec_pipeline", "reproduce", "raw", "--model", "deberta", "--embedder", "nomic/"]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=os.environ | {"HF_ASSETS_CACHE": str(folder / "cache")}, check=True)
    print(f"From the command to the table: {time.perf_counter() - start:.0f} s")


def check_answers(folder: Path, data: Path) -> None:
    texts = [answer.as_input() for answer in answers(data, "ragtruth-qa", "report")]
    words = sorted(set(re.findall(r"\w+|\S", " ".join(" ".join([t["text"], *t["documents"]]) for t in texts))))
    model, tokenizer = deberta(BASE, words)
    checker = with_token_head(model)
    torch.nn.init.normal_(checker.get_parameter("classifier.weight"))
    checker.half().save_pretrained(folder / "base")  # the default runs in this precision on a GPU
    tokenizer.save_pretrained(folder / "base")
    save_embedder(folder / "minilm", transformers.AutoConfig.for_model("bert", **MINILM), words)
    options: dict[str, Any] = {"model": folder / "base", "embedder": folder / "minilm"}
    checks = {
        "stock forward pass, float32": derec_pipeline.load(**options, fast=False, dtype="float32").check,
        "DeReC, as it loads": derec_pipeline.load(**options).check,
    }
    for check in checks.values():  # to warm up
        reports = check(texts)
    title = f"Check {len(texts)} answers with {sum(len(report['sentences']) for report in reports):,} claims"
    race(checks, [texts] * 3).report(f"{title} in one call, three times")
    alone = race({name: partial(timed, check) for name, check in checks.items()}, texts)
    spread = {name: np.percentile([seconds for seconds, _ in own], [50, 95]) for name, own in alone.results.items()}
    remarks = {name: "median {:.0f} ms, 95th percentile {:.0f} ms".format(*1e3 * own) for name, own in spread.items()}
    alone.report(f"{title}, one at a time", remarks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?", metavar="DATA", help="without it, no answers are checked")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--scale", type=float, default=1.0, help="the job's share of RAWFC's size")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("this benchmark needs a CUDA GPU")
    transformers.logging.disable_progress_bar()
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {os.cpu_count()} processor cores")
    with tempfile.TemporaryDirectory() as folder:
        if "answers" in arguments.only and arguments.data:
            check_answers(Path(folder), arguments.data)
        model, tokenizer = deberta(LARGE, [".", *WORDS])
        if "steps" in arguments.only:
            ids = torch.randint(5, len(tokenizer), (128, 512))
            classify(model, tokenizer, ids)
            train(model, tokenizer, ids[:40])
            torch.cuda.empty_cache()
        if "job" in arguments.only:
            job(Path(folder), model, tokenizer, arguments.scale)


if __name__ == "__main__":
    main()
