"""Superscripts, fractions, formulas and the Symbol font in HTML, rewritten so that plain text says the same."""

import re
from collections.abc import Container, Iterator

from ..article import ends_sentence
from ..notation import SUPERSCRIPT_MARK, superscript_mark
from ..symbol_font import from_symbol_font
from .text import BLOCKS
from .tree import Element, remove, text_of

_RAISING = re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE)
_SYMBOL_FONT = re.compile(r"""(?:^|font-family\s*:)\s*["']?symbol["']?\s*(?:[,;]|$)""", re.IGNORECASE)
_CLASS_RULE = re.compile(r"\.([\w-]{1,60}+)\s*+\{([^{}]{0,500}+)\}")
_NOTE_LINK = re.compile(r"foot-?note|endnote|noteref|fnref|#_?(?:fn|ftn|edn|note|cite_note)[-_:]?\d", re.IGNORECASE)
_LINKED_MARK = re.compile(r"[\[(]?\w{1,3}[\])]?|[*†‡]+")
_PLAINLY_A_MARK = re.compile(r"\[.{1,30}\]")
_NUMBERS = re.compile(r"\d{1,3}(?:\s?[,–]\s?\d{1,3})*\)?")
_NEVER_A_BASE = re.compile(r"(?:(?<![\d.,])(?:1[5-9]|20)\d\d|\d,\d{3}|%)$")  # a year, a count or a percentage
_USUAL_BASE = re.compile(r"(?:(?<![\d.,])(?:10|\d)|(?<![^\W\d])(?:[^\W\d]|[cdkmµμn]m|ft|in|yd|mi)|\))$")
_BASE_OF_A_LETTER = re.compile(r"(?:[\d)]|(?<![^\W\d])[a-zα-ω])$")
_WORD_ENDING = re.compile(r"st|nd|rd|th|d|[eè]r?e?s?|res?|[eè]mes?|[oaº]s?|TM|SM|\W*", re.IGNORECASE)
_SLASH = re.compile(r"\s*[/⁄∕]\s*")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # lxml reads these, but refuses to be given them
_SIMPLE_TERM = re.compile(r"[-−+]?[\w.]+|\([^()]*\)")
_MAX_RAISED_CHARS = 200
_MAX_FORMULA_DEPTH = 50


def write_raised(before: str, raised: str, notes: Container[str]) -> str:
    """Raised text as it is written after `before`. A footnote's mark gives nothing. `notes` are the notes' marks."""
    raised = re.sub(r"^–(?=\d)", "−", raised)  # a dash is often typed for a minus
    mark = raised.strip()
    if ends_sentence(before) or _PLAINLY_A_MARK.fullmatch(mark):
        return " " if raised[-1:].isspace() else ""
    if _NUMBERS.fullmatch(mark):
        has_note = re.split(r"\D", mark)[0] in notes
        if _NEVER_A_BASE.search(before) or (has_note and not _USUAL_BASE.search(before)):
            return " " if raised[-1:].isspace() else ""
    if _BASE_OF_A_LETTER.search(before) and not _WORD_ENDING.fullmatch(mark):
        return SUPERSCRIPT_MARK + raised.lstrip()
    return superscript_mark(raised) + raised


def write_fraction(before: str, numerator: str, denominator: str) -> str:
    """A space parts it from a whole number, or one and a half would read as eleven halves."""
    return f"{' ' if before[-1:].isdigit() else ''}{numerator}/{denominator}"


def styled_classes(page: Element) -> dict[str, str]:
    """The rules of the page's own style sheets that raise text or set it in Symbol, by class."""
    rules = (rule for sheet in page.iter("style") for rule in _CLASS_RULE.finditer(sheet.text or "", 0, 200_000))
    return {rule[1]: rule[2] for rule in rules if _RAISING.search(rule[2]) or _SYMBOL_FONT.search(rule[2])}


def rewrite_notation(page: Element, classes: dict[str, str]) -> None:
    for element, style in list(_styled(page, classes)):
        if _SYMBOL_FONT.search(element.get("face", "")[:100]) or _SYMBOL_FONT.search(style):
            _replace_text(element, from_symbol_font(text_of(element)))
        if _RAISING.search(style) and element.tag != "a":
            element.tag = "sup"
    for formula in [formula for formula in page.iter("math") if next(formula.iterancestors("math"), None) is None]:
        _replace_text(formula, _formula(formula, _text_before(formula)))
    remove(link for link in page.iter("a") if _is_link_to_note(link))
    for span in page.iter("span"):
        if (span.tail or "").startswith("⁄") and not len(span):
            _rewrite_fraction(span)
    raised = [element for element in page.iter("sup") if not _is_too_much_to_raise(element)]
    labels = {element for element in raised if _labels_a_note(element)}
    notes = {text_of(label).strip(" )") for label in labels}
    for element in raised:
        if element in labels or next(element.iter("a"), None) is not None:
            element.clear(keep_tail=True)
        elif not _rewrite_fraction(element):
            _replace_text(element, write_raised(_text_before(element), text_of(element), notes))


