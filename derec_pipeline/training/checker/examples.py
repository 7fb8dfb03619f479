"""From marked texts to the checker's inputs, each token with the classes that its text's marks allow."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from ...data.marked import MarkedText
from ...files.index import EvidenceIndex as DocumentIndex
from ...inference.checker import Checker
from ...inference.checker_evidence import sources_of
from ...inference.checker_input import Pass, whole_pass
from ...inference.checker_prediction import passes_for
from ...inference.claims import Claim
from ...inference.corpus import open_corpus
from ...inference.documents import CheckedDocument
from ...inference.embedder import Embedder
from ...inference.extraction import Extraction
from ...inference.index import EvidenceIndex
from ...inference.interfaces import ClassifierInput, Span
from ...inference.labels import NLI_LABELS
from ...inference.passages import Passage, passages_of, sentences_of
from ...inference.presets import default_embedder
from ...inference.retrieval import retrieve
from ...inference.settings import Settings
from ...inference.token_types import TokenType
from ...storage import digest

_SUPPORTED, _CONTRADICTED, _ABSENT, _NO_CLAIM = torch.eye(4, dtype=torch.bool).unbind()
_SHARE_WITH_STOCK_TYPES = 0.05  # so that the checker also reads what a stock tokenizer gives it


@dataclass(frozen=True)
class Sentence:
    input: int  # which of its example's inputs it is in
    positions: list[int]
    allowed: Tensor  # [token, class]


@dataclass(frozen=True)
class Example:
    inputs: list[ClassifierInput]
    sentences: list[Sentence]
    is_wrong_somewhere: bool = False  # and no span says where

    @property
    def length(self) -> int:
        return sum(len(item.input_ids) for item in self.inputs)

    @property
    def identity(self) -> str:
        return digest([[item.input_ids for item in self.inputs], [own.allowed.tolist() for own in self.sentences]])


@dataclass(frozen=True)
class Reader:
    """Makes the passes that `check` would make over a text."""

    checker: Checker
    embedder: Embedder  # it is loaded only if some documents pass the window
    index: EvidenceIndex | None
    extraction: Extraction

    @classmethod
    def of(cls, checker: Checker, corpus: str | None, device: torch.device) -> Self:
        language = checker.language
        embedder, index = Embedder(default_embedder(language), device), None
        if corpus:
            index = open_corpus(
                corpus, embedder, False, DocumentIndex, device, local_files_only=False, in_rows=True, language=language
            )
        return cls(checker, embedder if index is None else index.embedder, index, Extraction(language))

    def passes(self, text: MarkedText) -> Iterator[tuple[Pass, Sequence[Span]]]:
        """Each with the spans of its passage's sentences."""
        spans, documents = sentences_of(text.text, self.checker.language), text.documents
        for passage in passages_of(text.text, spans, text.question):
            if text.lead_up:
                passage = replace(passage, lead_ups=tuple(own or text.lead_up for own in passage.lead_ups))
            own, spans = spans[: len(passage.sentences)], spans[len(passage.sentences) :]
            found = None if documents is None else whole_pass(passage, sources_of(documents), self.checker)
            yield from ((each, own) for each in ([found] if found else self._retrieved(passage, documents)))

    def _retrieved(self, passage: Passage, documents: list[CheckedDocument] | None) -> list[Pass]:
        claim = Claim("", [], documents, needs_corpus=documents is None, passage=passage, extraction=self.extraction)
        settings = Settings("nli", list(NLI_LABELS), self.checker.language, certain_findings=True)
        (searched,) = retrieve([claim], settings, self.embedder, self.index, None)
        return passes_for(searched, self.checker, reads_all=False)


def examples_of(texts: Sequence[MarkedText], reader: Reader, seed: int) -> Iterator[Example]:
    """One for each pass, but one for all the passes of a text that is only known to be wrong."""
    generator = random.Random(seed)
    for text in texts:
        has_stock_types = generator.random() < _SHARE_WITH_STOCK_TYPES
        examples = []
        for found, spans in reader.passes(text):
            sentences = [
                Sentence(0, judged.positions, _allowed(text, spans[position], judged.spans))
                for position, judged in found.sentences.items()
                if judged.positions
            ]
            if sentences:
                examples.append(
                    Example([_with_stock_types(found.input) if has_stock_types else found.input], sentences)
                )
        if text.supported or text.unsupported_spans:
            yield from examples
        elif examples:
            sentences = [replace(own, input=n) for n, example in enumerate(examples) for own in example.sentences]
            yield Example([example.inputs[0] for example in examples], sentences, is_wrong_somewhere=True)


def _with_stock_types(item: ClassifierInput) -> ClassifierInput:
    first_side = (TokenType.EVIDENCE, TokenType.QUESTION)
    return replace(item, token_type_ids=[int(kind not in first_side) for kind in item.token_type_ids])


def _allowed(text: MarkedText, sentence: Span, tokens: Sequence[Span]) -> Tensor:
    right = _SUPPORTED if text.no_claim_spans is not None else _SUPPORTED | _NO_CLAIM
    if not text.supported and not text.unsupported_spans:
        wrong = {True: _CONTRADICTED, False: _ABSENT, None: _CONTRADICTED | _ABSENT}[text.is_contradicted]
        return (right | wrong).expand(len(tokens), -1)
    letters = [at for at in range(*sentence) if text.text[at].isalpha()]
    if letters and all(_overlaps((at, at + 1), text.no_claim_spans) for at in letters):  # with its item's number
        right = _NO_CLAIM

    def classes(token: Span) -> Tensor:
        if _overlaps(token, text.contradicted_spans):
            return _CONTRADICTED
        if _overlaps(token, text.unsupported_spans):
            return _ABSENT if text.contradicted_spans is not None else _CONTRADICTED | _ABSENT
        return _NO_CLAIM if _overlaps(token, text.no_claim_spans) else right

    return torch.stack(
        [classes((sentence[0] + start, sentence[0] + end)) for start, end in _widened(text, sentence, tokens)]
    )


def _widened(text: MarkedText, sentence: Span, tokens: Sequence[Span]) -> Iterator[Span]:
    """A mark on nothing but a sign, such as a minus, falls to the token that follows it."""
    for start, end in tokens:
        has_sign = start > 0 and not text.text[sentence[0] + start - 1].isspace()
        yield start - (has_sign and not text.text[sentence[0] + start - 1].isalnum()), end


def _overlaps(span: Span, marked: Sequence[Span] | None) -> bool:
    return any(start < span[1] and span[0] < end for start, end in marked or ())
