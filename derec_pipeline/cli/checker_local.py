"""`derec verify` with the models in this process."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

from .. import __version__
from ..checkpoints.identity import folder_digest, head_digest
from ..files.corpora import read_corpora
from ..files.results.paragraphs import with_paragraphs
from ..files.results.report import describe
from ..files.results.searched import Origin, Searched, in_index, narrowed
from ..inference.checking import as_draft, as_report, as_text, every_sentence
from ..inference.claims import Claim
from ..inference.filters import as_filter
from ..inference.interfaces import Report, Result
from ..storage import digest
from .checker import DraftJob, Run, noting_in
from .options import open_verifier, prepare_models
from .terminal import note

if TYPE_CHECKING:
    from ..inference.checkpoint_loading import LoadedVerifier


@dataclass(frozen=True)
class LocalChecker:
    verifier: LoadedVerifier
    corpus_names: Sequence[str] | None
    remarks: Sequence[str]

    @classmethod
    def open(cls, run: Run) -> Self:
        arguments, corpora = run.arguments, run.corpora
        remarks: list[str] = []
        documents = read_corpora(corpora, noting_in(remarks, corpora), run.leave_out) if corpora else None
        prepare_models(arguments.device)
        verifier = open_verifier(arguments, documents).with_options(
            on_error="report", explain=arguments.explain, **run.narrowing
        )
        checker = cls(verifier, arguments.corpus, remarks)
        if as_filter(**run.narrowing) and checker.searched:
            note(narrowed(checker.searched))
        return checker

    @property
    def labels(self) -> list[str]:
        return self.verifier.settings.labels

    @property
    def has_corpus(self) -> bool:
        return self.verifier.index is not None

    @cached_property
    def searched(self) -> Searched | None:
        index, wanted = self.verifier.index, as_filter(**self.verifier.settings.filter_options)
        return None if index is None else in_index(index, wanted, self.remarks)

    @property
    def origin(self) -> Origin:
        return Origin(describe(self.verifier, self.corpus_names), self.searched)

    def identity(self) -> list[object]:
        verifier, index = self.verifier, self.verifier.index
        corpus: list[object] = [] if index is None else [asdict(index.recorded_embedder), index.digests()]
        corpus += [] if index is None else index.other_languages
        names = (verifier.checkpoint, verifier.embedder.settings.model, verifier.settings.reranker or "")
        models = [head_digest(verifier.classifier), str(verifier.model.dtype), *map(folder_digest, names)]
        settings = json.dumps(asdict(verifier.settings) | {"batch_size": None}, default=str)
        return [__version__, settings, *models, *corpus]

    def verify(self, inputs: Iterable[object]) -> Iterator[Result]:
        return self.verifier.verify(inputs)

    def draft(self, text: str, question: str | None) -> DraftJob:
        verifier = self.verifier
        draft = as_draft(text, verifier.settings, question=question)
        claims = draft.claims()
        keys = list(map(_key, claims))
        by_key = dict(zip(keys, claims, strict=True))
        return DraftJob(
            draft.sentences,
            keys,
            lambda rest: verifier.verify_sentences(by_key[str(key)] for key in rest),
            lambda results: with_paragraphs(every_sentence(draft, results), verifier.index),
        )

    def require_usable(self, answer: Mapping[str, object]) -> None:
        text = as_text(answer, self.verifier.settings)
        self.verifier.require_something_to_search(text.documents)

    def check(self, answers: Iterable[object]) -> Iterator[Report]:
        texts = (as_text(answer, self.verifier.settings) for answer in answers)
        return (as_report(text, results) for text, results in self.verifier.check(texts))


def _key(claim: Claim) -> str:
    """Of all in a draft that decides a sentence's verdict."""
    passage = claim.passage and [claim.position, claim.passage.lead_ups, [own.text for own in claim.passage.sentences]]
    return digest([claim.text, claim.plain, claim.question, claim.among, claim.is_code, passage])
