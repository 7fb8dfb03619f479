"""The transformers pipeline: retrieve, classify, report."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sized
from pathlib import Path
from typing import Any

import torch
from transformers.pipelines import PIPELINE_REGISTRY

from .batching import chunks, each, is_single
from .checkpoint import NOT_ENOUGH_EVIDENCE, read_settings
from .claims import Claim, Refusal, as_claim
from .classifier import Classifier
from .classifier_input import ClassifierInput, InputFormat
from .corpus import is_on_hub, named_corpus, named_embedder, open_corpus
from .embedder import Embedder
from .errors import InputError, require_known, require_positive
from .index import EvidenceIndex
from .presets import DEFAULT_EMBEDDER
from .saving import SavedPipeline
from .search import DEFAULT_TOP_K, search_own_documents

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
        fast: bool = True,
        dtype: Any = None,
        local_files_only: bool = False,
        download: dict[str, Any] | None = None,  # the revision and the token, which pipeline() does not pass on
        **options: Any,
    ) -> None:
        self._settings = read_settings(model.config, input_format, labels)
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

        loading = {"device": self.device, "local_files_only": local_files_only}
        checkpoint = model.name_or_path
        download = {"local_files_only": local_files_only} | (download or {})
        recorded = named_embedder(self._settings.embedder, checkpoint, **download) if embedder is None else embedder
        self._embedder = Embedder(DEFAULT_EMBEDDER if recorded is None else recorded, **loading)
        hub_name = corpus if is_on_hub(corpus) else None
        if corpus is None and (named := self._settings.corpus):
            corpus = named_corpus(named, checkpoint, **download)
            travels = named.startswith("./") or corpus == Path(checkpoint, named)
            hub_name = named if is_on_hub(named) and not travels else None
        self.index: EvidenceIndex | None = None
        if corpus is not None:
            self.index = open_corpus(corpus, self._embedder, insist=embedder is not None, **loading)
            self._embedder = self.index._embedder
        self._hub_corpus = {self._corpus_state(): hub_name}  # the name holds only until the index is changed

    @property
    def labels(self) -> list[str]:
        """The labels that results can have."""
        return list(self._settings.labels)

    def __call__(self, inputs: Any, *, batch_size: int | None = None, num_workers: Any = None, **options: Any) -> Any:
        """Verify one claim, or many in their order.

        A claim is a string, or a record with "claim" and optionally its own "evidence" or "documents". One claim gets
        one result. A generator or a KeyDataset gets an iterator, and any other collection a list.

        Args:
            top_k: How many sentences to retrieve, or to keep of those given.
            batch_size: How many claims are embedded, searched and classified together.
            on_error: "report" gives an unusable claim a result with "label" None and an "error", instead of raising.
            num_workers: Accepted like any pipeline's, and unused.
        """
        retrieval, _, reporting = self._sanitize_parameters(**options)
        retrieval = self._preprocess_params | retrieval
        report = (self._postprocess_params | reporting).get("on_error") == "report"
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
            return self._verify(checked, batch_size, retrieval, report)
        # A mistake in the last claim is raised before any time is spent on the first.
        checked = list(checked)
        for item in checked:
            if isinstance(item, Refusal) and not report:
                raise item.error()
        results = list(self._verify(checked, batch_size, retrieval, report))
        return results[0] if single else results

    def preprocess(self, claims: list[Claim], top_k: int | None = None) -> list[tuple[Claim, ClassifierInput]]:
        """Find the evidence for a batch of claims, and turn each into classifier input."""
        top_k = top_k or self._settings.top_k
        for claim in claims:
            claim.evidence = claim.evidence and claim.evidence[:top_k]
        k = top_k or DEFAULT_TOP_K
        if own := [claim for claim in claims if claim.documents is not None]:
            documents = [claim.documents or [] for claim in own]
            found = search_own_documents(self._embedder, [claim.text for claim in own], documents, k)
            for claim, evidence in zip(own, found, strict=True):
                claim.evidence = evidence
        if self.index is not None and (bare := [claim for claim in claims if claim.evidence is None]):
            for claim, evidence in zip(bare, self.index.search([claim.text for claim in bare], k), strict=True):
                claim.evidence = evidence
        return [(c, self._format.encode(c.text, [sentence["text"] for sentence in c.evidence or []])) for c in claims]

    def _forward(self, batch: list[tuple[Claim, ClassifierInput]]) -> dict[str, Any]:
        labels = self._settings.labels
        # Asked without evidence, an NLI model would answer from what it believes.
        asked = [row for row, (claim, _) in enumerate(batch) if claim.has_evidence or not self._settings.is_nli]
        certain = torch.tensor([label == NOT_ENOUGH_EVIDENCE for label in labels], dtype=torch.float32)
        probabilities = certain.repeat(len(batch), 1)
        probabilities[asked] = self._classifier.logits([batch[row][1] for row in asked]).softmax(-1)
        return {"batch": batch, "probabilities": probabilities}

    def postprocess(self, outputs: dict[str, Any]) -> list[Result]:
        results = []
        for (claim, encoded), probabilities in zip(outputs["batch"], outputs["probabilities"].tolist(), strict=True):
            scores = dict(zip(self._settings.labels, probabilities, strict=True))
            label = max(scores, key=scores.__getitem__)
            evidence = [item | {"read": i < encoded.sentences_read} for i, item in enumerate(claim.evidence or [])]
            results.append(
                {"claim": claim.text, "label": label, "score": scores[label], "scores": scores, "evidence": evidence}
            )
        return results

    def _sanitize_parameters(
        self, top_k: int | None = None, on_error: str | None = None, **unknown: Any
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        if unknown:
            raise TypeError(
                f"Unknown option {', '.join(map(repr, unknown))}: a call takes top_k, batch_size and on_error, and "
                "creating the pipeline also takes corpus, embedder, input_format, labels, fast, device and dtype."
            )
        if on_error is not None:
            require_known([on_error], ["raise", "report"], "on_error")
        retrieval = {} if top_k is None else {"top_k": require_positive(top_k, "top_k")}
        return retrieval, {}, {} if on_error is None else {"on_error": on_error}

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
        self, checked: Iterable[Claim | Refusal], batch_size: int, retrieval: dict[str, Any], report: bool
    ) -> Iterator[Result]:
        for batch in chunks(checked, batch_size):
            with self._lock:  # never held across a yield, so an abandoned stream blocks no one
                results = iter(self.run_single([c for c in batch if isinstance(c, Claim)], retrieval, {}, {}))
            for item in batch:
                if isinstance(item, Claim):
                    yield next(results)
                elif report:
                    yield item.result()
                else:
                    raise item.error()
