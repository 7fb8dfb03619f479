"""A claim set against its evidence in what code compares better than a model: figures, quotations and links."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

from .claims import Claim
from .comparison_numbers import Mismatch, Ranked, mismatches_of
from .comparison_quotations import quotation_findings
from .comparison_speakers import speakers_in
from .identifiers import is_link_given, links_in
from .interfaces import Finding, Span
from .labels import CITATION, LINK, NUMBER, QUOTE, SPEAKER, WORDS
from .measures import AMOUNT
from .quantities import quantities_in
from .words import blanked, stems

_INLINE_CODE = re.compile(r"`[^`]+`")
_WORDS = re.compile(r"\w(?:.*\w)?", re.DOTALL)


class Comparison:
    def __init__(self, claim: Claim, language: str) -> None:
        self._claim = claim
        self._language = language
        self.own_words = claim.own_words if claim.own_words.strip() else claim.reading
        self._surroundings = list(dict.fromkeys(text for e in claim.excerpts for text in (e.surroundings, e.title)))

    @cached_property
    def mismatches(self) -> list[Mismatch]:
        return list(mismatches_of(self.own_words, self._closest_first, self._surroundings, self._language))

    @cached_property
    def certain_faults(self) -> list[Finding]:
        """A reworded quotation, the right number in another unit, and an invented link. Code may have placeholders."""
        if self._claim.is_code:
            return []
        code = [found.span() for found in _INLINE_CODE.finditer(self._claim.text)]
        prose = blanked(self.own_words, code)
        texts = [*self._surroundings, self._claim.question or ""]
        misquotations = quotation_findings(prose, texts, self._claim.plain is not None, self._language)
        of_unit = [number_finding(number) for number in self.mismatches if number.is_of_unit]
        return [*misquotations, *of_unit, *(link for link in self._invented_links() if not overlaps(link, code))]

    def named(self, spans: Sequence[Span], is_contradicted: bool) -> list[Finding]:
        """The certain faults, and the checker's spans, each under the most exact kind that fits it."""
        found = list(self.certain_faults)
        for number in self.mismatches:
            finding = number_finding(number, is_contradicted)
            if overlaps(finding, spans) and not overlaps(finding, spans_of(found)):
                found.append(finding)
        speakers = (
            Finding(kind=SPEAKER, start=a, end=b, expected=None) for a, b in speakers_in(self.own_words, self._language)
        )
        found += [
            finding for finding in speakers if overlaps(finding, spans) and not overlaps(finding, spans_of(found))
        ]
        found += [
            Finding(kind=WORDS, start=start, end=end, expected=None)
            for span in spans
            for start, end in _outside(self._claim.text, span, spans_of(found))
            if (start, end) == span or stems(self._claim.text[start:end], self._language)
        ]
        return sorted(found, key=lambda finding: finding["start"])

    def _invented_links(self) -> Iterator[Finding]:
        claim = self._claim
        for start, end in links_in(claim.text):
            if not any(is_link_given(claim.text[start:end], text) for text in self._given()):
                yield Finding(kind=LINK, start=start, end=end, expected=None)

    def _given(self) -> Iterator[str]:
        """Everything that the writer may have had a link from."""
        claim = self._claim
        yield claim.question or ""
        places = chain((excerpt.place for excerpt in claim.excerpts), *claim.rankings)
        yield from dict.fromkeys(place.source.text for place in places)
        yield from (f"{item['source']} {item['title']} {item.get('metadata')}" for item in claim.evidence)
        for document in claim.documents or []:
            yield from (document.text, f"{document.source} {document.title} {document.metadata}")

    @cached_property
    def _shares(self) -> list[float]:
        """For each excerpt, how much of the claim it has."""
        wanted = stems(self._without_quantities(self._claim.reading), self._language)
        excerpts = enumerate(self._claim.excerpts)
        return [self._claim.share_in(position, wanted, own.in_context, self._language) for position, own in excerpts]

    @cached_property
    def _closest_first(self) -> Ranked:
        texts = (excerpt.text for excerpt in self._claim.excerpts)
        return sorted(zip(self._shares, texts, strict=True), key=lambda pair: -pair[0])

    def _without_quantities(self, text: str) -> str:
        return blanked(text, [(quantity.start, quantity.end) for quantity in quantities_in(text, self._language)])


def is_certain(finding: Finding, words: str, language: str) -> bool:
    """Whether code alone stands behind a finding on these words. If `expected` has their number, the unit is wrong."""
    if finding["kind"] == NUMBER:
        ours, theirs = (quantities_in(text, language) for text in (words, finding["expected"] or ""))
        return any(own.kind == AMOUNT and own.value == other.value for own in ours for other in theirs)
    return finding["kind"] in (CITATION, LINK, QUOTE) or (finding["kind"] == SPEAKER and bool(finding["expected"]))


def number_finding(number: Mismatch, is_contradicted: bool = True) -> Finding:
    expected = number.expected if number.is_of_unit else number.same_quantity if is_contradicted else None
    return Finding(kind=NUMBER, start=number.quantity.start, end=number.quantity.end, expected=expected)


def _outside(text: str, span: Span, taken: Sequence[Span]) -> Iterator[Span]:
    """The parts of a span that lie between those taken. One that was cut begins and ends with a word."""
    edges = [edge for own in sorted(taken) if own[0] < span[1] and span[0] < own[1] for edge in own]
    if not edges:
        yield span
        return
    for start, end in zip([span[0], *edges[1::2]], [*edges[::2], span[1]], strict=True):
        if words := _WORDS.search(text, start, end):
            yield words.span()


def spans_of(findings: Sequence[Finding]) -> list[Span]:
    return [(finding["start"], finding["end"]) for finding in findings]


def overlaps(finding: Finding, spans: Sequence[Span]) -> bool:
    return any(start < finding["end"] and finding["start"] < end for start, end in spans)
