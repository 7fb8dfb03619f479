"""A verifier for one caller, whose parts stand in for the real ones and wait for their turn at them."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np
import torch

from ..inference.batching import chunks
from ..inference.checkpoint_loading import LoadedVerifier
from ..inference.filters import FilterOptions, as_filter
from ..inference.interfaces import ClassifierInput, Encoder, Evidence, Retriever, Scorer, Span
from ..inference.verifier import Verifier
from .turns import Caller, Turns, Work

Take = Callable[[Work, Sequence[Any]], list[Any]]

_SMALL_MODELS_SHARE = 16  # an embedder or a reranker reads this many sentences in a fraction of a classifier's pass
_GPU_SHARE = 32
_SENTENCES_FITTED_AT_ONCE = 256  # the embedder is locked meanwhile


class SharedParts:
    def __init__(self, verifier: LoadedVerifier) -> None:
        self._verifier = verifier
        self._tokenizing = threading.Lock()
        # On two cores a caller's share is one input, so a new claim waits no longer than its own pass takes.
        on_cpu = verifier.model.device.type == "cpu"
        self._share = max(1, torch.get_num_threads() // 2) if on_cpu else _GPU_SHARE
        self.turns = Turns(callers_in_a_step=8)

    def verifier_for(self, caller: Caller) -> Verifier:
        real, take = self._verifier, partial(self.turns.take, caller)
        sentences = self._share * _SMALL_MODELS_SHARE
        return Verifier(
            settings=real.settings,
            embedder=_Embedder(real.embedder, take, sentences),
            classifier=_Scorer(real.classifier, take, self._tokenizing, self._share, is_classifier=True),
            index=None if real.index is None else _Index(real.index, take, sentences),
            reranker=None if real.reranker is None else _Scorer(real.reranker, take, self._tokenizing, sentences),
        )


@dataclass(frozen=True)
class _Embedder:
    real: Encoder
    take: Take
    share: int

    @property
    def least_similarity(self) -> float:
        return self.real.least_similarity

    def heading(self, title: str | None) -> str:
        return self.real.heading(title)

    def fit(self, texts: Sequence[str], heading: str = "") -> list[list[Span]]:
        return [spans for some in chunks(texts, _SENTENCES_FITTED_AT_ONCE) for spans in self.real.fit(some, heading)]

    def embed_passages(self, passages: Sequence[str]) -> np.ndarray:
        order = np.argsort([len(passage) for passage in passages])  # so that a step pads little
        vectors = self.take(Work("passages", self.real.embed_passages, self.share), [passages[row] for row in order])
        return np.array(vectors)[np.argsort(order)]

    def embed_claims(self, claims: Sequence[str]) -> np.ndarray:
        return np.array(self.take(Work("claims", self.real.embed_claims, self.share), claims))


@dataclass(frozen=True)
class _Index:
    real: Retriever
    take: Take
    share: int

    def search(self, claims: list[str], k: int, **options: Unpack[FilterOptions]) -> list[list[Evidence]]:
        search = partial(self.real.search, k=k, **options)
        return self.take(Work(("search", k, as_filter(**options)), search, self.share), claims)

    def document(self, source: str) -> str:
        return self.real.document(source)

    def holds_more_than(self, sentences: int) -> bool:
        return self.real.holds_more_than(sentences)


@dataclass(frozen=True)
class _Scorer:
    real: Scorer
    take: Take
    tokenizing: AbstractContextManager[bool]
    share: int
    is_classifier: bool = False

    def require_fits(self, claim: str) -> None:
        with self.tokenizing:
            self.real.require_fits(claim)

    def encode(self, claim: str, evidence: Sequence[str]) -> ClassifierInput:
        with self.tokenizing:
            return self.real.encode(claim, evidence)

    def logits(self, inputs: Sequence[ClassifierInput]) -> np.ndarray:
        if not inputs:
            return self._rows([])  # it has the right width, and runs no model
        work = Work("classifier" if self.is_classifier else "reranker", self._rows, self.share, self.is_classifier)
        return np.array(self.take(work, inputs))

    def _rows(self, inputs: Sequence[ClassifierInput]) -> np.ndarray:
        return np.asarray(self.real.logits(inputs))
