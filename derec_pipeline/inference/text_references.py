"""A sentence that leans on what came before, reworded to stand alone: "It opened in 1932", and "Yes"."""

import re
from collections.abc import Sequence

from .grammar import can_be_verb, may_be_person, objects_of, phrase_end, subject_of, tokens
from .words import AUXILIARIES, DETERMINERS, FUNCTION_WORDS, PREPOSITIONS, PRONOUNS, plain, stems

_PRONOUN = re.compile(
    r"(?:(?:[\w' -]{1,40},|But|And|Then|Later|Today|In \d{4}) )?"
    r"(?P<pronoun>(?P<subject>it|he|she|they)|its|his|her|their)\b(?P<contracted>['’](?:s|re|ve|ll))?",
    re.IGNORECASE,
)
# In "It is important to wait", "it" refers to nothing.
_EMPTY_IT = re.compile(
    r"it(?:['’]s| is| was| (?:may|might|can|would|should|will) be)(?: (?:not|also|always|very|\w+ly))* (?:important|"
    r"essential|crucial|worth|(?:im)?possible|recommended|advis\w+|best|better|necessary|(?:un)?clear|(?:un)?likely|easy|"
    r"hard|difficult|helpful|true|false|believed|thought|said|estimated|expected|noted|common|a good idea|safe to)\b"
    r"|it (?:seems|appears|depends|turns out|takes)\b|it (?:\w+ ){1,3}\w+ed that\b",
    re.IGNORECASE,
)
_SPELLED_OUT = {"s": " is", "re": " are", "ve": " have", "ll": " will"}
_MAX_REFERENTS = 2


class Referents:
    """What a pronoun may stand for, as a text is read from its start."""

    def __init__(self, question: str) -> None:
        self._subjects = _asked_about(question)  # of the sentences so far, the last one first
        self._objects: list[str] = []  # of the last sentence

    def readings(self, sentence: str) -> list[str]:
        """The sentence with each phrase that its opening pronoun may stand for, likeliest first."""
        found = _PRONOUN.match(sentence)
        if found is None or _EMPTY_IT.match(sentence, found.start("pronoun")):
            subject = subject_of(sentence)
            self._subjects = [subject, *self._subjects[:2]] if subject else self._subjects
            self._objects = objects_of(sentence)
            return [sentence]
        phrases = self._fitting(found["pronoun"].lower())
        self._subjects, self._objects = phrases[:1] + self._subjects[:2], phrases[1:] + objects_of(sentence)
        ending = _SPELLED_OUT.get((found["contracted"] or " ")[1:], "") if found["subject"] else "'s"
        before, after = sentence[: found.start("pronoun")], sentence[found.end() :]
        return [_capitalised(f"{before}{phrase}{ending}{after}") for phrase in phrases] or [sentence]

    def _fitting(self, pronoun: str) -> list[str]:
        """An earlier sentence's subject counts only if the last one's cannot be meant."""

        def fits(phrase: str) -> bool:
            if pronoun in ("they", "their"):  # which is said of a firm or an unnamed person too
                return _is_plural(phrase) or phrase in self._subjects[:1]
            return not _is_plural(phrase) and (pronoun in ("it", "its") or may_be_person(phrase))

        subjects, objects = (list(filter(fits, phrases)) for phrases in (self._subjects, self._objects))
        is_last = subjects[:1] == self._subjects[:1]
        ordered = subjects[:1] + objects if is_last else objects[:1] + subjects[:1]
        return list(dict.fromkeys(ordered))[:_MAX_REFERENTS]


def as_statement(question: str) -> str | None:
    """What "Yes" says: "Is the shop open?" gives "The shop is open." Other kinds of question give None."""
    found = re.match(r"(\w+(?:['’]t)?) (?:not )?(.+?)[?\s]*$", question)
    if found is None:
        return None
    auxiliary = {"can't": "can", "won't": "will"}.get(found[1].lower().replace("’", "'"), plain(found[1]))
    if auxiliary not in AUXILIARIES:
        return None
    rest = re.sub("^it true that ", "", found[2])
    if auxiliary in ("do", "does", "did") or rest != found[2]:
        return f"{_capitalised(rest)}."
    words = rest.split()
    end = _subject_end(words)
    return _capitalised(" ".join([*words[:end], auxiliary, *words[end:]])) + "."


def _asked_about(question: str) -> list[str]:
    """The phrases of a question that "it" may stand for in the answer."""
    words = tokens(question)
    auxiliary = next((position for position, word in enumerate(words) if plain(word) in AUXILIARIES), None)
    rest = [] if auxiliary is None else words[auxiliary + 1 :]
    if not rest or rest[0].lower() in FUNCTION_WORDS - DETERMINERS:
        about = re.search(r"\b(?:about|of|on) (.+)", question)
        return list(filter(None, [subject_of(f"{about[1].rstrip('?')} is") if about else None, *objects_of(question)]))
    is_whole = (
        phrase_end(rest, 0) == len(rest) and auxiliary and plain(words[auxiliary]) in ("is", "are", "was", "were")
    )
    if auxiliary is not None and plain(words[auxiliary]) in ("do", "does", "did"):
        verb = next(
            (n for n in range(1, len(rest)) if can_be_verb(rest[n]) and rest[n - 1] not in DETERMINERS), len(rest)
        )
        rest = rest[: verb + 1]
    subject = " ".join(rest if is_whole and not rest[-1].endswith(("ed", "lt")) else rest[: _subject_end(rest)])
    return [subject] if stems(subject) else []


def _subject_end(words: Sequence[str]) -> int:
    """In a question the subject runs into what is said of it: "the help desk open on Sundays"."""
    if words[0].lower() in PRONOUNS:
        return 1
    end = phrase_end(words, 0)
    following = words[end].lower() if end < len(words) else ""
    if (
        following in DETERMINERS - {"the"}
        or (following and following not in FUNCTION_WORDS)
        or words[end - 1][0].isupper()
    ):
        return end
    has_spare_word = end > 1 + (words[0].lower() in DETERMINERS)
    return end - 1 if has_spare_word and following in PREPOSITIONS - {"of"} | {"", "the"} else end


def _is_plural(phrase: str) -> bool:
    head = re.split(f" (?:{'|'.join(PREPOSITIONS)}) ", phrase)[0]
    is_name = len(head.split()) > 1 and head.split()[-1][0].isupper()
    return " and " in head or (not is_name and bool(re.search(r"(?:[^siu]s|people|children|men)$", head)))


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
