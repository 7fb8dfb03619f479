"""Evidence as a reader needs it: inside the paragraph that it comes from."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TypeVar

from ...inference.documents import CheckedDocument
from ...inference.interfaces import Evidence, Result, Retriever

R = TypeVar("R", bound=Result)

_MAX_CHARS = 300  # on each side
_BREAK = re.compile(r"\n[^\S\n]*\n|\f")
_SPACE = re.compile(r"\s+")


def with_paragraphs(
    results: Iterable[R], index: Retriever | None, documents: Sequence[CheckedDocument] | None = None
) -> Iterator[R]:
    """Evidence gains `paragraph`, from `documents` if they were searched and else from the index."""
    by_source = defaultdict(list)
    for document in documents or []:
        by_source[document.source].append(document.text)

    @lru_cache(64)
    def texts_of(source: str) -> list[str]:
        with suppress(KeyError):  # it has been removed since the search
            return by_source[source] if documents is not None or index is None else [index.document(source)]
        return []

    for result in results:
        placed = result.copy()
        placed["evidence"] = [_placed(item, texts_of(item["source"] or "")) for item in result["evidence"]]
        yield placed


def without_paragraphs(result: R) -> R:
    plain = result.copy()
    plain["evidence"] = [item.copy() for item in result["evidence"]]
    for item in plain["evidence"]:
        item.pop("paragraph", None)
    return plain


def _placed(item: Evidence, texts: Sequence[str]) -> Evidence:
    start = item["start"]
    text = next((text for text in texts if start is not None and text.startswith(item["text"], start)), None)
    if start is None or text is None:
        return item
    end = start + len(item["text"])
    before = _BREAK.split(text[max(0, start - _MAX_CHARS - 1) : start])[-1]
    after = _BREAK.split(text[end : end + _MAX_CHARS + 1])[0]
    if len(before) > _MAX_CHARS:
        before = "… " + _SPACE.split(before, maxsplit=1)[-1]
    if len(after) > _MAX_CHARS:
        after = (after.rpartition(" ")[0] or after) + " …"
    return {**item, "paragraph": {"before": _SPACE.sub(" ", before).lstrip(), "after": _SPACE.sub(" ", after).rstrip()}}
