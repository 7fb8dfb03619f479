"""How a verifier runs. Each setting is the caller's, or else the checkpoint's, or else a default from here."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from typing import Any, Self, cast

from .calibration import UNCALIBRATED, Calibration
from .checker_calibration import CheckerCalibration
from .errors import InputError, require_known, require_positive, require_share
from .filters import FilterOptions, as_filter
from .interfaces import Evidence
from .labels import NLI_LABELS, TWO_CLASS_LABELS
from .languages import ENGLISH
from .presets import DEFAULT_RERANKER
from .sentences import has_words

DEFAULT_TOP_K = 10
RERANKED_TOP_K = 5
RERANKER_CANDIDATES = 30
CPU_BATCH_SIZE = 32
GPU_BATCH_SIZE = 256


class CallOptions(FilterOptions, total=False):
    """The settings that a single call may change. None leaves one as it is."""

    top_k: int | None
    explain: bool | None
    threshold: float | None
    batch_size: int | None
    on_error: str | None


@dataclass(frozen=True)
class Settings:
    input_format: str
    labels: list[str]  # as reported, in id order
    language: str = ENGLISH  # a code, or "multilingual"
    classes: list[str] | None = None  # the config's own names for the labels, where they may differ
    calibration: Calibration = UNCALIBRATED
    checker: CheckerCalibration | None = None  # of a model that gives each token a class
    certain_findings: bool = False  # a misquotation, a wrong unit or an invented link overrules the classifier
    reranker: str | None = None
    recorded_embedder: str | Mapping[str, object] | None = None
    recorded_corpus: str | None = None
    least_similarity: float | None = None  # of relevant evidence, on the scale of `recorded_embedder`
    given_scores_are_own: bool = False  # the evidence that comes with a claim is from a dataset that DeReC built
    quick: bool = False  # it is the caller's choice, and no checkpoint records it
    embedder_given: bool = False  # whether the caller chose an embedder
    predates_two_classes: bool = False  # it keeps its results, even if its labels are a two-class verifier's

    top_k: int | None = None  # None if neither the caller nor the checkpoint states one
    explain: bool = False
    threshold: float | None = None  # the caller's, which takes the place of the calibration's
    batch_size: int = CPU_BATCH_SIZE
    on_error: str = "raise"
    after: str | date | None = None
    before: str | date | None = None
    where: Mapping[str, object] | None = None

    @property
    def filter_options(self) -> FilterOptions:
        """Those that are set."""
        given = {name: getattr(self, name) for name in FilterOptions.__annotations__}
        return cast(FilterOptions, {name: value for name, value in given.items() if value is not None})

    @property
    def effective_top_k(self) -> int:
        return self.top_k or (RERANKED_TOP_K if self.reranker else DEFAULT_TOP_K)

    @property
    def effective_threshold(self) -> float:
        return (self.calibration.threshold or 0) if self.threshold is None else self.threshold

    @property
    def is_nli(self) -> bool:
        """Whether it reports our three labels. A model that keeps a dataset's SUPPORTS and REFUTES does not."""
        return sorted(self.labels) == sorted(NLI_LABELS)

    @property
    def is_two_class(self) -> bool:
        """Whether it tells only `supported` from `not-enough-evidence`, which then covers what is refuted too."""
        return sorted(self.labels) == sorted(TWO_CLASS_LABELS) and not self.predates_two_classes

    @property
    def is_checker(self) -> bool:
        return self.checker is not None

    @property
    def in_context(self) -> bool:
        """Whether evidence is taken with its place in its document, and tables and records row by row."""
        return self.certain_findings

    @property
    def reads_drafts_as_written(self) -> bool:
        """Whether markup stays, and headings and code go. That keeps the scores that trained classifiers have given."""
        return not self.in_context and not self.is_two_class

    def asks_classifier(self, evidence: Sequence[Evidence]) -> bool:
        """An NLI or two-class model is never asked without evidence, because it would answer from what it believes."""
        return has_evidence(evidence) or not (self.is_nli or self.is_two_class)

    def with_options(self, options: CallOptions) -> Self:
        changes: dict[str, Any] = dict(checked_options(options))
        return replace(self, **changes)

    def as_record(self) -> dict[str, Any]:
        """What a checkpoint stores under "derec" in its config. Released checkpoints have these keys, so they stay."""
        calibration = {} if self.calibration is UNCALIBRATED else asdict(self.calibration)
        if self.threshold is not None:
            calibration |= {"threshold": self.threshold, "accuracy": None}
        return {
            **language_entry(self.language),
            "input_format": self.input_format,
            "labels": list(self.labels),
            "classes": list(self.classes or self.labels),
            **({"two_class": True} if self.is_two_class else {}),
            "embedder": self.recorded_embedder,
            "top_k": self.top_k,
            "corpus": self.recorded_corpus,
            "reranker": self.reranker,
            "calibration": calibration or None,
            "least_similarity": self.least_similarity,
            **({"certain_findings": True} if self.certain_findings else {}),
        }


