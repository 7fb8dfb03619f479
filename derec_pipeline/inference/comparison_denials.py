"""Whether a claim says yes where its evidence says no, or the other way round."""

import re

from .comparison_numbers import Ranked
from .words import FUNCTION_WORDS, stems, vocabulary

_FLAG = re.compile(r"(?:^|(?<=[:;] ))([^:;]{1,60}): (yes|no|true|false|unknown)(?=;|$)", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r";|\b(?:but|while|although|though|however|whereas|yet)\b|, and (?:it|they|the|is|has)\b")
_DENIES_SUBJECT = re.compile(r" (?:available|offered|provided|accepted|allowed|included|required)\b")
_NEGATION = re.compile(r"\b(?:no|not|nor|neither|without|lacks?|lacking|never|cannot)\b|n['’]t\b")


def is_denial(text: str) -> bool:
    return bool(_NEGATION.search(text.lower()))


def misstated_flags(claim: str, closest_first: Ranked) -> int:
    """How many yes-or-no fields of a record or table the claim names, and gives another value than they have."""
    values: dict[frozenset[str], set[str]] = {}
    best_shares: dict[frozenset[str], float] = {}  # a table has each field in every row
    for share, row in closest_first:
        for name, value in _FLAG.findall(row):
            key = _naming_words(name, row)
            if key and share == best_shares.setdefault(key, share):
                values.setdefault(key, set()).add(value.lower())
    count = 0
    for clause in _CLAUSE_BREAK.split(claim.lower()):
        negation = _NEGATION.search(clause)
        # "It is cosy and has no bar" denies what follows, and "a bar is not available" what went before.
        is_of_subject = negation and _DENIES_SUBJECT.match(clause, negation.end())
        affirmed = vocabulary("" if is_of_subject else clause[: negation.start() if negation else None])
        for key, stated in values.items():
            said = {"yes", "true"} if key <= affirmed else {"no", "false"}
            count += key <= vocabulary(clause) and not said & stated
    return count


def _naming_words(key: str, row: str) -> frozenset[str]:
    """Without a prefix that the row's other keys have too, as in "has wifi; has parking"."""
    words = key.split()
    if len(words) > 1 and row.count(f"{words[0]} ") > 1:
        words = words[1:]
    is_compound = len(words) == 2 and words[1].lower() in FUNCTION_WORDS  # "take out"
    return frozenset(["".join(words).lower()]) if is_compound else stems(" ".join(words))
