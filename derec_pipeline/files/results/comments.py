"""What Word's comments say about a draft's sentences."""

from ...inference.errors import InputError
from ...inference.interfaces import Result
from ...inference.labels import CONFLICTING, LATER_SOURCE, NO_RELEVANT_EVIDENCE
from ...inference.sentences import unwrap
from ..claims.rows import ClaimRow, ClaimTable, Draft
from .marked_word import Comment, marked_word
from .review import Verdicts
from .wording import doubts, effect_in_words, findings, in_order_shown, needs_a_look, percent, place


def marked_draft(verdicts: Verdicts, table: ClaimTable) -> bytes:
    """The draft with a comment on each sentence that needs a look, or that the editor has judged."""
    comments = [
        Comment(*row.span, "\n".join(lines), author)
        for row, result in verdicts
        for author, lines in (("DeReC", _models_lines(result)), ("Editor", _editors_lines(row)))
        if row.span and lines
    ]
    last = verdicts[-1][0].span
    if last and len(verdicts) < len(table.rows):
        comments.append(Comment(*last, "The run stopped here. The sentences after this one were not checked."))
    draft = table.draft or Draft("")
    try:
        return marked_word(draft.text, comments, draft.word_file)
    except InputError as error:
        raise InputError(f"Cannot add comments to the draft: {str(error).removesuffix('.')}.") from None


def _editors_lines(row: ClaimRow) -> list[str]:
    given = {"verdict": row.correction, "note": row.note}
    return [f"Editor's {name}: {text}" for name, text in given.items() if text]


def _models_lines(result: Result) -> list[str]:
    if not needs_a_look(result):
        return []
    if result["score"] is None:
        return [f"Not checked: {result.get('error')}."]
    lines = [f"DeReC's verdict: {result['label']}, {percent(result['score'])}", *findings(result), *doubts(result)]
    has_two_sides = bool({CONFLICTING, LATER_SOURCE} & set(result["doubts"]))
    quoted = [] if NO_RELEVANT_EVIDENCE in result["doubts"] else in_order_shown(result)[: 2 if has_two_sides else 1]
    for item in quoted:
        ocr = item.get("metadata", {}).get("OCR")
        source = ", ".join(filter(None, [item["title"], place(item), ocr and f"OCR: {ocr}"]))
        lines.append(f"Evidence: “{unwrap(item['text'])}” ({source}) {effect_in_words(item, result)}".rstrip())
    return lines
