"""What a checkpoint's config says, under the key "derec", about how to use it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .calibration import NOT_ENOUGH_EVIDENCE
from .errors import InputError, require_positive

CONFIG_KEY = "derec"
SUPPORTED, REFUTED = "supported", "refuted"
NLI_LABELS = (SUPPORTED, REFUTED, NOT_ENOUGH_EVIDENCE)

_NLI_NAMES = {
    **dict.fromkeys(["entailment", "entails", "entailed", "support", "supports", "supported"], SUPPORTED),
    **dict.fromkeys(["contradiction", "contradicts", "contradicted", "refute", "refutes", "refuted"], REFUTED),
    **dict.fromkeys(["neutral", "nei", "notenoughinfo", "notenoughevidence"], NOT_ENOUGH_EVIDENCE),
}


@dataclass(frozen=True)
class CheckpointSettings:
    """Checkpoints store these fields, so their names are fixed."""

    input_format: str
    labels: list[str]  # as reported, in id order
    embedder: Any = None
    top_k: int | None = None
    corpus: str | None = None
    reranker: str | None = None
    calibration: dict[str, Any] | None = None
    least_similarity: float | None = None  # of relevant evidence, on the scale of `embedder`

    @property
    def is_nli(self) -> bool:
        return sorted(self.labels) == sorted(NLI_LABELS)


def nli_label(name: str) -> str:
    """One of `NLI_LABELS` if `name` is a usual name for it, else `name`."""
    return _NLI_NAMES.get("".join(filter(str.isalpha, name.lower())), name)


def read_settings(
    config: Any, input_format: str | None = None, labels: Sequence[str] | None = None
) -> CheckpointSettings:
    """A checkpoint without a record is taken for NLI only if its label names say so.

    One without label names is taken for the work of the paper's code, once `labels` names them.
    """
    record = getattr(config, CONFIG_KEY, None) or {}
    if not isinstance(record, Mapping):
        raise InputError(f"The entry {CONFIG_KEY!r} in the config of {config.name_or_path} must be an object.")
    names = [str(config.id2label[i]) for i in range(config.num_labels)]
    saved_as = config.architectures or ["SequenceClassification"]
    if names[0] == "LABEL_0" and not record and not saved_as[0].endswith("SequenceClassification"):
        raise InputError(
            f"{config.name_or_path} is a {saved_as[0]}, not a classifier: use an NLI or trained checkpoint."
        )
    unnamed = names[0] == "LABEL_0"
    if labels is not None:
        if not isinstance(labels, list | tuple) or [type(label) for label in labels] != [str] * len(names):
            raise InputError(f"{config.name_or_path} has {len(names)} classes: name each, in id order, not {labels!r}.")
        names = list(labels)
        record = {key: value for key, value in record.items() if key != "labels"}
    mapped = list(map(nli_label, names))
    has_nli_names = sorted(mapped) == sorted(NLI_LABELS)
    own_names = "input_format" in record and "entailment" not in map(str.lower, names)
    labels = list(record.get("labels") or (mapped if has_nli_names and not own_names else names))
    if len(names) < 2 or len(set(labels)) != len(labels) or len(labels) != len(names):
        raise InputError(f"{config.name_or_path} needs two or more classes, each with its own label, not {labels}.")
    input_format = input_format or record.get("input_format") or ("nli" if has_nli_names else None)
    if input_format is None and unnamed:
        if names[0] == "LABEL_0":
            raise InputError(
                f"{config.name_or_path} has the labels {', '.join(names)} and records no input format. If the paper's "
                "code saved it, name its labels in id order (--labels false,half,true, or labels=[...]). Otherwise "
                "give the input format that it was trained on too (paper, nli or authors)."
            )
        input_format = "authors"
    if input_format is None:
        raise InputError(
            f"{config.name_or_path} has the labels {', '.join(names)}, which are not those of three-way NLI, and "
            "records no input format: use an NLI checkpoint, or give the input format that it was trained on "
            "(paper, nli or authors)."
        )
    top_k = None if record.get("top_k") is None else require_positive(record["top_k"], "The checkpoint's top_k")
    others = {key: record.get(key) for key in ("embedder", "corpus", "reranker", "calibration", "least_similarity")}
    return CheckpointSettings(input_format, labels, top_k=top_k, **others)
