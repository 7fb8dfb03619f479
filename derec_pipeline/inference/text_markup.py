"""The marks in a sentence that are not its words: Markdown's, and citations."""

import re
from dataclasses import dataclass

from .interfaces import Span
from .words import blanked

LIST_MARK = re.compile(r"(?:[-*•+–◦▪]|\(?\d{1,3}[.)]|\(?[a-z]\)|\**Step \d{1,3}[:.]\**)(?:[ \t]+|$)(?:\[[ x]\] )?")
_SOURCE = (  # the label of a citation's number, in the languages that the checkers were trained on
    r"(?:passages?|sources?|doc(?:ument[oi]?)?s?|contexts?|ref(?:erence)?s?|chunks?|quellen?|dokumente?|fuentes?"
    r"|font[ei]s?|kaynak|источник|документ|स्रोत|दस्तावेज़?|(?:ال)?مصدر|[来來]源|文[档檔書献]|[资資]料|出典|출처|문서)"
)
_AND = r"(?:,? (?:and|&|und|y|et|e|и|और) |[和与及と])"
_NUMBERS = rf"\d{{1,3}}(?:(?:{_AND}| ?[-–,;，、،] ?)(?:{_SOURCE} ?)?\d{{1,3}}){{0,30}}"
CITATION = re.compile(
    rf"\[{{1,2}}\^?(?:{_SOURCE}[ _:#]{{0,2}})?{_NUMBERS}\]{{1,2}}(?:\([^\s()]{{1,2000}}\))?"
    rf"|[【［〔](?:{_SOURCE}[ :：]?)?{_NUMBERS}(?:†[^】]{{0,100}})?[】］〕]"
    rf"|[(（](?:(?:see|ref:|from|in|per|according to|as \w+ in) )?{_SOURCE}[ :：#]{{0,2}}{_NUMBERS}[)）]"
    rf"|\baccording to {_SOURCE} {_NUMBERS}\b,?",
    re.IGNORECASE,
)
QUOTED = re.compile(
    r"“(?P<a>[^“”]{1,2000})”|(?<![\w\"])\"(?=\S)(?P<b>[^\"]{1,2000})(?<=\S)\"|«(?P<c>[^«»]{1,2000})»"
    r"|(?<![\w'’])['‘](?=\w)(?P<d>(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,2000})['’](?!\w)"
)
_MARKUP = re.compile(
    r"^\s*(?:>\s?)+|(?<=\n)[ \t]*>"  # a block quotation
    r"|!?\[(?=[^\[\]]{1,300}\]\()|\]\([^\s()]{0,2000}(?:\([^\s()]{0,200}\))?(?: \"[^\"]{0,200}\")?\)"  # a link
    r"|`+|\*{2,3}|~~|(?<![\w*])[*_]{1,2}(?=\S)|(?<=\S)[*_]{1,2}(?![\w*])"  # code and emphasis
    r"|</?(?:b|i|u|em|strong|br|p|li|ul|ol|span|code|mark|sup|a)\b[^<>]{0,500}>"
    r"|\[(?:source|citation needed)[^\]]{0,200}\]"
    r"|[\U0001f300-\U0001faff\u2600-\u27bf\ufe0f]",  # emoji
    re.IGNORECASE,
)
_LOOSE = re.compile(r"^[\s，、；：！。،؛!]+| (?=[，、；：！？。،؛।])|[，、；،؛](?=[。]?$)")


@dataclass(frozen=True)
class Citation:
    start: int
    end: int
    numbers: tuple[int, ...]  # of documents, from 1


def citations_in(sentence: str) -> list[Citation]:
    """Marks such as [2], [1, 3] and (Source 2). The index in `items[2]` is none."""
    citations = []
    for found in CITATION.finditer(sentence):
        if sentence.count("`", 0, found.start()) % 2:
            continue
        citations.append(Citation(*found.span(), _numbers_in(re.split(r"\]\(|†", found[0])[0])))
    return citations


def _numbers_in(mark: str) -> tuple[int, ...]:
    numbers: list[int] = []
    for first, last in re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", mark):
        numbers += range(int(first), max(int(first), int(last or 0)) + 1)
    return tuple(numbers)


def without_markup(sentence: str) -> str:
    """With spaces in its place."""
    spans: list[Span] = [(citation.start, citation.end) for citation in citations_in(sentence)]
    mark = LIST_MARK.match(sentence)
    plain = blanked(sentence, [*spans, mark.span()] if mark else spans)
    return _MARKUP.sub(lambda found: " " * len(found[0]), plain)


def tidied(words: str) -> str:
    """Blanked text as a sentence again."""
    text = re.sub(r" (?=[.,;:!?)](?:\s|$))", "", _LOOSE.sub("", " ".join(words.split()))).lstrip(",;:.—– ")
    text = re.sub(r"[,;]+(?=[.!?]?$)|\(\)", "", text)
    return text[:1].upper() + text[1:] if text[1:2].islower() or text[1:2] == " " else text
