"""Citations and other marks in a sentence in any language."""

import regex

from .text_examples import LABEL, SOURCE
from .text_markup import Citation, citations_in, numbers_in
from .text_markup import tidied as tidied_in_english
from .text_multilingual_layout import MARK_WITH_NUMBERS
from .text_probe import Probe

_LEAST_NEARNESS = 0.8
_MISPLACED = {
    "quelle",
    "références",
    "fonti",
    "fuentes",
    "pasaje",
    "pasajes",
    "资料",
    "資料",
    "出典",
}  # by the embedder, for another meaning
_LOOSE = regex.compile(r"^[\s，、；：！。،؛!]+| (?=[，、；：！？。،؛।])|[，、；،؛](?=[。]?$)")


def names_sources(label: str, probe: Probe) -> bool:
    """As "Quellen" and "来源" do, and "Abbildung" does not."""
    least = max(_LEAST_NEARNESS, probe.nearness(label, LABEL))
    return label.lower() in _MISPLACED or probe.nearness(label, SOURCE) >= least


def citations_in_any_language(sentence: str, probe: Probe) -> list[Citation]:
    citations = citations_in(sentence)
    taken = {offset for citation in citations for offset in range(citation.start, citation.end)}
    in_code = {offset for found in regex.finditer("`[^`]*`?", sentence) for offset in range(*found.span())}
    for found in MARK_WITH_NUMBERS.finditer(sentence):
        is_new = found.start() not in taken and found.start() not in in_code
        if is_new and (not found["label"] or names_sources(found["label"], probe)):
            citations.append(Citation(*found.span(), numbers_in(found[0])))
    return sorted(citations, key=lambda citation: citation.start)


def tidied(words: str) -> str:
    return tidied_in_english(_LOOSE.sub("", " ".join(words.split())))
