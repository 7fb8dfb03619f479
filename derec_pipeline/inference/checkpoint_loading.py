"""From a checkpoint and the caller's choices to a verifier with its models and its corpus."""

from __future__ import annotations

import shlex
import warnings
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoModelForTokenClassification, AutoTokenizer

from .checker import Checker
from .checkpoint import PROBE_NAME, marks_tokens, read_record, read_settings, require_reads
from .classifier import Classifier
from .corpus import corpus_language, is_on_hub, located, named_corpus, named_embedder, open_corpus
from .embedder import Embedder
from .errors import InputError, loading
from .hub import fetch_files
from .hub_cache import Download, hub_or_cache, without_conversion
from .index import EvidenceIndex
from .index_joined import JoinedIndex
from .language_warning import LanguageWatch
from .languages import ENGLISH
from .presets import (
    DEFAULT_RERANKER,
    NO_HUB_KERNELS,
    EmbedderSettings,
    as_settings,
    default_embedder,
    require_accurate_fits,
)
from .probe import Probe
from .settings import CallOptions, Settings, choose_reranker, resolve_settings
from .verifier import Verifier

if TYPE_CHECKING:
    from os import PathLike

    from transformers import PreTrainedModel, PreTrainedTokenizerBase

    from .corpus import Corpus
    from .embedder import EmbedderChoice

_FETCHING = ("revision", "token", "cache_dir", "subfolder", "local_files_only", "trust_remote_code")


class AutoVerdictModel:
    """Loads a checkpoint with the head that it was saved with: a classifier's, or a checker's."""

    @staticmethod
    def from_pretrained(name: str, **options: Any) -> PreTrainedModel:
        asked = {key: options[key] for key in (*Download.__annotations__, "cache_dir") if key in options}
        is_resolved = hasattr(asked.get("revision"), "resolved")  # so the Hub has been asked already
        with without_conversion() if is_resolved else hub_or_cache(name, None, **asked) as found:
            options |= found or {}
            fetching = {key: options[key] for key in _FETCHING if key in options}
            config = options.get("config") or AutoConfig.from_pretrained(name, **fetching)
            kind = AutoModelForTokenClassification if marks_tokens(config) else AutoModelForSequenceClassification
            model: PreTrainedModel = kind.from_pretrained(name, **NO_HUB_KERNELS | options)
        return model


@dataclass(frozen=True)
class HubCorpus:
    """An index as it was when it was fetched from the Hub."""

    name: str
    index: weakref.ref[EvidenceIndex]  # weak, so that an index that is replaced frees its vectors
    generation: int

    @classmethod
    def of(cls, name: str, index: EvidenceIndex) -> HubCorpus:
        return cls(name, weakref.ref(index), index.generation)

    def __reduce__(self) -> tuple[object, ...]:
        return HubCorpus.of, (self.name, self.index())


