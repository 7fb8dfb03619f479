"""The transformers pipeline: retrieve, classify, report."""

import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers.pipelines import PIPELINE_REGISTRY

from .batching import chunks, each, is_single
from .calibration import BELOW_THRESHOLD, NO_RELEVANT_EVIDENCE, NOT_ENOUGH_EVIDENCE, Calibration, require_share
from .checkpoint import CONFIG_KEY, CheckpointSettings, read_settings
from .checkpoint_saving import SavedPipeline
from .claims import Claim, Refusal, as_claim, sentences_to_check
from .classifier import Classifier
from .classifier_input import ClassifierInput, InputFormat
from .corpus import is_on_hub, named_corpus, named_embedder, open_corpus
from .documents import as_documents
from .embedder import Embedder
from .errors import InputError, require_known, require_positive
from .explanation import Scores, explain
from .index import EvidenceIndex
from .index_search import DEFAULT_TOP_K, search_own_documents
from .presets import ACCURATE_MODEL, DEFAULT_EMBEDDER, DEFAULT_MODEL, as_settings
from .reranker import CANDIDATES, RERANKED_TOP_K, Reranker, load_classifier, reranker_name, with_titles

Result = dict[str, Any]

_CPU_BATCH_SIZE = 32
_GPU_BATCH_SIZE = 256