def language_entry(language: str) -> dict[str, str]:
    """For a stored record. One without the entry is for English, so records from before there was a choice agree."""
    return {} if language == ENGLISH else {"language": language}


def has_evidence(evidence: Sequence[Evidence]) -> bool:
    return any(has_words(item["text"]) for item in evidence)


def checked_options(options: Mapping[str, object]) -> CallOptions:
    """The `CallOptions` that have a value. An unknown one is a TypeError, like any unknown keyword."""
    unknown = [name for name in options if name not in CallOptions.__annotations__]
    if unknown:
        raise TypeError(
            f"Unknown option {', '.join(map(repr, unknown))}: a call takes top_k, explain, threshold, batch_size, "
            "on_error, after, before and where, and creating the pipeline also takes corpus, embedder, "
            "language, quick, accurate, reranker, input_format, labels, fast, device and dtype."
        )
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    require_known([given.get("on_error", "raise")], ["raise", "report"], "on_error")
    if given.get("explain", False) not in (True, False):
        raise InputError(f"explain must be True or False, not {given['explain']!r}.")
    for name in ("top_k", "batch_size"):
        if name in given:
            given[name] = require_positive(given[name], name)
    if "threshold" in given:
        given["threshold"] = require_share(given["threshold"], "threshold")
    as_filter(given.get("after"), given.get("before"), given.get("where"))
    return cast(CallOptions, given)


def choose_reranker(accurate: bool | None, given: str | os.PathLike[str] | None, recorded: str | None) -> str | None:
    if accurate not in (None, True, False) or (accurate is False and given is not None):
        raise InputError("accurate must be True or False, and a reranker needs it to be True.")
    if given is not None:
        name = os.path.expanduser(given)
        return os.path.abspath(name) if os.path.isdir(name) else name
    if accurate is False:
        return None
    return recorded or (DEFAULT_RERANKER if accurate else None)


def resolve_settings(
    saved: Settings,
    options: CallOptions,
    *,
    language: str,
    reranker: str | None,
    embedder_given: bool,
    other_embedder: bool,
    other_format: bool,
    on_cpu: bool,
) -> Settings:
    """The settings of a new verifier, from those `saved` in its checkpoint and what the caller chose instead.

    `other_embedder` and `other_format` say whether those in use differ from the ones that the checkpoint records.
    """
    defaults = replace(
        saved,
        language=language,
        reranker=reranker,
        embedder_given=embedder_given,
        least_similarity=None if embedder_given or other_embedder else saved.least_similarity,
        batch_size=CPU_BATCH_SIZE if on_cpu else GPU_BATCH_SIZE,
    )
    settings = defaults.with_options(options)
    differs = {
        "language": (language == ENGLISH) != (saved.language == ENGLISH),
        "embedder": other_embedder,
        "reranker": reranker != saved.reranker,
        "top k": settings.effective_top_k != defaults.effective_top_k,
        "input format": other_format,
    }
    if saved.quick and saved.calibration.accuracy is not None:
        warnings.warn("The model was calibrated on exact verdicts, so quick ones may miss its accuracy.", stacklevel=4)
    changed = ", ".join(name for name in differs if differs[name])
    if changed and saved.calibration.accuracy is not None:
        # The threshold goes on marking verdicts, but no longer stands for the accuracy that it was chosen for.
        warnings.warn(f"The model was calibrated with another {changed}: calibrate it again.", stacklevel=4)
        return replace(settings, calibration=replace(saved.calibration, accuracy=None))
    return settings
