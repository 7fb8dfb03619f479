"""A Word equation on one line, as in "2 1/2", "10^4" and "√(x+1)"."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping

from lxml.etree import _Element as Element

from ...office import local_name
from ..notation import SUPERSCRIPT_MARK
from .styles import attribute, children, is_on

# Placeholders, which no document can hold because XML forbids these characters.
DIGIT_GAP, _WORD_GAP = "\x01", "\x02"  # a space between two digits, or between any letters or digits
_GAPS = re.compile("[\x01\x02]+")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2061\u2062\u2063"))
_ONE_TERM = re.compile(r"[-−+]?(?:\d+(?:[.,]\d+)*+|[^\W\d_]+|\W)?|\([^()]*\)|\[[^\[\]]*\]")
_COMPOUND = re.compile(r".[-−+/^]")
_MAX_CHARS = 10_000
_ROOTS = {"": "√", "2": "√", "3": "∛", "4": "∜"}
_LISTS = {"oMathPara": "; ", "eqArr": "; ", "mr": ", ", "m": "; ", "d": "|"}
_STRUCTURES = ("f", "sSup", "sSub", "sSubSup", "sPre", "rad", "nary", "func", "limLow", "limUpp", "acc", "bar", "phant")


def equation_text(element: Element, run_text: Callable[[Element], str]) -> str:
    """With placeholders, which `close_gaps` settles once the text around it is known."""
    name = local_name(element.tag)
    if name == "r":
        return run_text(element).translate(_INVISIBLE)
    if name in ("del", "moveFrom", "Fallback") or not len(element):
        return ""
    parts, options = [], {}
    for child in element:
        part = local_name(child.tag)
        if part.endswith("Pr"):
            options = children(child)
        else:
            parts.append((part, equation_text(child, run_text)))
    if name not in _LISTS and name not in _STRUCTURES:
        return "".join(text for _, text in parts)
    if sum(len(text) for _, text in parts) > _MAX_CHARS:  # no equation, and each level would search it again
        return " ".join(text for _, text in parts)
    parts = [(part, close_gaps(text).strip()) for part, text in parts]
    if not any(text for _, text in parts):  # such as one whose content was deleted
        return ""
    if name in _LISTS:
        return _list(name, [text for _, text in parts if text], options)
    return _structure(name, defaultdict(str, parts), options)


def close_gaps(text: str) -> str:
    def settled(gap: re.Match[str]) -> str:
        around = text[max(0, gap.start() - 1) : gap.start()] + text[gap.end() : gap.end() + 1]
        is_needed = around.isalnum() if _WORD_GAP in gap[0] else around.isdigit()
        return " " if is_needed and len(around) == 2 else ""

    return _GAPS.sub(settled, text)


def _list(name: str, items: list[str], options: Mapping[str, Element]) -> str:
    text = _LISTS[name].join(items)
    if name == "d":
        between = _option(options, "sepChr", "|").replace(",", ", ") or " "  # or 1 and 500 would read as 1,500
        text = _option(options, "begChr", "(") + between.join(items) + _option(options, "endChr", ")")
    elif name == "eqArr":
        text = text.replace("&", DIGIT_GAP)  # which marks where the lines align
    return DIGIT_GAP + text + DIGIT_GAP


def _structure(name: str, parts: Mapping[str, str], options: Mapping[str, Element]) -> str:
    base = parts["e"]
    below = "" if is_on(options.get("subHide")) else _script("_", parts["sub"])
    above = "" if is_on(options.get("supHide")) else _script(SUPERSCRIPT_MARK, parts["sup"])
    match name:
        case "f" if _option(options, "type", "") == "noBar":
            return f"{_WORD_GAP}{parts['num']} over {parts['den']}{_WORD_GAP}"
        case "f":
            return f"{_WORD_GAP}{_term(parts['num'])}/{_term(parts['den'])}{_WORD_GAP}"
        case "sSub" if base[-1:].isalpha() and parts["sub"].isdigit():  # CO2, as it is in ordinary text
            return base + parts["sub"] + DIGIT_GAP
        case "sSub" | "sSup" | "sSubSup":
            # No gap goes before it, since programs store 10^4 as a 1 and then a 0 with a power.
            needs_brackets = _COMPOUND.search(base) and base[-1] not in ")]}|"
            return (f"({base})" if needs_brackets else base) + below + above + _WORD_GAP
        case "sPre":
            return f"{below}{above}{DIGIT_GAP}{base}"
        case "rad":
            degree = "" if is_on(options.get("degHide")) else parts["deg"]
            if degree in _ROOTS:
                return _ROOTS[degree] + _term(base) + _WORD_GAP
            return f"{_WORD_GAP}{_term(base)}{SUPERSCRIPT_MARK}(1/{_term(degree)})"
        case "nary":
            return f"{_option(options, 'chr', '∫')}{below}{above} {base}{DIGIT_GAP}"
        case "func":
            return f"{_WORD_GAP}{parts['fName']}{'' if base.startswith('(') else ' '}{base}{_WORD_GAP}"
        case "limLow" | "limUpp":
            return base + _script("_" if name == "limLow" else SUPERSCRIPT_MARK, parts["lim"]) + _WORD_GAP
        case "acc" | "bar":
            return base + _option(options, "chr", "\u0302" if name == "acc" else "\u0305")
    return base if "show" not in options or is_on(options["show"]) else ""  # a phantom, which may only take up room


def _option(options: Mapping[str, Element], name: str, default: str) -> str:
    return attribute(options[name])[:10] if name in options else default


def _script(mark: str, text: str) -> str:
    if text in ("", "′", "″", "'", "°", "∘"):
        return text.replace("∘", "°")
    return mark + _term(text)


def _term(text: str) -> str:
    return text if _ONE_TERM.fullmatch(text) else f"({text})"
