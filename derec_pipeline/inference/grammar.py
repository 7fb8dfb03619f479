"""As much of English grammar as it takes to tell a sentence from a heading, and to find what "it" may refer to."""

import re
from collections.abc import Sequence

from .words import AUXILIARIES, CONJUNCTIONS, DETERMINERS, FUNCTION_WORDS, PREPOSITIONS, plain, stem, stems, word_set

_PAST = word_set(
    """ate beat became began bent bit blew bore bought broke brought built burst came cast caught chose cut dealt
    drank drew drove dug fed fell felt fled flew fought found froze gave got grew heard held hid hit hung hurt
    kept knew laid led left lent let lit lost made meant met paid put quit ran rang read rode rose said sang sank
    sat saw sent set shook shot shut slept sold sought spent split spoke spread stole stood struck stuck swam
    swept swore taught thought threw told took tore understood went withdrew woke won wore wrote"""
)
# Verbs whose present tense is seldom a plural noun, or is common as a verb. No ending tells the two apart.
_PRESENT = stems(
    """accept add affect agree allow appear apply argue arrive ask become begin believe belong boast break bring
    build buy carry cause charge close come connect consist contain continue cost cover create cure deliver deny
    depend describe die earn eat employ enable end exist expire explain fail fall feature find follow get give go
    grow handle happen help hold improve include increase involve join keep kill know lack last lead leave lie
    live look lose love make mean meet move need occur offer open operate own pay play prevent produce protect
    provide raise reach receive reduce refer reject remain replace require resign return rise run say seem sell
    send serve ship show sit speak stand start stay stop suggest support take teach tell think travel treat use
    vary want weigh win work write"""
) | {stem("include")}
_SUBJECT_PRONOUNS = word_set("i we you he she it they there this that")
_NOT_PAST = re.compile(r"(?:n|s|sp|f|w|br|ind|exc|proc|succ)eed|hundred")
_NAME_LINKS = word_set("of de van von der la al")
_TOKEN = re.compile(r"[^\W_][\w'’&-]*(?:\.(?=\w)[\w'’-]+)*|[,;:()\"“”]")
_PERSON = re.compile(
    r"(?:\b[A-Z][\w'’-]*|[eo]r|ist|[ae]nt|ian|man|ee|ess|ary|ive|\b(?:boy|girl|child|wife|husband|son|chief|judge|coach|"
    r"king|queen|nurse|chef|pilot|victim|suspect|head|captain|official|person|star|boss|architect|chair))$"
)
_MAX_PHRASE_WORDS = 8


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


def first_verb(words: Sequence[str]) -> int | None:
    """The position of the first word that looks like a finite verb after a subject."""
    return next((position for position in range(len(words)) if _is_verb(words, position)), None)


def can_be_verb(word: str) -> bool:
    return word.islower() and stem(word) in _PRESENT


def may_be_person(phrase: str) -> bool:
    return bool(_PERSON.search(phrase.split(" of ")[0]))


def is_sentence(text: str) -> bool:
    return first_verb(tokens(text)) is not None


def _is_verb(words: Sequence[str], position: int) -> bool:
    word = words[position]
    if re.search(r"['’](?:re|ve|ll|m|d|t)$|^(?:it|he|she|there|that|here)['’]s$", word, re.IGNORECASE):
        return True
    before = words[position - 1].lower() if position else ""
    if not position or not word.islower() or before == "to":
        return False
    if word in AUXILIARIES:
        return True
    if before in _SUBJECT_PRONOUNS - {"this", "that"}:
        return word not in FUNCTION_WORDS or stem(word) in _PRESENT
    if before in DETERMINERS - {"this", "that"} or before in PREPOSITIONS or before.endswith(("'s", "’s")):
        return False
    if word in _PAST or (word.endswith("ed") and not _NOT_PAST.fullmatch(word) and len(word) > 3):
        return True
    is_plural = before.endswith("s") or before == "people"
    following = words[position + 1] if position + 1 < len(words) else ""
    if stem(word) in _PRESENT and not word.endswith("ing") and following not in ("", "and", "of", ":"):
        return word.endswith("s") or is_plural
    return word.endswith("s") and word not in FUNCTION_WORDS and (following in DETERMINERS or following[:1].isdigit())


def subject_of(sentence: str) -> str | None:
    """Passes over an opening such as "In 1932,", and stops short in "Ann Lee, the mayor," or "The bridge that"."""
    words = tokens(sentence)
    while "," in words[1:-1] and _is_opening(words[0], words[1]):
        words = words[words.index(",", 1) + 1 :]
    if len(words) > 2 and words[0].lower() in PREPOSITIONS and words[1].isdigit():
        words = words[2:]
    verb = first_verb(words) or _likeliest_verb(words)
    if not verb or not words[0][0].isalnum() or plain(words[0]) in FUNCTION_WORDS - DETERMINERS:
        return None
    end = phrase_end(words[:verb], 0)
    while end + 1 < verb and words[end] in ("of", "and"):
        end = phrase_end(words[:verb], end + 1)
    return _as_phrase(words[:end])


def _likeliest_verb(words: Sequence[str]) -> int | None:
    """Where no word is plainly one, as in "The aquarium dates from 2003"."""
    first = 2 if words and words[0].lower() in DETERMINERS else 1
    return next((n for n in range(first, phrase_end(words, 0)) if words[n].islower() and words[n].endswith("s")), None)


def objects_of(sentence: str) -> list[str]:
    """The names after the first word, and the phrases with an article that no preposition governs."""
    words = tokens(sentence)
    phrases = []
    position = (first_verb(words) or 0) + 1
    while position < len(words):
        word, end = words[position], phrase_end(words, position)
        before = words[position - 1]
        is_governed = before in PREPOSITIONS | AUXILIARIES or not before.isalpha()
        if word[0].isupper() or word in ("the", "a", "an"):
            phrases.append(None if is_governed else _as_phrase(words[position:end]))
            position = end
        else:
            position += 1
    return list(filter(None, phrases))


def _as_phrase(words: Sequence[str]) -> str | None:
    if all(plain(word) in FUNCTION_WORDS for word in words):
        return None
    return re.sub("^(?:an?|the) ", "the ", " ".join(words), flags=re.IGNORECASE)


def _is_opening(first: str, second: str) -> bool:
    word = first.lower()
    is_participle = (
        word.endswith(("ing", "ed")) or word in ("born", "known", "built")
    ) and second in PREPOSITIONS | DETERMINERS
    return (
        is_participle
        or word in PREPOSITIONS | CONJUNCTIONS
        or (second == "," and (word in FUNCTION_WORDS or word.endswith("ly")))
    )


def phrase_end(words: Sequence[str], start: int) -> int:
    """Where the noun phrase that begins at `start` ends."""
    end = start + 1
    while end < min(len(words), start + _MAX_PHRASE_WORDS):
        word = words[end]
        if word.endswith("ly") and word.islower() and _is_verb([*words, "", ""][: end + 3], end + 1):
            break
        links_name = (
            word in _NAME_LINKS and words[end - 1][0].isupper() and "".join(words[end + 1 : end + 2])[:1].isupper()
        )
        if not links_name and (not word[0].isalnum() or word in FUNCTION_WORDS or _is_verb(words, end)):
            break
        end += 1
    return end
