"""How a result's doubts and explanation read, in the terminal, the page and the results files alike."""

from ...inference.explanation import sides_taken
from ...inference.interfaces import Evidence, Result
from ...inference.labels import BELOW_THRESHOLD, CONFLICTING, NO_RELEVANT_EVIDENCE

_DOUBTS = {
    NO_RELEVANT_EVIDENCE: "No sentence is close to this claim, so the verdict rests on no relevant evidence.",
    BELOW_THRESHOLD: "The probability is below the threshold: check this claim yourself.",
    CONFLICTING: "The evidence pulls both ways.",
}


def percent(share: float) -> str:
    if share > 0.995:
        return ">99%"
    return "<1%" if share < 0.005 else f"{share:.0%}"


def doubts(result: Result) -> list[str]:
    return [_DOUBTS[doubt] for doubt in result["doubts"]]


def place(item: Evidence) -> str:
    page = f"page {item['page']}" if item.get("page") else None
    return ", ".join(filter(None, [item["source"], page]))


def effect(item: Evidence) -> str:
    """Empty unless the result was explained."""
    alone = item.get("alone")
    if not alone:
        return ""
    points = 100 * item["influence"]
    influence = f"{points:+.1f}" if abs(points) >= 0.05 else "0.0"
    return f"influence {influence} points; alone, {alone['label']} {percent(alone['score'])}"


def in_order_shown(result: Result) -> list[Evidence]:
    """The most influential first, if that was measured, and then a sentence from each side of a conflict."""
    ranked = sorted(result["evidence"], key=lambda item: -item.get("influence", 0))
    leading = [*ranked[:1], *sides_taken(ranked).values()] if CONFLICTING in result["doubts"] else []
    return sorted(ranked, key=lambda item: item not in leading)
