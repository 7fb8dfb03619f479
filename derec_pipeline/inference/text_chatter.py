"""The words of a reply that claim nothing: courtesies, refusals, questions, and talk about the sources.

What is taken for chatter passes unchecked. So only the clause that chats is taken out, and the rest is still a claim.
"""

import re
from itertools import pairwise

from .grammar import is_sentence
from .interfaces import Span
from .labels import GREETING, LEAD_IN, QUESTION, REFERENCE, REFUSAL
from .quantities import quantities_in
from .text_markup import QUOTED
from .text_phrases import (
    ABOUT_A_SOURCE,
    ABOUT_ANSWERING,
    ASKS,
    COURTESY,
    DECLINES,
    FRAME,
    JOINING,
    SALUTATION,
    SMALL_TALK,
)
from .words import blanked, stems

_CLAUSE_END = re.compile(
    r"[,;:!](?=\s)|[—–]| - |(?=\b(?:but|although|though|however|because|since|whereas|except that|only that)\b)"
    r"|(?=\b(?:and|so|as) (?:I|it|the|we|you|they|there|please|let)\b)",
    re.IGNORECASE,
)
_NAMES_A_SOURCE = re.compile(r"\b(?:passages?|answers?|question|information)\b", re.IGNORECASE)
_HAS_SUBJECT = re.compile(r"\W*(?:here|it|he|she|they|the|its|their|there|we)\b", re.IGNORECASE)  # "The news is good"
_SAYS_MORE = re.compile(r"\b(?:that|which) \w+ \w+")
_QUESTION_MARK = re.compile(r"\?[\s*_)]*$")


def without_chatter(sentence: str) -> tuple[str, str | None]:
    """The sentence with spaces in place of its chatter, and the reason to skip it if no claim is left."""
    if SALUTATION.fullmatch(sentence):
        return sentence, GREETING
    # What someone is quoted as saying is no chatter of the text's own.
    masked = QUOTED.sub(lambda found: f'"{"x" * (len(found[0]) - 2)}"', sentence)
    frames = [found.span() for found in FRAME.finditer(masked)]
    words = blanked(masked, frames)
    is_rhetorical = any(re.search("know|aware|^, ", sentence[start:end]) for start, end in frames)
    is_question = _QUESTION_MARK.search(words) and not is_rhetorical
    reasons: list[str] = []
    chatter: list[Span] = []
    clauses = _clauses(words)
    goes_on = None  # the reason of the last clause, if the next may be a part of it
    for start, end in clauses:
        clause = words[start:end]
        reason = _reason(clause) or (goes_on if not _stands_alone(clause) else None)
        # In "It costs $5, do you want it?" the first clause is a claim.
        if reason is None and is_question and (ASKS.match(clause) or start == clauses[-1][0]):
            reasons.append(QUESTION)
            chatter.append((start, len(words)))
            break
        if reason:
            reasons.append(reason)
            chatter.append((start, end))
        goes_on = reason if reason == REFUSAL and clause.rstrip().endswith(",") else None
    rest = blanked(sentence, frames + chatter)
    if not reasons:
        return rest, None if re.search(r"\w", rest) else LEAD_IN
    if _stands_alone(rest) or (reasons == [GREETING] * len(reasons) and stems(rest)):
        joining = re.match(JOINING, rest, re.IGNORECASE)
        return blanked(rest, [joining.span()] if joining and re.search(r"\w", joining[0]) else []), None
    return rest, next(reason for reason in (REFUSAL, QUESTION, REFERENCE, GREETING) if reason in reasons)


def _clauses(sentence: str) -> list[Span]:
    cuts = sorted({0, len(sentence), *(found.end() for found in _CLAUSE_END.finditer(sentence))})
    return [span for span in pairwise(cuts) if re.search(r"\w", sentence[slice(*span)])]


def _reason(clause: str) -> str | None:
    clause = " ".join(clause.split())
    if DECLINES.match(clause):
        return REFUSAL
    if ABOUT_A_SOURCE.match(clause):
        return REFERENCE
    if _NAMES_A_SOURCE.search(clause) and stems(clause) <= ABOUT_ANSWERING and not re.search(r"(?<!age )\d", clause):
        return REFERENCE
    if re.search(r"\d", clause):
        return None
    courtesy = COURTESY.match(clause)
    if courtesy:  # "Thanks for asking about the plan that costs nothing" says more
        return None if _SAYS_MORE.search(clause, courtesy.end()) or quantities_in(clause) else GREETING
    words = stems(clause)
    is_small_talk = words and words <= SMALL_TALK and not _HAS_SUBJECT.match(clause)
    return GREETING if is_small_talk or SALUTATION.fullmatch(clause) else None


def _stands_alone(clause: str) -> bool:
    return bool(re.search(r"\d", clause)) or (is_sentence(clause) and bool(stems(clause)))
