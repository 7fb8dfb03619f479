"""What a checkpoint's config says, under the key "derec", about how to use it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .calibration import UNCALIBRATED, Calibration
from .checker_calibration import CheckerCalibration
from .checkpoint_calibration import CALIBRATION_NAME
from .errors import InputError, require_positive
from .labels import (
    NLI_LABELS,
    TOKEN_CLASSES,
    TWO_CLASS_LABELS,
    are_nli_names,
    are_two_class_names,
    are_two_numbers,
    speak_of_entailment,
    two_class_label,
)
from .languages import ENGLISH, as_language
from .lettucedetect import wrong_class
from .settings import Settings

if TYPE_CHECKING:
    from transformers import PreTrainedConfig

CONFIG_NAME = "config.json"
CONFIG_KEY = "derec"
PROBE_NAME = "derec-probe.safetensors"
_UNNAMED = "LABEL_0"  # what transformers calls the first class of a model that names none
_TRAINER_FILE = "training_args.bin"
_OWN_FILES = (CALIBRATION_NAME, "pipeline.py")  # what calibrating or saving leaves, and Trainer does not carry over
_TRAINED_FORMATS = ("paper", "authors")  # no published two-class verifier reads these


def read_record(config: PreTrainedConfig) -> dict[str, Any]:
    """A copy of the entry, which is empty for a checkpoint that DeReC did not write.

    A model that was fine-tuned elsewhere inherits the entry of its start, which says nothing of its own weights.
    """
    record = getattr(config, CONFIG_KEY, None) or {}
    if not isinstance(record, Mapping):
        raise InputError(f"The entry {CONFIG_KEY!r} in the config of {config.name_or_path} must be an object.")
    is_ours = "calibration" in record  # one that someone wrote by hand has only what they had to say
    return {} if is_ours and not is_checker(config) and _is_tuned_elsewhere(config) else dict(record)


def _is_tuned_elsewhere(config: PreTrainedConfig) -> bool:
    """Whether Trainer was the last to write its folder, or its classes were renamed since DeReC wrote it."""
    recorded = (getattr(config, CONFIG_KEY, None) or {}).get("classes")
    files = {name for name in (_TRAINER_FILE, *_OWN_FILES) if Path(config.name_or_path or "", name).is_file()}
    return recorded not in (None, class_names(config)) or (bool(config.name_or_path) and files == {_TRAINER_FILE})


def updated_record(record: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    """English is stored as no language at all, so an earlier one must go. So must an earlier release's weighing."""
    updated = {
        key: value for key, value in record.items() if key not in ("language", "weighing")
    } | settings.as_record()
    if settings.is_checker:  # the weights may be its classifier's, whose classes are in another order
        del updated["labels"], updated["classes"]
    return updated


def class_names(config: PreTrainedConfig) -> list[str]:
    by_id: Mapping[Any, str] = config.id2label or {}
    return [str(by_id[number]) for number in range(len(by_id))]


def read_settings(
    config: PreTrainedConfig, input_format: str | None = None, labels: Sequence[str] | None = None
) -> Settings:
    """The settings that a checkpoint was saved with. `input_format` and `labels` are the caller's, and come first.

    A checkpoint without a record is read evidence first only if its labels speak of entailment. One without label
    names is taken for the work of the paper's code, once `labels` names them. Any other needs `input_format`.
    """
    record = read_record(config)
    names = class_names(config)
    if marks_tokens(config):
        if not is_checker(config):
            wrong_class(names, config.name_or_path)
        if labels is not None or input_format not in (None, "nli"):
            raise InputError(f"{config.name_or_path} is a checker, with its own labels and input: leave those out.")
        names, input_format, record = list(NLI_LABELS), "nli", record | {"labels": NLI_LABELS}
    elif names[0] == _UNNAMED and not record:
        _require_classifier(config)
    if labels is not None:
        if not isinstance(labels, list | tuple) or [type(label) for label in labels] != [str] * len(names):
            raise InputError(f"{config.name_or_path} has {len(names)} classes: name each, in id order, not {labels!r}.")
        names = list(labels)
    reported = _reported_labels(names, record, input_format, renamed=labels is not None)
    if len(names) < 2 or len(set(reported)) != len(reported) or len(reported) != len(names):
        raise InputError(f"{config.name_or_path} needs two or more classes, each with its own label, not {reported}.")
    top_k = record.get("top_k")
    input_format = input_format or record.get("input_format") or _implied_format(config, names)
    knows_two_classes = record.get("two_class") or input_format == "minicheck"
    has_own_labels = reported == record.get("labels") or input_format in _TRAINED_FORMATS
    settings = Settings(
        input_format=input_format,
        labels=reported,
        classes=class_names(config),
        predates_two_classes=has_own_labels and not knows_two_classes,
        language=as_language(record.get("language") or ENGLISH),
        top_k=None if top_k is None else require_positive(top_k, "The checkpoint's top_k"),
        calibration=Calibration.read(record["calibration"]) if record.get("calibration") else UNCALIBRATED,
        reranker=record.get("reranker"),
        recorded_embedder=record.get("embedder"),
        recorded_corpus=record.get("corpus"),
        least_similarity=record.get("least_similarity"),
    )
    if marks_tokens(config):
        settings = replace(settings, checker=CheckerCalibration.read(record.get("checker", {})))
    if not settings.is_nli or settings.input_format != "nli":
        return settings
    if record.get("weighing"):  # from an earlier release. Its temperature and accuracy were those of other scores
        kept = replace(settings.calibration, temperature=1.0, accuracy=None)
        return replace(settings, certain_findings=True, calibration=kept if record.get("calibration") else UNCALIBRATED)
    return replace(settings, certain_findings=settings.is_checker or not record or bool(record.get("certain_findings")))