class FactVerificationPipeline(SavedPipeline):
    """Gives each claim a verdict and the sentences behind it. Threads may share one.

    Args:
        corpus: An index, a file or folder of documents, a list of documents, or a Hub repository holding an index.
        embedder: "minilm", "nomic", "qwen" or any sentence-transformers model. An index brings its own.
        input_format: "paper", "nli" or "authors", in place of what the checkpoint records.
        labels: Names for the classes, in id order. The paper's code saves none.
        accurate: Rerank the 30 nearest sentences and read the best five with their titles, by a large classifier in
            place of the default one.
        reranker: A cross-encoder for that. Given alone, it leaves the classifier as it is.
        fast: False runs DeBERTa through its stock forward pass.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __new__(cls, *arguments: Any, **options: Any) -> Any:
        """A checkpoint's copy of this code gives way to the imported package, which also reads files."""
        installed = PIPELINE_REGISTRY.supported_tasks.get(options.get("task"))
        if installed and cls.__module__.startswith("transformers_modules."):
            return installed["impl"](*arguments, **options)
        return super().__new__(cls)

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        *,
        corpus: Any = None,
        embedder: Any = None,
        input_format: str | None = None,
        labels: list[str] | None = None,
        accurate: bool | None = None,
        reranker: Any = None,
        fast: bool = True,
        dtype: Any = None,
        local_files_only: bool = False,
        download: dict[str, Any] | None = None,  # the revision and the token, which pipeline() does not pass on
        **options: Any,
    ) -> None:
        if accurate is True and model.name_or_path == DEFAULT_MODEL:  # pipeline() has loaded it without asking us
            model, tokenizer = load_classifier(ACCURATE_MODEL, model.dtype, local_files_only)
        self._settings = read_settings(model.config, input_format, labels)
        self._calibration = Calibration.read(self._settings.calibration or {})
        as_saved = self._settings
        self._settings = replace(as_saved, reranker=(reranker := reranker_name(accurate, reranker, as_saved.reranker)))
        super().__init__(model=model, tokenizer=tokenizer, **options)
        if self._batch_size is not None:
            require_positive(self._batch_size, "batch_size")
        # pipeline() says "auto" where nothing was asked, which would leave a CPU with slow float16 weights.
        if dtype == "auto":
            dtype = torch.float32 if self.device.type == "cpu" else None
        if dtype is not None:
            name = str(dtype).removeprefix("torch.")
            require_known([name], ["float32", "bfloat16", "float16", "float64"], "dtype")
            dtype = getattr(torch, name)
            if model.dtype != dtype:
                model.to(dtype)
        self._lock = threading.RLock()
        self._classifier = Classifier(model, tokenizer, fast)
        self._format = InputFormat(self._settings.input_format, tokenizer, self._classifier.window)

        precision = model.dtype if model.dtype == torch.bfloat16 else torch.float32
        self._reranker = reranker and Reranker(reranker, self.device, precision, local_files_only)

        loading = {"device": self.device, "local_files_only": local_files_only}
        checkpoint = model.name_or_path
        download = {"local_files_only": local_files_only} | (download or {})
        recorded = named_embedder(self._settings.embedder, checkpoint, **download) if embedder is None else embedder
        self._embedder = Embedder(DEFAULT_EMBEDDER if recorded is None else recorded, **loading)
        as_recorded = self._embedder.settings
        if embedder is not None and self._calibration.accuracy is not None and as_saved.embedder:
            as_recorded = as_settings(as_saved.embedder)
        hub_name = corpus if is_on_hub(corpus) else None
        if corpus is None and (named := self._settings.corpus):
            corpus = named_corpus(named, checkpoint, **download)
            travels = named.startswith("./") or corpus == Path(checkpoint, named)
            hub_name = named if is_on_hub(named) and not travels else None
        self.index: EvidenceIndex | None = None
        if corpus is not None:
            self.index = open_corpus(corpus, self._embedder, insist=embedder is not None, **loading)
            self._embedder = self.index._embedder
        other_embedder = recorded is not None and self._embedder.settings.contradicts(as_recorded)
        if other_embedder or embedder is not None:
            self._settings = replace(self._settings, least_similarity=None)
        if self._calibration.accuracy is not None:
            self._check_calibration(as_saved, other_embedder)
        self._chose_embedder = embedder is not None
        self._hub_corpus = {self._corpus_state(): hub_name}  # the name holds only until the index is changed

    @property
    def labels(self) -> list[str]:
        """The labels that results can have."""
        return list(self._settings.labels)

    @property
    def _top_k(self) -> int:
        return self._stated_top_k or (RERANKED_TOP_K if self._reranker else DEFAULT_TOP_K)

    def __call__(self, inputs: Any, *, batch_size: int | None = None, num_workers: Any = None, **options: Any) -> Any:
        """Verify one claim, or many in their order.

        A claim is a string, or a record with "claim" and optionally its own "evidence" or "documents". One claim gets
        one result. A generator or a KeyDataset gets an iterator, and any other collection a list.

        Args:
            top_k: How many sentences to retrieve, or to keep of those given.
            batch_size: How many claims are embedded, searched and classified together.
            explain: Measure each sentence's influence on the verdict, which takes two more passes for each.
            threshold: The probability below which a verdict is in doubt, in place of the checkpoint's.
            on_error: "report" gives an unusable claim a result with "label" None and an "error", instead of raising.
            num_workers: Accepted like any pipeline's, and unused.
        """
        retrieval, _, reporting = self._sanitize_parameters(**options)
        retrieval, reporting = self._preprocess_params | retrieval, self._postprocess_params | reporting
        report = reporting.pop("on_error", None) == "report"
        if batch_size is None:
            batch_size = self._batch_size or (_CPU_BATCH_SIZE if self.device.type == "cpu" else _GPU_BATCH_SIZE)
        batch_size = require_positive(batch_size, "batch_size")

        if hasattr(inputs, "to_frame") and "claim" in inputs:  # a data frame's row, whose cells are not claims
            (inputs,) = each(inputs.to_frame().T)
        single = is_single(inputs)
        checked: Iterable[Claim | Refusal] = (
            self._check(value, None if single else position) for position, value in enumerate(each(inputs))
        )
        if not single and (isinstance(inputs, torch.utils.data.Dataset) or not isinstance(inputs, Sized)):
            return self._verify(checked, batch_size, retrieval, reporting, report)
        # A mistake in the last claim is raised before any time is spent on the first.
        checked = list(checked)
        for item in checked:
            if isinstance(item, Refusal) and not report:
                raise item.error()
        results = list(self._verify(checked, batch_size, retrieval, reporting, report))
        return results[0] if single else results

    def check_text(self, text: str, documents: Any = None, **options: Any) -> list[Result]:
        """Verify a draft or a model's answer sentence by sentence, against `documents` or else the corpus.

        Each result also has the `start` and `end` of its sentence in `text`. The options are those of a call.
        """
        if documents is None and self.index is None:
            raise InputError("There is nothing to check the text against: give a corpus, or documents.")
        own = None if documents is None else as_documents(documents)
        spans = sentences_to_check(text)
        options.setdefault("on_error", "report")
        results = self([{"claim": text[a:b], "documents": own} for a, b in spans], **options)
        return [result | {"start": a, "end": b} for result, (a, b) in zip(results, spans, strict=True)]

    def preprocess(self, claims: list[Claim], top_k: int | None = None) -> list[Claim]:
        """Find the evidence for a batch of claims."""
        top_k = top_k or self._settings.top_k
        k = max(top_k or 0, CANDIDATES) if self._reranker else top_k
        for claim in claims:
            claim.evidence = claim.evidence and claim.evidence[:k]
        k = k or DEFAULT_TOP_K
        if own := [claim for claim in claims if claim.documents is not None]:
            documents = [claim.documents or [] for claim in own]
            found = search_own_documents(self._embedder, [claim.text for claim in own], documents, k)
            for claim, evidence in zip(own, found, strict=True):
                claim.evidence, claim.searched = evidence, True
        if self.index is not None and (bare := [claim for claim in claims if claim.evidence is None]):
            for claim, evidence in zip(bare, self.index.search([claim.text for claim in bare], k), strict=True):
                claim.evidence, claim.searched = evidence, True
        if self._reranker:
            self._reranker.rerank(claims, top_k or RERANKED_TOP_K)
        return claims

    def _forward(self, claims: list[Claim]) -> dict[str, Any]:
        inputs = list(map(self._encode, claims))
        return {"claims": claims, "inputs": inputs, "scores": self._scores(claims, inputs)}

    def postprocess(self, outputs: Result, explained: bool = False, threshold: float | None = None) -> list[Result]:
        threshold = (self._calibration.threshold or 0) if threshold is None else threshold
        results = []
        for claim, encoded, scores in zip(outputs["claims"], outputs["inputs"], outputs["scores"], strict=True):
            label = max(scores, key=scores.__getitem__)
            evidence = [item | {"read": i < encoded.sentences_read} for i, item in enumerate(claim.evidence or [])]
            doubts = [NO_RELEVANT_EVIDENCE] * self._is_unfounded(claim) + [BELOW_THRESHOLD] * (
                scores[label] < threshold
            )
            verdict = {"label": label, "score": scores[label], "scores": scores}
            results.append({"claim": claim.text, **verdict, "evidence": evidence, "doubts": doubts})
        if explained:
            explain(outputs["claims"], results, self._ask)
        return results

    def _ask(self, claims: list[Claim]) -> list[Scores]:
        """Without evidence, a model that must take a side stands halfway."""
        found = self._scores(claims, list(map(self._encode, claims)))
        if self._calibration.two_sided:
            halfway = {label: 0.5 * (label != NOT_ENOUGH_EVIDENCE) for label in self.labels}
            found = [scores if claim.has_evidence else halfway for claim, scores in zip(claims, found, strict=True)]
        return found

    def _check_calibration(self, as_saved: CheckpointSettings, other_embedder: bool) -> None:
        """A threshold goes on marking verdicts under other settings, but no longer stands for an accuracy."""
        changes = {
            "embedder": other_embedder,
            "reranker": self._settings.reranker != as_saved.reranker,
            "top k": self._top_k != (as_saved.top_k or (RERANKED_TOP_K if self._reranker else DEFAULT_TOP_K)),
            "input format": self._format.name != getattr(self.model.config, CONFIG_KEY).get("input_format"),
        }
        if changed := ", ".join(name for name, differs in changes.items() if differs):
            warnings.warn(f"The model was calibrated with another {changed}: calibrate it again.", stacklevel=3)
            self._settings = replace(self._settings, calibration=vars(self._calibration) | {"accuracy": None})

    def _encode(self, claim: Claim) -> ClassifierInput:
        evidence = claim.evidence or []
        return self._format.encode(
            claim.text, with_titles(evidence) if self._reranker else [e["text"] for e in evidence]
        )

    def _scores(self, claims: list[Claim], inputs: list[ClassifierInput]) -> list[Scores]:
        labels = self._settings.labels
        # Asked without evidence, an NLI model would answer from what it believes.
        asked = [row for row, claim in enumerate(claims) if claim.has_evidence or not self._settings.is_nli]
        probabilities = np.tile([float(label == NOT_ENOUGH_EVIDENCE) for label in labels], (len(claims), 1))
        logits = self._classifier.logits([inputs[row] for row in asked]).numpy()
        probabilities[asked] = self._calibration.probabilities(logits, labels)
        return [dict(zip(labels, row, strict=True)) for row in probabilities.tolist()]

    def _is_unfounded(self, claim: Claim) -> bool:
        """The scores of given evidence count only on a known scale. No embedder is loaded unasked to find it."""
        scores = [item["score"] for item in claim.evidence or []]
        if not claim.has_evidence or None in scores:
            return not claim.has_evidence
        own_scale = claim.searched or self.index is not None or self._chose_embedder
        least = self._embedder.least_similarity if own_scale else self._settings.least_similarity
        return least is not None and max(scores) < least

    def _sanitize_parameters(
        self,
        top_k: int | None = None,
        on_error: str | None = None,
        explain: bool | None = None,
        threshold: float | None = None,
        **unknown: Any,
    ) -> tuple[Result, Result, Result]:
        if unknown:
            raise TypeError(
                f"Unknown option {', '.join(map(repr, unknown))}: a call takes top_k, explain, threshold, batch_size "
                "and on_error, and creating the pipeline also takes corpus, embedder, accurate, reranker, "
                "input_format, labels, fast, device and dtype."
            )
        if on_error is not None:
            require_known([on_error], ["raise", "report"], "on_error")
        if explain not in (None, True, False):
            raise InputError(f"explain must be True or False, not {explain!r}.")
        retrieval = {} if top_k is None else {"top_k": require_positive(top_k, "top_k")}
        threshold = None if threshold is None else require_share(threshold, "threshold")
        reporting = {"on_error": on_error, "explained": explain, "threshold": threshold}
        return retrieval, {}, {name: value for name, value in reporting.items() if value is not None}

    def _check(self, value: Any, position: int | None) -> Claim | Refusal:
        try:
            claim = as_claim(value)
            with self._lock:
                self._format.claim_ids(claim.text)
            if self.index is None and claim.evidence is None and claim.documents is None:
                raise InputError(
                    "there is nothing to check it against: give a corpus, or its own documents or evidence"
                )
        except InputError as error:
            text = value.get("claim") if isinstance(value, Mapping) else value
            return Refusal(text if isinstance(text, str) else "", position, str(error))
        return claim

    def _verify(
        self, checked: Iterable[Claim | Refusal], batch_size: int, retrieval: Result, reporting: Result, report: bool
    ) -> Iterator[Result]:
        for batch in chunks(checked, batch_size):
            with self._lock:  # never held across a yield, so an abandoned stream blocks no one
                results = iter(self.run_single([c for c in batch if isinstance(c, Claim)], retrieval, {}, reporting))
            for item in batch:
                if isinstance(item, Claim):
                    yield next(results)
                elif report:
                    yield item.result()
                else:
                    raise item.error()
