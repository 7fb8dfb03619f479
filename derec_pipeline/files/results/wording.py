"""How a result's doubts, findings and explanation read, in the terminal, the page and the results files alike."""

import json
from typing import cast

from ...inference.explanation import sides_taken
from ...inference.interfaces import Evidence, Finding, Paragraph, Report, Result
from ...inference.labels import (
    BELOW_THRESHOLD,
    CITATION,
    CONFLICTING,
    LATER_SOURCE,
    LINK,
    NO_RELEVANT_EVIDENCE,
    NOT_A_CLAIM,
    NOT_ENOUGH_EVIDENCE,
    NUMBER,
    QUOTE,
    REFUTED,
    SPEAKER,
    SUPPORTED,
    WORDS,
    are_two_class_names,
    is_passing,
)
from ...inference.sentences import unwrap

_MAX_METADATA_CHARS = 200
_DOUBTS = {
    NO_RELEVANT_EVIDENCE: "No sentence is close to this claim, so the verdict rests on no relevant evidence.",
    BELOW_THRESHOLD: "The probability is below the threshold: check this claim yourself.",
    CONFLICTING: "The evidence pulls both ways.",
    LATER_SOURCE: "A later source gives another figure: {later}.",
    NOT_A_CLAIM: "This sentence makes no claim.",
}
# For each kind: where the evidence has something in the words' place, and where it has not.
_FINDINGS = {
    NUMBER: ("“{words}”: the evidence has “{expected}”", "“{words}” is not borne out by the evidence"),
    QUOTE: (
        "“{words}” is misquoted: the source has “{expected}”",
        "“{words}” is quoted, and the source does not have it",
    ),
    SPEAKER: ("“{words}” is the wrong speaker: the source has “{expected}”", "“{words}” is the wrong speaker"),
    CITATION: ("{words} cites the wrong passage: the claim rests on “{expected}”", "{words} names no document"),
    LINK: ("", "“{words}” is in none of the documents"),
    WORDS: ("", "The evidence does not support “{words}”"),
}
_ALONE = {SUPPORTED: "supports the claim", REFUTED: "contradicts the claim", NOT_ENOUGH_EVIDENCE: "settles nothing"}
_LEAST_INFLUENCE = 0.03


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    if share > 0.995:
        return ">99%"
    return "<1%" if share < 0.005 else f"{share:.0%}"


def doubts(result: Result) -> list[str]:
    later = "; ".join(f"“{item['later_figure']}” in {place(item)}" for item in _later_sources(result))
    return [_DOUBTS[doubt].format(later=later) for doubt in result["doubts"]]


def _later_sources(result: Result) -> list[Evidence]:
    """The latest first."""
    later = [item for item in result["evidence"] if "later_figure" in item]
    return sorted(later, key=lambda item: item["date"], reverse=True)


def findings(result: Result) -> list[str]:
    """Unsupported words share the last line."""
    lines = [
        _FINDINGS[finding["kind"]][finding["expected"] is None].format(
            words=_words(result, finding), expected=unwrap(finding["expected"] or "")
        )
        for finding in result["findings"]
        if finding["kind"] != WORDS
    ]
    words = [_words(result, finding) for finding in result["findings"] if finding["kind"] == WORDS]
    return [*lines, _FINDINGS[WORDS][1].format(words="”, “".join(words))] if words else lines


def marked(result: Result) -> list[tuple[str, bool]]:
    """The claim in pieces, each with whether a finding points at it."""
    pieces, position = [], 0
    for finding in result["findings"]:
        start, end = (max(position, edge) for edge in _span(result, finding))
        pieces += [(result["claim"][position:start], False), (result["claim"][start:end], True)]
        position = end
    return [*pieces, (result["claim"][position:], False)]


def _words(result: Result, finding: Finding) -> str:
    return unwrap(result["claim"][slice(*_span(result, finding))])


def _span(result: Result, finding: Finding) -> tuple[int, int]:
    offset = cast(int, result.get("start", 0))  # a sentence's findings count in its text
    return finding["start"] - offset, finding["end"] - offset


def general_fault(report: Report) -> str | None:
    """Why it does not pass, where no sentence is to blame."""
    return None if report["passed"] or report["sentences"] else report.get("error", "it has no words")


def needs_a_look(result: Result) -> bool:
    is_clear = is_passing(result["label"]) and not result["findings"] and not result["doubts"]
    return not is_clear and NOT_A_CLAIM not in result["doubts"]


def outcome(result: Result) -> str | None:
    """What a result is counted and headed as."""
    return NOT_A_CLAIM if NOT_A_CLAIM in result["doubts"] else result["label"]


def place(item: Evidence) -> str:
    page = f"page {item['page']}" if item.get("page") else None
    return ", ".join(filter(None, [item["source"], page, item.get("date", "")[:10]]))


def metadata_line(item: Evidence) -> str:
    """Its document's metadata, cut to a line."""
    fields = (f"{key}: {_plain(value)}" for key, value in item.get("metadata", {}).items() if value is not None)
    line = unwrap("; ".join(fields))
    return line if len(line) <= _MAX_METADATA_CHARS else line[: _MAX_METADATA_CHARS - 1] + "…"


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def effect(item: Evidence) -> str:
    """Empty unless the result was explained."""
    alone = item.get("alone")
    if not alone:
        return ""
    points = 100 * item["influence"]
    influence = f"{points:+.1f}" if abs(points) >= 0.05 else "0.0"
    return f"influence {influence} points; alone, {alone['label']} {percent(alone['score'])}"


def effect_in_words(item: Evidence, result: Result) -> str:
    """`effect`, for a reader who has not seen the figures explained."""
    alone, score = item.get("alone"), result["score"]
    if not alone or score is None:
        return ""
    way = "falls" if item["influence"] > 0 else "rises"
    change = f"{way} from {percent(score)} to {percent(score - item['influence'])}"
    without = f"Without this sentence, “{result['label']}” {change}."
    if abs(item["influence"]) < _LEAST_INFLUENCE:
        without = "This sentence has little influence on the verdict."
    verdict = _ALONE.get(alone["label"], f"gives “{alone['label']}”")
    if alone["label"] == NOT_ENOUGH_EVIDENCE and are_two_class_names(result["scores"]):  # it may contradict the claim
        verdict = "does not support the claim"
    return f"{without} On its own, it {verdict} ({percent(alone['score'])})."


def each_paragraph_once(evidence: list[Evidence]) -> list[tuple[Evidence, Paragraph | None]]:
    """Each sentence with its paragraph, unless it has been seen in that of an earlier one."""
    shown: list[tuple[Evidence, Paragraph | None]] = []
    for item in evidence:
        seen = (
            " ".join([own["before"], own["after"]]) for other, own in shown if own and other["source"] == item["source"]
        )
        shown.append((item, None if any(unwrap(item["text"]) in text for text in seen) else item.get("paragraph")))
    return shown


def in_order_shown(result: Result) -> list[Evidence]:
    """The most influential first, if that was measured, and then the sentences that raise a doubt."""
    ranked = sorted(result["evidence"], key=lambda item: -item.get("influence", 0))
    leading = [*ranked[:1], *sides_taken(ranked).values()] if CONFLICTING in result["doubts"] else []
    if LATER_SOURCE in result["doubts"]:
        leading += [*ranked[:1], *_later_sources(result)[:1]]
    return sorted(ranked, key=lambda item: item not in leading)
