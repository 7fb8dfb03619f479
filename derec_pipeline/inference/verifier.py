"""The three stages joined: extraction, retrieval and prediction."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Self, Unpack

from .batching import chunks
from .claims import Claim, Refusal, as_claim
from .errors import InputError
from .explanation import explain
from .interfaces import Encoder, Result, Retriever, Scorer
from .prediction import Prediction, as_result, predict
from .retrieval import retrieve
from .settings import CallOptions, Settings, has_evidence


@dataclass(frozen=True, kw_only=True, eq=False)
class Verifier:
    """Gives claims their verdicts, with whatever parts it is given. `load_verifier` makes one from a checkpoint.

    It never changes: for other settings or another index, make a copy, which shares the parts. Threads may share a
    verifier and its copies, and take turns by batch.
    """

    settings: Settings
    embedder: Encoder
    classifier: Scorer
    index: Retriever | None = None
    reranker: Scorer | None = None
    _lock: AbstractContextManager[bool] = field(default_factory=threading.RLock, repr=False)

    def with_options(self, **options: Unpack[CallOptions]) -> Self:
        return replace(self, settings=self.settings.with_options(options))

    def verify(self, inputs: Iterable[object]) -> Iterator[Result]:
        """A result for each input, in order. Only one batch of them is held at a time."""
        admitted = (self.admit(value, position) for position, value in enumerate(inputs))
        return self.in_batches(admitted, self._verify_batch)

    def _verify_batch(self, claims: list[Claim]) -> list[Result]:
        with_evidence = self.retrieve(claims)
        predictions = self.predict(with_evidence)
        return self.report(predictions)

    def admit(self, value: object, position: int | None = None) -> Claim | Refusal:
        """The claim in an input, or the reason why it cannot be verified."""
        try:
            claim = as_claim(value)
            with self._lock:
                self.classifier.require_fits(claim.text)
            if claim.needs_corpus and self.index is None:
                raise InputError(
                    "there is nothing to check it against: give a corpus, or its own documents or evidence"
                )
        except InputError as error:
            text = value.get("claim") if isinstance(value, Mapping) else value
            return Refusal(text if isinstance(text, str) else "", position, str(error))
        return claim

    def retrieve(self, claims: Sequence[Claim]) -> list[Claim]:
        return retrieve(claims, self.settings, self.embedder, self.index, self.reranker)

    def predict(self, claims: Sequence[Claim]) -> list[Prediction]:
        return predict(claims, self.settings, self.classifier)

    def report(self, predictions: Sequence[Prediction]) -> list[Result]:
        results = [as_result(found, self.settings, self._has_relevant_evidence(found.claim)) for found in predictions]
        if self.settings.explain:
            explain(predictions, results, self.settings, self.classifier)
        return results

    def in_batches(
        self, admitted: Iterable[Claim | Refusal], verify_batch: Callable[[list[Claim]], list[Result]]
    ) -> Iterator[Result]:
        """Run the claims through `verify_batch`. A refusal is raised or reported when its turn comes."""
        for batch in chunks(admitted, self.settings.batch_size):
            claims = [item for item in batch if isinstance(item, Claim)]
            with self._lock:  # never held across a yield, so an abandoned stream blocks no one
                results = iter(verify_batch(claims))
            for item in batch:
                if isinstance(item, Claim):
                    yield next(results)
                elif self.settings.on_error == "report":
                    yield item.result()
                else:
                    raise item.error()

    def _has_relevant_evidence(self, claim: Claim) -> bool:
        """Evidence counts as relevant unless all of it has scores, on a known scale, and even the best is too low."""
        if not has_evidence(claim.evidence):
            return False
        similarities = [item["score"] for item in claim.evidence if item["score"] is not None]
        if len(similarities) < len(claim.evidence):
            return True
        # An embedder that is not otherwise in use is not loaded just to learn its scale.
        uses_embedder = claim.documents is not None or self.index is not None or self.settings.embedder_given
        least = self.embedder.least_similarity if uses_embedder else self.settings.least_similarity
        return least is None or max(similarities) >= least