def is_checker(config: PreTrainedConfig) -> bool:
    """Whether it has our four classes. Someone else's checker has two."""
    return tuple(class_names(config)) == TOKEN_CLASSES


def marks_tokens(config: PreTrainedConfig) -> bool:
    return is_checker(config) or any(name.endswith("ForTokenClassification") for name in config.architectures or ())


def derives_from_shipped(record: Mapping[str, Any]) -> bool:
    """Whether it is a checker that ships, which has no record of its training, or was trained on from one."""
    return bool(record.get("from_shipped", "checker" in record and "training" not in record))


def require_reads(language: str, saved: Settings, config: PreTrainedConfig) -> None:
    """A checker that was trained or saved for English is refused for any other language."""
    is_stored = bool(read_record(config).keys() - {"checker"})
    if saved.is_checker and is_stored and saved.language == ENGLISH != language:
        raise InputError(
            f"{config.name_or_path} was saved for the language {ENGLISH!r}, and cannot check claims in "
            f"{language!r}: choose {ENGLISH!r} as the language, or leave out the model."
        )


def _require_classifier(config: PreTrainedConfig) -> None:
    if config.architectures and not config.architectures[0].endswith("SequenceClassification"):
        raise InputError(
            f"{config.name_or_path} is a {config.architectures[0]}, not a classifier: use an NLI or trained checkpoint."
        )


def _reported_labels(names: list[str], record: Mapping[str, Any], input_format: str | None, renamed: bool) -> list[str]:
    """An NLI or two-class model reports our labels. One trained on a dataset's SUPPORTS and REFUTES keeps those."""
    recorded = list(record.get("labels") or [])
    is_minicheck = input_format == "minicheck" or (not recorded and record.get("input_format") == "minicheck")
    if is_minicheck and not renamed and are_two_numbers(recorded or names):
        return list(TWO_CLASS_LABELS)
    if recorded and (not renamed or (names == recorded and len(names) == 2)):
        return recorded
    has_own_format = "input_format" in record and not record.get("two_class")
    trained_on_own_labels = has_own_format and "entailment" not in map(str.lower, names)
    may_be_verifier = record.get("two_class") or (input_format or record.get("input_format")) not in _TRAINED_FORMATS
    if (are_nli_names(names) or (are_two_class_names(names) and may_be_verifier)) and not trained_on_own_labels:
        return list(map(two_class_label, names))
    return names


def _implied_format(config: PreTrainedConfig, names: list[str]) -> str:
    """`names` are the caller's, or else the checkpoint's. Whoever fine-tunes a model may follow no convention."""
    own, is_verifier = class_names(config), are_nli_names(names) or are_two_class_names(names)
    if not _is_tuned_elsewhere(config):
        if is_verifier and own == ["0", "1"]:  # MiniCheck's classes are named so
            return "minicheck"
        if is_verifier and (speak_of_entailment(names) or speak_of_entailment(own)):
            return "nli"
        if not is_verifier and own[0] == _UNNAMED and names != own:
            return "authors"
    remedy = _remedy(names)
    raise InputError(f"{config.name_or_path} has the labels {', '.join(names)} and records no input format. {remedy}")


def _remedy(names: list[str]) -> str:
    formats = (
        "the format that it was trained on, as --input-format or input_format: paper (the claim first), "
        "nli (the evidence first), authors or minicheck."
    )
    if are_two_numbers(names):
        by_authors = " If the paper's code saved it, give its labels alone (--labels false,true)."
        return (
            'If it is a MiniCheck model, add --input-format minicheck, or input_format="minicheck". For another '
            "verifier, name its classes in id order too, as in --input-format nli --labels entailment,not_entailment."
        ) + (by_authors if names[0] == _UNNAMED else "")
    if names[0] == _UNNAMED:
        return (
            "If the paper's code saved it, name its labels in id order (--labels false,half,true, or labels=[...]). "
            f"Otherwise also give {formats}"
        )
    return f"Give {formats}"