@dataclass(frozen=True, kw_only=True, eq=False)
class LoadedVerifier(Verifier):
    """A verifier whose parts are real models and a real index, so that it can be saved, described and published."""

    embedder: Embedder
    classifier: Classifier
    checker: Checker | None = None
    index: EvidenceIndex | JoinedIndex | None = None
    hub_corpus: HubCorpus | None = None
    # How the checkpoint was fetched, so that its other files come from the same revision. It may hold a token.
    download: Download = field(default_factory=Download, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle never holds the token."""
        download = {name: value for name, value in self.download.items() if name != "token" or not value}
        return {**vars(self), "download": download, "hub_corpus": self.hub_corpus if self.corpus_on_hub else None}

    @property
    def model(self) -> PreTrainedModel:
        return self.classifier.model

    @property
    def checkpoint(self) -> str:
        """The model's folder or its name on the Hub. It is empty for a model that was never saved."""
        return self.model.name_or_path or ""

    @property
    def corpus_on_hub(self) -> str | None:
        """The corpus's name on the Hub, for as long as the index has been neither changed nor replaced."""
        fetched = self.hub_corpus
        if fetched is None or not isinstance(self.index, EvidenceIndex) or fetched.index() is not self.index:
            return None
        return fetched.name if fetched.generation == self.index.generation else None

    @property
    def has_local_corpus(self) -> bool:
        """Whether saving would have to copy the corpus, with all its text."""
        return self.index is not None and self.corpus_on_hub is None


def load_verifier(
    model: PreTrainedModel,
    tokenizer: PreTrainedTokenizerBase,
    options: CallOptions,
    *,
    corpus: Corpus | None,
    language: str | None,
    embedder: EmbedderChoice | None,
    input_format: str | None,
    labels: Sequence[str] | None,
    quick: bool,
    accurate: bool | None,
    reranker: str | PathLike[str] | None,
    fast: bool,
    device: torch.device,
    download: Download,
    index_class: type[EvidenceIndex],
) -> LoadedVerifier:
    """An argument that is None is taken from the checkpoint.

    The corpus is opened last, so that a wrong argument fails before the slow work of embedding it.
    """
    checkpoint = model.name_or_path or ""
    local_files_only = download["local_files_only"]
    saved = read_settings(model.config, input_format, labels)
    if saved.is_checker and type(model).__name__.endswith("ForSequenceClassification"):
        raise InputError(f"{checkpoint} is a checker: load or register it with AutoModelForTokenClassification.")
    if not saved.is_checker and type(model).__name__.endswith("ForTokenClassification"):
        raise InputError(f"{checkpoint} is a classifier: delete the checker's custom_pipelines from its config.json.")
    reranker_name = choose_reranker(accurate, reranker, saved.reranker)
    is_own_corpus = corpus is None
    corpus, hub_name = _choose_corpus(corpus, saved, checkpoint, download)
    corpus = located(corpus, local_files_only, download.get("token"))
    if language is None:
        is_settled = is_own_corpus and (saved.in_context or saved.language != ENGLISH)
        of_corpus = ENGLISH if is_settled else corpus_language(corpus)
        language = saved.language if of_corpus == ENGLISH else of_corpus
    require_accurate_fits(accurate, language)
    require_reads(language, saved, model.config)
    saved = replace(saved, quick=quick)
    checker = Checker(model, tokenizer, fast, quick, language) if saved.is_checker else None
    classifier = checker or Classifier(model, tokenizer, saved.input_format, fast, int8=quick)
    if read_record(model.config).get("weighing"):
        _warn_of_migration(checkpoint, checker is not None)
    if read_record(model.config).get("probe"):
        classifier.probe = Probe.read(fetch_files(checkpoint, [PROBE_NAME], **download), checkpoint)
    cross_encoder = _load_reranker(reranker_name, device, model.dtype, local_files_only) if reranker_name else None

    embedder_given = embedder is not None
    encoder, expected = _choose_embedder(embedder, language, saved, checkpoint, device, download)
    index = hub_corpus = None
    watch = LanguageWatch()
    if corpus is not None:
        in_rows = saved.in_context
        index = open_corpus(
            corpus, encoder, embedder_given, index_class, device, local_files_only, in_rows, language, watch
        )
        encoder = index.embedder  # a stored index brings its own
        hub_corpus = HubCorpus.of(hub_name, index) if hub_name else None

    settings = resolve_settings(
        saved,
        options,
        language=language,
        reranker=reranker_name,
        embedder_given=embedder_given,
        other_embedder=expected is not None and encoder.settings.contradicts(expected),
        other_format=saved.input_format != read_record(model.config).get("input_format"),
        on_cpu=device.type == "cpu",
    )
    return LoadedVerifier(
        settings=settings,
        embedder=encoder,
        index=index,
        reranker=cross_encoder,
        classifier=classifier,
        checker=checker,
        hub_corpus=hub_corpus,
        download=download,
        watch=watch,
    )


def load_classifier(
    name: str, dtype: str | torch.dtype, local_files_only: bool
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    with loading(name), hub_or_cache(name, local_files_only=local_files_only) as found:
        model = AutoModelForSequenceClassification.from_pretrained(
            name, dtype=dtype, trust_remote_code=False, **found, **NO_HUB_KERNELS
        )
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False, **found)
    return model, tokenizer


def _warn_of_migration(checkpoint: str, has_checker: bool) -> None:
    successor = "the checker takes its place" if has_checker else "its classifier decides alone"
    warnings.warn(
        f"{checkpoint} was saved with a weighing, which is gone: {successor}, with no temperature. To fit one again, "
        f"run `derec calibrate DATA --model {shlex.quote(checkpoint)} --output DIR`.",
        stacklevel=2,
    )


def _load_reranker(
    name: str, device: torch.device, classifier_dtype: torch.dtype, local_files_only: bool
) -> Classifier:
    dtype = torch.bfloat16 if classifier_dtype == torch.bfloat16 else torch.float32
    model, tokenizer = load_classifier(name, dtype, local_files_only)
    if model.config.num_labels != 1:
        raise InputError(f"{name} is not a reranker: give a cross-encoder with one score, such as {DEFAULT_RERANKER}.")
    return Classifier(model, tokenizer, "paper").to(device)


def _choose_embedder(
    given: EmbedderChoice | None,
    language: str,
    saved: Settings,
    checkpoint: str,
    device: torch.device,
    download: Download,
) -> tuple[Embedder, EmbedderSettings | None]:
    """The caller's embedder, else the checkpoint's, else the default; and what the checkpoint's figures assume."""
    chosen = named_embedder(saved.recorded_embedder, checkpoint, **download) if given is None else given
    embedder = Embedder(default_embedder(language) if chosen is None else chosen, device, download["local_files_only"])
    if given is None and saved.language == ENGLISH and language != ENGLISH and embedder.settings.is_english_only:
        return Embedder(default_embedder(language), device, download["local_files_only"]), embedder.settings
    if given is not None and saved.recorded_embedder and saved.calibration.accuracy is not None:
        return embedder, as_settings(saved.recorded_embedder)  # the one that it was calibrated with
    return embedder, None if chosen is None else embedder.settings


def _choose_corpus(
    given: Corpus | None, saved: Settings, checkpoint: str, download: Download
) -> tuple[Corpus | None, str | None]:
    """The caller's corpus or else the checkpoint's, and its name if it is a repository on the Hub."""
    name = saved.recorded_corpus
    if given is not None or not name:
        return given, str(given) if is_on_hub(given) else None
    path = named_corpus(name, checkpoint, **download)
    is_inside_checkpoint = name.startswith("./") or path == Path(checkpoint, name)
    return path, name if is_on_hub(name) and not is_inside_checkpoint else None
