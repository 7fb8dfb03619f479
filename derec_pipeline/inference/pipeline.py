"""The verifier as a transformers pipeline."""

# The base class is annotated for steps that pass tensors, and its `_load_*` flags as None.
# mypy: disable-error-code="override, assignment"

from __future__ import annotations

import os
import tempfile
import warnings
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast, overload

import torch
from transformers.dynamic_module_utils import custom_object_save
from transformers.pipelines import PIPELINE_REGISTRY
from transformers.pipelines.base import Pipeline

from .batching import is_single, items_of
from .checker_weights import shipped_checker
from .checking import VerifyBatch, as_draft, as_report, as_text, every_sentence
from .checkpoint import read_record, read_settings
from .checkpoint_bundling import CORPUS_FOLDER
from .checkpoint_calibration import hide_claims
from .checkpoint_licences import weights_licence
from .checkpoint_loading import LoadedVerifier, load_classifier, load_verifier
from .checkpoint_saving import CHECKPOINT_FILES, save_verifier, settings_in_config
from .claims import Claim, Refusal
from .classifier import cast_weights
from .corpus import admit_index, corpus_language
from .documents import CheckedDocument, as_own_documents
from .errors import InputError
from .filters import FilterOptions
from .hub import CARD_NAME, asked_of_pipeline, look_up
from .hub_upload import upload
from .index import EvidenceIndex, is_index
from .labels import require_passing_label
from .languages import ENGLISH, as_language
from .mapped_weights import map_as_float32
from .presets import ACCURATE_MODEL, DEFAULT_MODEL, MULTILINGUAL_MODEL, TASK, require_accurate_fits
from .settings import CallOptions, checked_options

if TYPE_CHECKING:
    from huggingface_hub import CommitInfo
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

    from .corpus import Corpus
    from .documents import Documents
    from .embedder import EmbedderChoice
    from .hub import Destination
    from .hub_cache import Download
    from .interfaces import Report, Result, SentenceResult
    from .prediction import Prediction

    ClaimInput = str | Mapping[str, object]
    Parameters = dict[str, object]


