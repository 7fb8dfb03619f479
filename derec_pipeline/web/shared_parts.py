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
from ..inference.checker import Checker
from ..inference.checkpoint_loading import LoadedVerifier
from ..inference.embedder import Embedder
from ..inference.filters import FilterOptions, as_filter
from ..inference.interfaces import ClassifierInput, Evidence, Retriever, Scorer, Span
from ..inference.language_warning import LanguageWatch
from ..inference.verifier import Verifier
from .turns import Caller, Turns, Work

_SMALL_MODELS_SHARE = 16  # an embedder or a reranker reads this many sentences in a fraction of a classifier's pass
_GPU_SHARE = 32
_SENTENCES_FITTED_AT_ONCE = 256  # the embedder is locked meanwhile


class SharedParts:
    def __init__(self, verifier: LoadedVerifier) -> None:
        self._verifier = verifier
        self._tokenizing = threading.Lock()
        # On two cores a caller's share is one input, so a new claim waits no longer than its own pass takes.
        on_cpu = verifier.model.device.type == "cpu"
        share = max(1, torch.get_num_threads() // 2) if on_cpu else _GPU_SHARE
        self._sentences = share * _SMALL_MODELS_SHARE
        classify = partial(_rows, verifier.classifier)
        can_stop = on_cpu and verifier.classifier.fast is not None
        self._classifying = Work("classifier", classify, share, is_pass=True, run_until=classify if can_stop else None)
        self._marking = None
        if checker := verifier.checker:
            run_until = checker.token_logits if on_cpu and checker.fast else None
            self._marking = Work("checker", checker.token_logits, share, is_pass=True, run_until=run_until)
        self.turns = Turns(callers_in_a_step=8)

    def verifier_for(self, caller: Caller) -> Verifier:
        real, seat = self._verifier, _Seat(self.turns, caller)
        reranker = checker = None
        if real.checker and self._marking:
            checker = _Marker(real.checker, seat, self._tokenizing, self._marking)
        if real.reranker is not None:
            reranking = Work("reranker", partial(_rows, real.reranker), self._sentences)
            reranker = _Scorer(real.reranker, seat, self._tokenizing, reranking)
        return Verifier(
            settings=real.settings.with_options({"on_error": "report"}),
            embedder=_Embedder(real.embedder, seat, self._sentences),
            classifier=_Scorer(real.classifier, seat, self._tokenizing, self._classifying),
            index=None if real.index is None else _Index(real.index, seat, self._sentences),
            reranker=reranker,
            checker=checker,
            watch=LanguageWatch(real.watch.tell),  # each caller is told, and the service's log once
        )


@dataclass(frozen=True)
class _Seat:
    turns: Turns
    caller: Caller

    def take(self, work: Work, items: Sequence[Any]) -> list[Any]:
        return self.turns.take(self.caller, work, items)

    def require_present(self) -> None:
        self.turns.require_present(self.caller)


@dataclass(frozen=True)
class _Embedder:
    real: Embedder
    seat: _Seat
    share: int

    @property
    def least_similarity(self) -> float:
        return self.real.least_similarity

    def heading(self, title: str | None) -> str:
        self.seat.require_present()
        return self.real.heading(title)

    def fit(self, texts: Sequence[str], heading: str, language: str) -> list[list[Span]]:
        groups = chunks(texts, _SENTENCES_FITTED_AT_ONCE)
        return [spans for some in groups for spans in self.real.fit(some, heading, language)]

    def embed_passages(self, passages: Sequence[str]) -> np.ndarray:
        order = np.argsort([len(passage) for passage in passages])  # so that a step pads little
        work = Work("passages", self._embed_once, self.share, run_until=self._embed_once)
        vectors = self.seat.take(work, [passages[row] for row in order])
        return np.array(vectors)[np.argsort(order)]

    def _embed_once(self, passages: list[str], should_stop: Callable[[], bool] | None = None) -> list[np.ndarray]:
        """An application's requests often bring the same documents."""
        distinct = list(dict.fromkeys(passages))
        vectors = dict(zip(distinct, self.real.embed_passages(distinct, should_stop), strict=True))
        return [vectors[passage] for passage in passages]

    def embed_claims(self, claims: Sequence[str]) -> np.ndarray:
        return np.array(self.seat.take(Work("claims", self.real.embed_claims, self.share), claims))


@dataclass(frozen=True)
class _Index:
    real: Retriever
    seat: _Seat
    share: int

    def search(self, claims: list[str], k: int, **options: Unpack[FilterOptions]) -> list[list[Evidence]]:
        search = partial(self.real.search, k=k, **options)
        return self.seat.take(Work(("search", k, as_filter(**options)), search, self.share), claims)

    def document(self, source: str) -> str:
        return self.real.document(source)


@dataclass(frozen=True)
class _Scorer:
    real: Scorer
    seat: _Seat
    tokenizing: AbstractContextManager[bool]
    work: Work

    def require_fits(self, claim: str) -> None:
        with self.tokenizing:
            self.real.require_fits(claim)

    def encode(self, claim: str, evidence: Sequence[str]) -> ClassifierInput:
        self.seat.require_present()
        with self.tokenizing:
            return self.real.encode(claim, evidence)

    def logits(self, inputs: Sequence[ClassifierInput]) -> np.ndarray:
        if not inputs:
            return _rows(self.real, [])  # it has the right width, and runs no model
        return np.array(self.seat.take(self.work, inputs))


@dataclass(frozen=True)
class _Marker:
    real: Checker
    seat: _Seat
    tokenizing: AbstractContextManager[bool]
    work: Work

    @property
    def window(self) -> int:
        return self.real.window

    @property
    def language(self) -> str:
        return self.real.language

    @property
    def is_lettucedetect(self) -> bool:
        return self.real.is_lettucedetect

    @property
    def frame(self) -> tuple[int, int]:
        return self.real.frame

    def tokens(self, text: str) -> list[tuple[int, Span]]:
        self.seat.require_present()
        with self.tokenizing:
            return self.real.tokens(text)

    def framed(self, evidence: Sequence[tuple[int, int]], text: Sequence[tuple[int, int]]) -> ClassifierInput:
        return self.real.framed(evidence, text)

    def token_logits(self, inputs: Sequence[ClassifierInput]) -> list[torch.Tensor]:
        return self.seat.take(self.work, inputs) if inputs else []


def _rows(scorer: Scorer, inputs: Sequence[ClassifierInput], *should_stop: Callable[[], bool]) -> np.ndarray:
    return np.asarray(scorer.logits(inputs, *should_stop))
