"""Someone else's checker: a token classifier of two classes, which is given its input as LettuceDetect gives it."""

import re
from collections.abc import Sequence

from .errors import InputError
from .labels import NOT_ENOUGH_EVIDENCE, SUPPORTED, are_two_numbers, two_class_label

WINDOW = 4_096

# These models were trained on RAGTruth's prompts, so the words must be exactly these.
_WITH_QUESTION = (
    "Briefly answer the following question:\n{question}\n"
    "Bear in mind that your response should be strictly based on the following {count} passages:\n{passages}\n"
    "In case the passages do not contain the necessary information to answer the question, "
    'please reply with: "Unable to answer based on given passages."\noutput:'
)
_WITHOUT_QUESTION = "Summarize the following text:\n{passages}\noutput:"
_HALLUCINATED = re.compile(r"(?:[bi][-_])?hallucinat\w*", re.IGNORECASE)


def numbered(documents: Sequence[str]) -> str:
    return "\n".join(f"passage {number}: {text}" for number, text in enumerate(documents, 1))


def prompt(passages: str, count: int, question: str) -> str:
    """What stands before the text that is checked."""
    return (_WITH_QUESTION if question else _WITHOUT_QUESTION).format(passages=passages, count=count, question=question)


def wrong_class(names: list[str], checkpoint: str | None) -> int:
    """The id of the class for unsupported tokens. Where the classes have no names, it is 1, as in LettuceDetect."""
    if are_two_numbers(names):
        return 1
    for number, name in enumerate(names if len(names) == 2 else ()):
        if two_class_label(name) == SUPPORTED:
            return 1 - number
        if two_class_label(name) == NOT_ENOUGH_EVIDENCE or _HALLUCINATED.fullmatch(name):
            return number
    raise InputError(
        f"{checkpoint} gives tokens the classes {', '.join(names):.200}, so it is no checker. If it has two and marks "
        "what is unsupported, name them supported and unsupported under id2label in its config.json."
    )