class FactVerificationPipeline(Pipeline):
    """Gives each claim a verdict and the sentences behind it. Threads may share one.

    Args:
        corpus: An index, a file or folder of documents, a list of documents, or a Hub repository holding an index.
        language: A code such as "de", or "multilingual". It chooses the default checker and embedder, and how
            sentences and figures are read. It defaults to the index's, the checkpoint's, or "en".
        embedder: "minilm", "nomic", "qwen", "multilingual" or any sentence-transformers model. An index brings its own.
        input_format: "paper", "nli", "authors" or "minicheck", in place of what the checkpoint records.
        labels: Names for the classes, in id order. The paper's code saves none.
        quick: Faster and approximate: an x86 processor runs DeBERTa in int8.
        accurate: Rerank the nearest sentences and read the best with their titles, by a large checker in place of
            the default one. For English only.
        reranker: A cross-encoder for that. Given alone, it leaves the classifier as it is.
        fast: False runs DeBERTa through its stock forward pass.

    The options of a call may be given here too, for all calls.
    """

    index_class = EvidenceIndex

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __new__(cls, *arguments: Any, **options: Any) -> Any:
        """A checkpoint's copy of this code builds the package's pipeline instead, if the package is imported."""
        task = PIPELINE_REGISTRY.supported_tasks.get(options.get("task", ""))
        if task and cls.__module__.startswith("transformers_modules."):
            return task["impl"](*arguments, **options)
        return super().__new__(cls)

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        *,
        corpus: Corpus | None = None,
        language: str | None = None,
        embedder: EmbedderChoice | None = None,
        input_format: str | None = None,
        labels: Sequence[str] | None = None,
        quick: bool | None = None,
        accurate: bool | None = None,
        reranker: str | os.PathLike[str] | None = None,
        fast: bool = True,
        dtype: str | torch.dtype | None = None,
        local_files_only: bool = False,
        download: Download | None = None,  # the revision and the token, if not those that pipeline() was given
        model_chosen: bool = False,  # from load(): pipeline() does not say whether the default model was asked for
        **options: Any,
    ) -> None:
        if quick not in (None, True, False):
            raise InputError(f"quick must be True or False, not {quick!r}.")
        language = None if language is None else as_language(language)
        download = download or asked_of_pipeline()
        local_files_only = download.get("local_files_only", local_files_only)  # load() may set it for the model alone
        if model.name_or_path == DEFAULT_MODEL:  # pipeline() has loaded it without asking us
            language = language or corpus_language(corpus, local_files_only, download.get("token"))
            require_accurate_fits(accurate, language)
            if accurate is True:
                model, tokenizer = load_classifier(ACCURATE_MODEL, model.dtype, local_files_only)
            elif language != ENGLISH and not model_chosen:
                model, tokenizer = load_classifier(MULTILINGUAL_MODEL, model.dtype, local_files_only)
            if model.name_or_path != DEFAULT_MODEL:
                download = {**download, "revision": None}
        model.config.architectures = model.config.architectures or [type(model).__name__]  # if it was never saved
        loaded = model
        if labels is None and _is_plain_nli(model, input_format):
            model = shipped_checker(model) or model
        super().__init__(model=model, tokenizer=tokenizer, **options)  # type: ignore[arg-type]
        device = options.get("device")
        if torch.distributed.is_available() and torch.distributed.is_initialized() and device not in (None, -1):
            self.device = model.to(device).device  # in a group of processes, transformers ignores `device`
        call_options = checked_options({name: options.get(name) for name in CallOptions.__annotations__})
        if model is not loaded and (dtype is None or (dtype == "auto" and self.device.type != "cpu")):
            dtype = loaded.dtype  # the checker comes in float32, whatever its classifier was loaded in
        if self.device.type == "cpu" and dtype in ("auto", "float32", torch.float32):
            map_as_float32(model)
        cast_weights(model, dtype, self.device)
        self.verifier = load_verifier(
            model,
            tokenizer,
            call_options,
            corpus=corpus,
            language=language,
            embedder=embedder,
            input_format=input_format,
            labels=labels,
            quick=bool(quick),
            accurate=accurate,
            reranker=reranker,
            fast=fast,
            device=self.device,
            download={"local_files_only": local_files_only, **download},
            index_class=_registered_class().index_class,
        )

    @property
    def labels(self) -> list[str]:
        """The labels that results can have."""
        return list(self.verifier.settings.labels)

    @property
    def language(self) -> str:
        """The choice that it runs with."""
        return self.verifier.settings.language

    @property
    def index(self) -> EvidenceIndex | None:
        """The corpus that claims are searched for in."""
        return cast(EvidenceIndex | None, self.verifier.index)  # only a command joins several

    @index.setter
    def index(self, index: EvidenceIndex | None) -> None:
        if isinstance(index, EvidenceIndex):
            admit_index(index, self.language, self.verifier.settings.embedder_given, self.verifier.watch)
        self.verifier = replace(self.verifier, index=index)

    @overload
    def __call__(self, inputs: ClaimInput, **options: Unpack[CallOptions]) -> Result: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, inputs: Sequence[ClaimInput], **options: Unpack[CallOptions]) -> list[Result]: ...
    @overload
    def __call__(self, inputs: Iterator[ClaimInput], **options: Unpack[CallOptions]) -> Iterator[Result]: ...
    @overload
    def __call__(self, inputs: object, *, num_workers: int | None = None, **options: Unpack[CallOptions]) -> Any: ...
    def __call__(self, inputs: object, *, num_workers: int | None = None, **options: Unpack[CallOptions]) -> Any:
        """Verify one claim, or many in their order.

        A claim is a string, or a record with "claim" and optionally its own "evidence" or "documents". One claim gets
        one result. A generator or a KeyDataset gets an iterator, and any other collection a list.

        >>> result = verify({"claim": "The bridge is red.", "documents": ["The bridge is grey."]})
        >>> result["label"], result["evidence"][0]["text"]
        ('refuted', 'The bridge is grey.')

        Args:
            top_k: How many sentences to retrieve, or to keep of those given.
            batch_size: How many claims are embedded, searched and classified together.
            explain: Measure each sentence's influence on the verdict, which takes two more passes for each.
            threshold: The probability below which a verdict is in doubt, in place of the checkpoint's.
            on_error: "report" gives an unusable claim a result with "label" None and an "error", instead of raising.
            after, before: ISO dates, both inclusive. Only documents whose date lies between them are searched.
            where: What a document's metadata must hold, as in {"outlet": "Courier"}. A list allows any of its values.
            num_workers: Accepted like any pipeline's, and unused.
        """
        verifier, verify_batch = self._for_call(options)
        inputs = _as_record_if_row(inputs)
        single = is_single(inputs)
        admitted: Iterable[Claim | Refusal] = (
            self.verifier.admit(value, None if single else position) for position, value in enumerate(items_of(inputs))
        )
        if not single and _is_stream(inputs):
            return verifier.in_batches(admitted, verify_batch)
        # A mistake in the last claim is raised before any time is spent on the first.
        admitted = list(admitted)
        for item in admitted:
            if isinstance(item, Refusal) and verifier.settings.on_error == "raise":
                raise item.error()
        results = list(verifier.in_batches(admitted, verify_batch))
        return results[0] if single else results

    @overload
    def check(  # type: ignore[overload-overlap]
        self,
        text: ClaimInput,
        documents: Documents | None = None,
        question: str | None = None,
        **options: Unpack[CallOptions],
    ) -> Report: ...
    @overload
    def check(
        self,
        text: Iterable[ClaimInput],
        documents: Documents | None = None,
        question: str | None = None,
        **options: Unpack[CallOptions],
    ) -> list[Report]: ...
    def check(
        self,
        text: object,
        documents: Documents | None = None,
        question: str | None = None,
        **options: Unpack[CallOptions],
    ) -> Report | list[Report]:
        """Check a model's answer or a draft against `documents`, or else the corpus.

        For many, give records with "text" and optionally their own "documents" and "question". It takes the options of
        a call. A sentence that cannot be verified has an "error" and fails its report.

        >>> report = verify.check("Hello! The bridge opened in 1950.", documents=["The bridge opened in 1932."])
        >>> report["passed"], report["sentences"][0]["findings"]
        (False, [{'kind': 'number', 'start': 28, 'end': 32, 'expected': '1932'}])
        """
        settings = self.verifier.settings
        require_passing_label(settings.labels)
        single = is_single(text)
        shared = {"documents": self._shared(documents), "question": question}
        texts = []
        for position, value in enumerate(items_of(text)):
            record = value if isinstance(value, Mapping) else {"text": value}
            record = {**record, **{key: given for key, given in shared.items() if record.get(key) is None}}
            try:
                texts.append(as_text(record, settings))
                self.verifier.require_something_to_search(texts[-1].documents)
            except InputError as error:
                raise InputError(
                    f"Cannot check the text{'' if single else f' at index {position}'}: {error}."
                ) from None
        verifier, verify_batch = self._for_call({"on_error": "report", **options})
        reports = [as_report(*checked) for checked in verifier.check(texts, verify_batch)]
        return reports[0] if single else reports

    def check_text(
        self,
        text: str,
        documents: Documents | None = None,
        *,
        question: str | None = None,
        **options: Unpack[CallOptions],
    ) -> list[SentenceResult]:
        """Like `check`, as a result for every sentence. One that makes no claim has the doubt "not-a-claim".

        >>> results = verify.check_text("The bridge is grey. It is red.", ["The bridge is grey."])
        >>> [(result["start"], result["end"], result["label"]) for result in results]
        [(0, 19, 'supported'), (20, 30, 'refuted')]
        """
        if documents is None and self.index is None:
            raise InputError("There is nothing to check the text against: give a corpus, or documents.")
        settings = self.verifier.settings
        given = as_draft(text, settings, documents, question)
        verifier, verify_batch = self._for_call({"on_error": "report", **options})
        return list(every_sentence(given, verifier.verify_sentences(given.claims(), verify_batch)))

    def _shared(self, documents: Documents | None) -> list[CheckedDocument] | None:
        """Checked once, however many texts use them."""
        return None if documents is None else as_own_documents(documents, self.verifier.settings.in_context)

    def _for_call(self, options: CallOptions) -> tuple[LoadedVerifier, VerifyBatch]:
        """The verifier that batches a call, and the way of one batch through the steps that a subclass may replace."""
        stepwise = {name: value for name, value in options.items() if name != "batch_size"}
        retrieving, _, reporting = self._sanitize_parameters(**stepwise)
        parameters = self._preprocess_params | retrieving, self._forward_params, self._postprocess_params | reporting

        def verify_batch(claims: list[Claim]) -> list[Result]:
            results: list[Result] = self.run_single(claims, *parameters)  # type: ignore[no-untyped-call]
            return results

        verifier = self.verifier.with_options(batch_size=options.get("batch_size"), on_error=options.get("on_error"))
        return verifier, verify_batch

    def _sanitize_parameters(self, **options: object) -> tuple[Parameters, Parameters, Parameters]:
        """The options for `preprocess`, `_forward` and `postprocess`."""
        given: Parameters = dict(checked_options(options))
        retrieving: Parameters = {
            name: given[name] for name in given if name in ("top_k", *FilterOptions.__annotations__)
        }
        reporting: Parameters = {"threshold": given["threshold"]} if "threshold" in given else {}
        if "explain" in given:
            reporting["explained"] = given["explain"]
        return retrieving, {}, reporting

    def preprocess(
        self, claims: list[Claim], top_k: int | None = None, **narrowing: Unpack[FilterOptions]
    ) -> list[Claim]:
        return self.verifier.with_options(top_k=top_k, **narrowing).retrieve(claims)

    def _forward(self, claims: list[Claim]) -> list[Prediction]:
        return self.verifier.predict(claims)

    def postprocess(
        self, predictions: list[Prediction], explained: bool | None = None, threshold: float | None = None
    ) -> list[Result]:
        return self.verifier.with_options(explain=explained, threshold=threshold).report(predictions)

    def save_pretrained(self, save_directory: str | os.PathLike[str], corpus: bool = True, **options: Any) -> None:
        """Save the classifier with this code, a record of how to use it, and a copy of the corpus, text included.

        The licences and the report of a calibration go with it.
        A corpus or an embedder from the Hub is only named. `corpus=False` leaves the corpus out.
        """
        folder = Path(save_directory)
        if options.pop("push_to_hub", False):
            names = ("private", "token", "commit_message", "create_pr", "revision")
            pushing = {name: options.pop(name) for name in names if name in options}
            self.push_to_hub(options.pop("repo_id", folder.name), corpus=corpus, **pushing)
        self._save(folder, corpus, **options)
        if is_index(folder / CORPUS_FOLDER):
            advice = "corpus=False leaves it out" if corpus and self.index is not None else "an earlier save left it"
            warnings.warn(f"{folder / CORPUS_FOLDER} holds the full text of a corpus: {advice}.", stacklevel=2)

    def push_to_hub(
        self,
        repo_id: str,
        *,
        private: bool | None = None,
        token: bool | str | None = None,
        corpus: bool = True,
        tags: list[str] | None = None,
        max_shard_size: int | str | None = "50GB",
        **commit: Any,
    ) -> CommitInfo:
        """Upload what `save_pretrained` writes, with a card. A new repository is private unless `private=False`."""
        target = look_up(repo_id, "model", token)
        if target.public and private:
            raise InputError(f"{target.name} exists and is public: make it private on the Hub, or choose another name.")
        if target.public and private is None and corpus and self.verifier.has_local_corpus:
            warnings.warn(f"{target.name} is public, so the corpus is left out: private=False adds it.", stacklevel=2)
            corpus = False
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            self._save(folder, corpus, max_shard_size=max_shard_size)
            hide_claims(folder)
            if is_index(folder / CORPUS_FOLDER):
                warnings.warn(
                    f"{target.name} gets the full text of the corpus: corpus=False leaves it out.", stacklevel=2
                )
            _registered_class().add_hub_files(self.verifier, folder, target, tags or [])
            return upload(folder, target.name, "model", private is not False, CHECKPOINT_FILES, token, **commit)

    @staticmethod
    def add_hub_files(verifier: LoadedVerifier, folder: Path, destination: Destination, tags: Sequence[str]) -> None:
        """A checkpoint does not carry the templates of a card and a handler, so this only states the licence."""
        from huggingface_hub import ModelCardData

        terms = weights_licence(read_record(verifier.model.config))
        if terms and not destination.card:
            (folder / CARD_NAME).write_text(f"---\n{ModelCardData(**terms).to_yaml()}\n---\n", encoding="utf-8")

    def _save(self, folder: Path, corpus: bool, **options: Any) -> None:
        is_ours = type(self).__module__.partition(".")[0] == __name__.partition(".")[0]
        if is_ours:
            save_verifier(self.verifier, folder, corpus, **options)
            return
        with settings_in_config(self.verifier, folder, corpus):  # someone's subclass is saved with its own code
            super().save_pretrained(folder, **options)
        if self.verifier.classifier.probe:
            self.verifier.classifier.probe.save(folder)
        custom_object_save(self, folder)  # transformers leaves the code out when it was itself loaded as code


def _is_plain_nli(model: PreTrainedModel, input_format: str | None) -> bool:
    """Whether the model would be run as an NLI model, and so gives way to its checker if it has one."""
    saved = read_settings(model.config, input_format)
    return saved.certain_findings and not saved.is_checker


def _registered_class() -> type[FactVerificationPipeline]:
    """The package's subclass, which adds file formats and cards, or this class where there is no package."""
    registered = PIPELINE_REGISTRY.supported_tasks.get(TASK, {}).get("impl", object)
    return registered if issubclass(registered, FactVerificationPipeline) else FactVerificationPipeline


def _as_record_if_row(inputs: object) -> object:
    """A data frame's row is one claim, though it iterates like a list of them."""
    to_frame = getattr(inputs, "to_frame", None)
    if to_frame and isinstance(inputs, Container) and "claim" in inputs:
        (inputs,) = items_of(to_frame().T)
    return inputs


def _is_stream(inputs: object) -> bool:
    return isinstance(inputs, torch.utils.data.Dataset) or not isinstance(inputs, Sized)