def _styled(page: Element, classes: dict[str, str]) -> Iterator[tuple[Element, str]]:
    for element in page.iter("span", "font"):
        style = element.get("style", "")[:2_000]
        if classes:
            style += "".join(f";{classes[name]}" for name in element.get("class", "")[:200].split() if name in classes)
        if (style or element.get("face")) and not _is_too_much_to_raise(element):
            yield element, style


def _is_too_much_to_raise(element: Element) -> bool:
    """Small print, or a tag that was never closed."""
    size = 0
    for inner in element.iter():
        size += 10 + len(inner.text or "") + (0 if inner is element else len(inner.tail or ""))
        if size > _MAX_RAISED_CHARS or inner.tag in BLOCKS:
            return True
    return False


def _is_link_to_note(link: Element) -> bool:
    target = link.get("href", "")
    if "#" not in target or _is_too_much_to_raise(link) or not _LINKED_MARK.fullmatch(text_of(link).strip()):
        return False
    is_raised = link.find(".//sup") is not None and not (link.text or "").strip()
    is_named = _NOTE_LINK.search(f"{target[-100:]} {link.get('class', '')[:200]} {link.get('role', '')[:100]}")
    # In "see note 3" the link is a word of the sentence.
    return is_raised or bool(is_named and not re.search(r"(?i)notes?\s$", _text_before(link)))


def _labels_a_note(element: Element) -> bool:
    """A number that opens a line, unless it belongs to an isotope or a fraction."""
    if _text_before(element).strip() or not _NUMBERS.fullmatch(text_of(element).strip()):
        return False
    return bool(re.match(r"\s+[^\s/⁄]|[A-Z][a-z]{2}|A\s|\s*$", element.tail or ""))


def _rewrite_fraction(element: Element) -> bool:
    numerator = text_of(element).strip()
    slash = _SLASH.match(element.tail or "")
    if not slash or not numerator.isdecimal():
        return False
    rest = element.tail[slash.end() :]
    following = element.getnext()
    is_lowered = not rest and following is not None and following.tag == "sub"
    if not is_lowered and "⁄" not in slash[0]:  # 10^6/ml is no fraction
        return False
    _replace_text(element, write_fraction(_text_before(element), numerator, ""))
    element.tail = _NOT_XML.sub(" ", rest)
    return True


def _text_before(element: Element) -> str:
    """The last few characters before it in its line."""
    for _ in range(10):
        previous = element.getprevious()
        parent = element.getparent()
        if parent is None:
            break
        text = parent.text if previous is None else previous.tail
        element = parent if previous is None else previous
        at_edge = element.tag in BLOCKS or element.tag in ("br", "td", "th")
        if not text and previous is not None and not at_edge and not _is_too_much_to_raise(previous):
            text = text_of(previous)
        if text or at_edge:
            return str(text or "")[-12:]
    return ""


def _replace_text(element: Element, text: str) -> None:
    element.clear(keep_tail=True)
    element.text = _NOT_XML.sub(" ", text)


def _formula(element: Element, before: str = "", depth: int = 0) -> str:
    """MathML on one line."""
    if not len(element) or depth > _MAX_FORMULA_DEPTH:
        text = " " if element.tag == "mspace" else re.sub("[\u2061-\u2064]", "", text_of(element))
        return f" {text.strip()} " if element.tag == "mtext" else text.strip(" \n\t") or text[:1]
    parts: list[str] = []
    for child in element:
        is_in_line = element.tag not in ("mfrac", "msup", "msub", "msubsup", "mroot")
        parts.append(_formula(child, (parts[-1] if parts else before) if is_in_line else "", depth + 1))
        parts += [child.tail] if (child.tail or "").strip() else []
    match element.tag, parts:
        case "mfrac", [numerator, denominator]:
            return write_fraction(before, _term(numerator), _term(denominator))
        case "msup", [base, raised]:
            return base + (SUPERSCRIPT_MARK + _term(raised) if re.search(r"\w", raised) else raised)
        case "msubsup", [base, lowered, raised]:
            return base + lowered + SUPERSCRIPT_MARK + _term(raised)
        case "mroot", [base, degree]:
            return f"{_term(base)}{SUPERSCRIPT_MARK}(1/{degree})"
        case "msqrt", _:
            return "√" + _term("".join(parts))
        case "mfenced", _:
            return f"({', '.join(parts)})"
        case "mtable" | "mtr" | "munder" | "munderover" | "mmultiscripts", _:
            return " ".join(parts)
    return (element.text or "").strip() + "".join(parts)


def _term(text: str) -> str:
    return text if _SIMPLE_TERM.fullmatch(text) else f"({text})"
