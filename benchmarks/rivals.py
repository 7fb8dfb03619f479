"""The other ways to do each stage, on stock libraries. All get the same models and the same text as DeReC."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import faiss
import numpy as np
import onnxruntime
import sentencex
import torch
from race import timed
from sentence_transformers import SentenceTransformer
from transformers import BatchEncoding, PreTrainedModel, PreTrainedTokenizerBase

from derec_pipeline.inference.batching import chunks

Pair = tuple[str, list[str]]  # a claim and its evidence
LEARNING_RATE = 5e-6


class Authors:
    """The paper's code: default `encode`, one claim searched at a time, batches of 8 padded to 512 tokens."""

    def __init__(
        self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, embedder: SentenceTransformer
    ) -> None:
        self.model, self.tokenizer, self.embedder = model, tokenizer, embedder

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return self.embedder.encode(texts, normalize_embeddings=True)

    def search(self, index: faiss.Index, texts: Sequence[str], queries: np.ndarray) -> list[list[str]]:
        return [[texts[row] for row in index.search(query[None], 10)[1][0]] for query in queries]

    def retrieve(self, index: faiss.Index, texts: Sequence[str], claims: Sequence[str]) -> list[list[str]]:
        return [self.search(index, texts, self.embed([claim]))[0] for claim in claims]

    @torch.inference_mode()
    def classify(self, pairs: Sequence[Pair]) -> torch.Tensor:
        return torch.cat([self.logits(self.tokens(batch, "max_length")) for batch in chunks(pairs, 8)])

    def trainer(self) -> Callable[[Sequence[Pair]], None]:
        optimizer = torch.optim.AdamW(self.model.parameters(), LEARNING_RATE)

        def step(pairs: Sequence[Pair]) -> None:
            self.model(**self.tokens(pairs, "max_length"), labels=torch.arange(len(pairs)) % 3).loss.backward()
            optimizer.step()
            optimizer.zero_grad()

        return step

    def job(self, articles: Sequence[dict[str, str]], claims: Sequence[str]) -> list[int]:
        split = [(a["title"], s.strip()) for a in articles for s in sentencex.segment("en", a["text"]) if s.strip()]
        vectors = self.embed([f"{title}: {sentence}" for title, sentence in split])
        evidence = self.retrieve(flat_index(vectors), [sentence for _, sentence in split], claims)
        return self.classify(list(zip(claims, evidence, strict=True))).argmax(-1).tolist()

    def tokens(self, pairs: Sequence[Pair], padding: str) -> BatchEncoding:
        """In the layout that the default classifier was trained on."""
        evidence = [" ".join(" ".join(own).split()) for _, own in pairs]
        claims = [" ".join(claim.split()) for claim, _ in pairs]
        options = {"truncation": "only_first", "max_length": 512, "return_tensors": "pt"}
        tokens: BatchEncoding = self.tokenizer(evidence, claims, padding=padding, **options)
        return tokens

    def logits(self, tokens: BatchEncoding) -> torch.Tensor:
        return torch.as_tensor(self.model(**tokens).logits)


class Careful(Authors):
    """Inputs sorted by token count and padded only to their batch's longest."""

    sentences_at_once = 8

    def tune(self, texts: Sequence[str]) -> None:
        seconds = {}
        for size in (4, 8, 16, 32):
            self.sentences_at_once = size
            seconds[size] = timed(self.embed, texts)[0]
        self.sentences_at_once = min(seconds, key=seconds.__getitem__)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        order = np.argsort([len(ids) for ids in self.embedder.tokenizer(list(texts), verbose=False)["input_ids"]])
        vectors = [self.vectors([texts[i] for i in batch]) for batch in chunks(order, self.sentences_at_once)]
        return np.concatenate(vectors)[np.argsort(order)]

    def vectors(self, texts: list[str]) -> np.ndarray:
        return self.embedder.encode(texts, batch_size=len(texts), normalize_embeddings=True)

    def search(self, index: faiss.Index, texts: Sequence[str], queries: np.ndarray) -> list[list[str]]:
        return [[texts[row] for row in rows] for rows in index.search(queries, 10)[1].tolist()]

    def retrieve(self, index: faiss.Index, texts: Sequence[str], claims: Sequence[str]) -> list[list[str]]:
        return self.search(index, texts, self.embed(claims))

    @torch.inference_mode()
    def classify(self, pairs: Sequence[Pair], size: int = 1) -> torch.Tensor:
        order = self.tokens(pairs, "longest")["attention_mask"].sum(1).argsort()
        batches = ([pairs[i] for i in batch] for batch in order.split(size))
        return torch.cat([self.logits(self.tokens(batch, "longest")) for batch in batches])[order.argsort()]

    def trainer(self) -> Callable[[Sequence[Pair]], None]:
        """Two claims a pass, with fused AdamW."""
        optimizer = torch.optim.AdamW(self.model.parameters(), LEARNING_RATE, fused=True)

        def step(pairs: Sequence[Pair]) -> None:
            order = self.tokens(pairs, "longest")["attention_mask"].sum(1).argsort()
            for batch in order.split(2):
                loss = self.model(**self.tokens([pairs[i] for i in batch], "longest"), labels=batch % 3).loss
                (loss * len(batch) / len(pairs)).backward()
            optimizer.step()
            optimizer.zero_grad()

        return step


class Onnx(Careful):
    """The careful way, with both models in ONNX Runtime: float32, and every graph optimisation."""

    def __init__(
        self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, embedder: SentenceTransformer, cache: Path
    ) -> None:
        super().__init__(model, tokenizer, embedder)
        self._classifier = _session(model, cache)
        self._encoder = _session(cast(PreTrainedModel, embedder.transformers_model), cache)

    def logits(self, tokens: BatchEncoding) -> torch.Tensor:
        return torch.from_numpy(_run(self._classifier, tokens))

    def vectors(self, texts: list[str]) -> np.ndarray:
        tokens = self.embedder.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        sums = (_run(self._encoder, tokens) * tokens["attention_mask"].numpy()[..., None].astype("float32")).sum(1)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def flat_index(vectors: np.ndarray) -> faiss.Index:
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    return index


class _FirstOutput(torch.nn.Module):
    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        first: torch.Tensor = self.model(input_ids=input_ids, attention_mask=attention_mask)[0]
        return first


def _session(model: PreTrainedModel, cache: Path) -> onnxruntime.InferenceSession:
    path = cache / f"{hashlib.sha256(str(model.name_or_path).encode()).hexdigest()[:16]}.onnx"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        names, mask = ["input_ids", "attention_mask"], (torch.arange(20) < torch.tensor([[20], [9]])).long()
        options: dict[str, Any] = {"dynamic_axes": {name: {0: "batch", 1: "tokens"} for name in names}, "dynamo": False}
        torch.onnx.export(_FirstOutput(model).eval(), (mask * 5, mask), path, input_names=names, **options)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = torch.get_num_threads()
    return onnxruntime.InferenceSession(path, settings, providers=["CPUExecutionProvider"])


def _run(session: onnxruntime.InferenceSession, tokens: BatchEncoding) -> np.ndarray:
    inputs = {given.name: tokens[given.name].numpy() for given in session.get_inputs()}
    return np.asarray(session.run(None, inputs)[0])
