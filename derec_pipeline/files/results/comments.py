"""What Word's comments say about a draft's sentences."""

from collections.abc import Iterator

from ...inference.errors import InputError
from ...inference.interfaces import Result
from ...inference.labels import NO_RELEVANT_EVIDENCE, NOT_A_CLAIM
from ...inference.sentences import unwrap
from ..claims.rows import ClaimRow, ClaimTable, Draft
from .marked_word import Comment, marked_word
from .review import Verdicts
from .wording import doubts, effect_in_words, findings, in_order_shown, needs_a_look, outcome, percent, place

_SENTENCES_QUOTED = 2


def marked_draft(verdicts: Verdicts, table: ClaimTable) -> bytes:
    """The draft with a comment on each sentence that needs a look, or that the editor has judged."""
    comments = [
        Comment(*row.span, "\n".join(_lines(row, result)))
        for row, result in verdicts
        if row.span and (needs_a_look(result) or row.correction or row.note)
    ]
    last = verdicts[-1][0].span
    if last and len(verdicts) < len(table.rows):
        comments.append(Comment(*last, "The run stopped here. The sentences after this one were not checked."))
    draft = table.draft or Draft("")
    try:
        return marked_word(draft.text, comments, draft.word_file)
    except InputError as error:
        raise InputError(f"Cannot add comments to the draft: {str(error).removesuffix('.')}.") from None


def _lines(row: ClaimRow, result: Result) -> Iterator[str]:
    if row.correction:
        yield f"Editor's verdict: {row.correction}"
    if row.note:
        yield f"Editor's note: {row.note}"
    if result["score"] is None:
        yield f"Not checked: {result.get('error')}."
        return
    if outcome(result) != NOT_A_CLAIM:
        yield f"DeReC's verdict: {result['label']}, {percent(result['score'])}"
    yield from findings(result)
    yield from doubts(result)
    for item in [] if NO_RELEVANT_EVIDENCE in result["doubts"] else in_order_shown(result)[:_SENTENCES_QUOTED]:
        source = ", ".join(filter(None, [item["title"], place(item)]))
        yield f"Evidence: “{unwrap(item['text'])}” ({source}) {effect_in_words(item, result)}".rstrip()
