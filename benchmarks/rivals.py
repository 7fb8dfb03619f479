"""The other ways to do each stage, on stock libraries. All get the same models and the same text as DeReC."""

from collections.abc import Callable, Sequence

import faiss
import numpy as np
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
        for size in (1, 2, 4, 8, 16, 32):
            self.sentences_at_once = size
            seconds[size] = timed(self.embed, texts)[0]
        self.sentences_at_once = min(seconds, key=seconds.__getitem__)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        order = np.argsort([len(ids) for ids in self.embedder.tokenizer(list(texts), verbose=False)["input_ids"]])
        batches = [[texts[i] for i in batch] for batch in chunks(order, self.sentences_at_once)]
        return np.concatenate(self.vectors(batches))[np.argsort(order)]

    def vectors(self, batches: list[list[str]]) -> list[np.ndarray]:
        return [self.embedder.encode(texts, batch_size=len(texts), normalize_embeddings=True) for texts in batches]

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


def flat_index(vectors: np.ndarray) -> faiss.Index:
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    return index
