"""How a result's doubts and explanation read, in the terminal, the page and the results files alike."""

from typing import Any

from ...inference.calibration import BELOW_THRESHOLD, CONFLICTING, NO_RELEVANT_EVIDENCE
from ...inference.explanation import taking_sides

_DOUBTS = {
    NO_RELEVANT_EVIDENCE: "No sentence is close to this claim, so the verdict rests on no relevant evidence.",
    BELOW_THRESHOLD: "The probability is below the threshold: check this claim yourself.",
    CONFLICTING: "The evidence pulls both ways.",
}


def percent(share: float) -> str:
    return ">99%" if share > 0.995 else "<1%" if share < 0.005 else f"{share:.0%}"


def doubts(result: dict[str, Any]) -> list[str]:
    return [_DOUBTS[doubt] for doubt in result["doubts"]]


def place(item: dict[str, Any]) -> str:
    return ", ".join(filter(None, [item["source"], item.get("page") and f"page {item['page']}"]))


def effect(item: dict[str, Any]) -> str:
    """Empty unless the result was explained."""
    if not item.get("alone"):
        return ""
    points = 100 * item["influence"]
    influence = f"{points:+.1f}" if abs(points) >= 0.05 else "0.0"
    return f"influence {influence} points; alone, {item['alone']['label']} {percent(item['alone']['score'])}"


def in_order_shown(result: dict[str, Any]) -> list[dict[str, Any]]:
    """The most influential first, if that was measured, and then a sentence from each side of a conflict."""
    ranked = sorted(result["evidence"], key=lambda item: -item.get("influence", 0))
    sides = {item["alone"]["label"]: item for item in reversed(taking_sides(ranked))}
    leading = [*ranked[:1], *sides.values()] if CONFLICTING in result["doubts"] else []
    return sorted(ranked, key=lambda item: item not in leading)
