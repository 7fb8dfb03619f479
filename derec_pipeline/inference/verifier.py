"""The three stages joined: extraction, retrieval and prediction."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, tee
from typing import Self, Unpack

from .checking import Text, VerifyBatch, verify_in_text
from .claims import Claim, Refusal, as_claim, require_claim
from .errors import InputError
from .explanation import explain
from .extraction import Extraction
from .given_scores import restore_scores, with_own_scores_only
from .interfaces import Encoder, Marker, Result, Retriever, Scorer
from .language_warning import LanguageWatch, spread
from .later_sources import doubt_outdated
from .locks import Lock
from .passages import Passage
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
    checker: Marker | None = None  # the classifier again, if it gives each token a class
    watch: LanguageWatch = field(default_factory=LanguageWatch, repr=False)
    _lock: Lock = field(default_factory=Lock, repr=False)

    def with_options(self, **options: Unpack[CallOptions]) -> Self:
        return replace(self, settings=self.settings.with_options(options))

    def verify(self, inputs: Iterable[object]) -> Iterator[Result]:
        """A result for each input, in order. Only one batch of them is held at a time."""
        admitted = (self.admit(value, position) for position, value in enumerate(inputs))
        return self.in_batches(admitted, self.verify_batch)

    def check(
        self, texts: Iterable[Text], verify_batch: VerifyBatch | None = None
    ) -> Iterator[tuple[Text, list[Result]]]:
        """Each text with the results of its claims. Short texts share a batch."""
        ahead, behind = tee((text, text.claims()) for text in texts)
        results = self.verify_sentences((claim for _, claims in ahead for claim in claims), verify_batch)
        return ((text, list(islice(results, len(claims)))) for text, claims in behind)

    def verify_sentences(self, claims: Iterable[Claim], verify_batch: VerifyBatch | None = None) -> Iterator[Result]:
        in_text = partial(
            verify_in_text, verify_batch=verify_batch or self.verify_batch, language=self.settings.language
        )
        return self.in_batches(map(self._admit_sentence, claims), in_text)

    def require_something_to_search(self, documents: object) -> None:
        if documents is None and self.index is None:
            raise InputError("there is nothing to check it against: give a corpus, or documents")

    def verify_batch(self, claims: list[Claim]) -> list[Result]:
        with_evidence = self.retrieve(claims)
        predictions = self.predict(with_evidence)
        return self.report(predictions)

    def admit(self, value: object, position: int | None = None) -> Claim | Refusal:
        """The claim in an input, or the reason why it cannot be verified."""
        try:
            claim = as_claim(value, in_rows=self.settings.in_context)
            self._require_fits(claim.text)
            if self.settings.is_checker:  # it reads signs as words, which take more room
                self._require_fits(Passage.of_claim(claim.text).sentences[0].text)
                if isinstance(value, Mapping) and isinstance(value.get("passage"), Passage):  # a labelled draft's
                    claim = replace(claim, passage=value["passage"])
            if claim.needs_corpus and self.index is None:
                raise InputError(
                    "there is nothing to check it against: give a corpus, or its own documents or evidence"
                )
        except InputError as error:
            text = value.get("claim") if isinstance(value, Mapping) else value
            return Refusal(text if isinstance(text, str) else "", position, str(error))
        return claim

    def _admit_sentence(self, claim: Claim) -> Claim | Refusal:
        try:
            self._require_fits(claim.passage.sentences[claim.position].text if claim.passage else claim.reading)
        except InputError as error:
            return Refusal(claim.text, None, str(error))
        return claim

    def _require_fits(self, claim: str) -> None:
        with self._lock:
            self.classifier.require_fits(require_claim(claim))

    def retrieve(self, claims: Sequence[Claim]) -> list[Claim]:
        claims = with_own_scores_only(claims, self.settings, self.embedder, has_corpus=self.index is not None)
        found = retrieve(claims, self.settings, self.embedder, self.index, self.reranker)
        self.watch.look(self.settings.language, _texts_met(found))
        return [replace(claim, least_similarity=self._least_similarity(claim)) for claim in found]

    def predict(self, claims: Sequence[Claim]) -> list[Prediction]:
        return predict(claims, self.settings, self.classifier, self.checker)

    def report(self, predictions: Sequence[Prediction]) -> list[Result]:
        settings = self.settings
        results = [as_result(prediction, settings) for prediction in predictions]
        doubt_outdated(predictions, results, settings, self.predict)
        if settings.explain:
            explain(predictions, results, settings, self.predict)
        restore_scores(results)
        return results

    def in_batches(self, admitted: Iterable[Claim | Refusal], verify_batch: VerifyBatch) -> Iterator[Result]:
        """Run the claims through `verify_batch`. A refusal is raised or reported when its turn comes."""
        extraction = Extraction(self.settings.language)
        for batch in whole_passages(admitted, self.settings.batch_size):
            claims = [replace(item, extraction=extraction) for item in batch if isinstance(item, Claim)]
            with self._lock:  # never held across a yield, so an abandoned stream blocks no one
                results = iter(verify_batch(claims))
            for item in batch:
                if isinstance(item, Claim):
                    yield next(results)
                elif self.settings.on_error == "report":
                    yield item.result()
                else:
                    raise item.error()

    def _least_similarity(self, claim: Claim) -> float | None:
        """None for evidence that the embedder did not score."""
        is_scored = has_evidence(claim.evidence) and all(item["score"] is not None for item in claim.evidence)
        return self.embedder.least_similarity if is_scored else None


def whole_passages(admitted: Iterable[Claim | Refusal], size: int) -> Iterator[list[Claim | Refusal]]:
    """A batch runs on to the end of a passage, whose sentences share their passes."""
    batch: list[Claim | Refusal] = []
    for item in admitted:
        batch.append(item)
        goes_on = isinstance(item, Claim) and item.passage and item.position + 1 < len(item.passage.sentences)
        if len(batch) >= size and not goes_on:
            yield batch
            batch = []
    if batch:
        yield batch


def _texts_met(claims: Sequence[Claim]) -> Iterator[list[str]]:
    """In groups that are judged together, since one sentence of a text or of the evidence may be a quotation."""
    yield from ([claim.text] for claim in claims if claim.among == 1)
    yield [claim.text for claim in claims if claim.among > 1]
    yield [item["text"] for claim in claims for item in claim.evidence]
    yield [document.text for claim in spread(claims) for document in spread(claim.documents or [])]
