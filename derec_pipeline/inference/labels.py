"""The verdicts and their usual names, a result's doubts and findings, and the reasons to skip a sentence."""

import re
from collections.abc import Iterable, Sequence

from .errors import InputError

SUPPORTED = "supported"
REFUTED = "refuted"
NOT_ENOUGH_EVIDENCE = "not-enough-evidence"
NLI_LABELS = (SUPPORTED, REFUTED, NOT_ENOUGH_EVIDENCE)
TWO_CLASS_LABELS = (NOT_ENOUGH_EVIDENCE, SUPPORTED)  # in MiniCheck's order
TOKEN_CLASSES = (SUPPORTED, "contradicted", "absent", "no-claim")  # a checker's, in id order

NO_RELEVANT_EVIDENCE = "no-relevant-evidence"
BELOW_THRESHOLD = "below-threshold"
CONFLICTING = "conflicting-evidence"
LATER_SOURCE = "later-source-differs"
NOT_A_CLAIM = "not-a-claim"

NUMBER, QUOTE, SPEAKER, CITATION, LINK, WORDS = "number", "quote", "speaker", "citation", "link", "words"

QUESTION, LEAD_IN = "question", "lead-in"

_NLI_NAMES = {
    **dict.fromkeys(["entailment", "entails", "entailed", "support", "supports", "supported"], SUPPORTED),
    **dict.fromkeys(["contradiction", "contradicts", "contradicted", "refute", "refutes", "refuted"], REFUTED),
    **dict.fromkeys(["neutral", "nei", "notenoughinfo", "notenoughevidence"], NOT_ENOUGH_EVIDENCE),
}
_NOT_SUPPORTED = re.compile(r"(?:not|non|no|un)(?:entail(?:ment|ed|s)?|support(?:ed|s)?)")


def nli_label(name: str) -> str:
    """One of `NLI_LABELS` if `name` is a usual name for it, else `name`."""
    return _NLI_NAMES.get(_letters(name), name)


def two_class_label(name: str) -> str:
    """Like `nli_label`, where the only other class is support: "not_entailment" is `not-enough-evidence`."""
    return NOT_ENOUGH_EVIDENCE if _NOT_SUPPORTED.fullmatch(_letters(name)) else nli_label(name)


def is_passing(label: str | None) -> bool:
    """Whether a claim with this label lets its text pass. A model that rates truth has "true" for it."""
    return label is not None and (nli_label(label) == SUPPORTED or label.lower() == "true")


def is_refuting(label: str | None) -> bool:
    return label is not None and (nli_label(label) == REFUTED or label.lower() in ("false", "pants-fire"))


def require_passing_label(labels: Sequence[str]) -> None:
    if not any(map(is_passing, labels)):
        named = ", ".join(labels)
        raise InputError(f"None of the model's labels ({named}) says that a claim is supported: use an NLI model.")


def are_nli_names(names: Sequence[str]) -> bool:
    """Whether these are the three classes of NLI, under any of their usual names."""
    return sorted(map(nli_label, names)) == sorted(NLI_LABELS)


def are_two_class_names(names: Iterable[str]) -> bool:
    """Whether these are support and the lack of it, under any of their usual names. True and false are not."""
    return sorted(map(two_class_label, names)) == sorted(TWO_CLASS_LABELS)


def speak_of_entailment(names: Sequence[str]) -> bool:
    """Whether they are a verifier's classes in NLI's words. Only there does the evidence come first by convention."""
    return (are_nli_names(names) or are_two_class_names(names)) and "entail" in "".join(names).lower()


def are_two_numbers(names: list[str]) -> bool:
    """Whether these are two classes whose names say nothing."""
    return names in (["0", "1"], ["LABEL_0", "LABEL_1"])


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.lower()))
