"""The three verdicts of an NLI model, a result's doubts and findings, and the reasons to skip a sentence."""

from collections.abc import Sequence

from .errors import InputError

SUPPORTED = "supported"
REFUTED = "refuted"
NOT_ENOUGH_EVIDENCE = "not-enough-evidence"
NLI_LABELS = (SUPPORTED, REFUTED, NOT_ENOUGH_EVIDENCE)

NO_RELEVANT_EVIDENCE = "no-relevant-evidence"
BELOW_THRESHOLD = "below-threshold"
CONFLICTING = "conflicting-evidence"
LATER_SOURCE = "later-source-differs"
NOT_A_CLAIM = "not-a-claim"

NUMBER, QUOTE, SPEAKER, CITATION, WORDS = "number", "quote", "speaker", "citation", "words"

GREETING, QUESTION, REFUSAL, LEAD_IN, REFERENCE = "greeting", "question", "refusal", "lead-in", "reference"

_NLI_NAMES = {
    **dict.fromkeys(["entailment", "entails", "entailed", "support", "supports", "supported"], SUPPORTED),
    **dict.fromkeys(["contradiction", "contradicts", "contradicted", "refute", "refutes", "refuted"], REFUTED),
    **dict.fromkeys(["neutral", "nei", "notenoughinfo", "notenoughevidence"], NOT_ENOUGH_EVIDENCE),
}


def nli_label(name: str) -> str:
    """One of `NLI_LABELS` if `name` is a usual name for it, else `name`."""
    letters = "".join(filter(str.isalpha, name.lower()))
    return _NLI_NAMES.get(letters, name)


def is_passing(label: str | None) -> bool:
    """Whether a claim with this label lets its text pass. A model that rates truth has "true" for it."""
    return label is not None and (nli_label(label) == SUPPORTED or label.lower() == "true")


def require_passing_label(labels: Sequence[str]) -> None:
    if not any(map(is_passing, labels)):
        named = ", ".join(labels)
        raise InputError(f"None of the model's labels ({named}) says that a claim is supported: use an NLI model.")


def are_nli_names(names: list[str]) -> bool:
    """Whether these are the three classes of NLI, under any of their usual names."""
    return sorted(map(nli_label, names)) == sorted(NLI_LABELS)
