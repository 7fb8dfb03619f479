"""A draft as a Word document with comments: the user's own file where there is one.

The XML is edited directly, since python-docx cannot open Strict files and rewrites the parts that it knows.
"""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from ...office import Package, open_package
from ...readers.word import top_parts
from ...readers.word.origins import Stretch, trace_text
from ...readers.word.styles import Styles
from ...text import read_bytes
from .anchors import Anchors
from .comments import Comment, add_comments
from .parts import Parts
from .plain import blank_document, write_draft

__all__ = ["Comment", "marked_word"]


def marked_word(draft: str, comments: Sequence[Comment], original: Path | None) -> bytes:
    """The bytes of a docx file. `draft` starts with the text of `original`, and may go on with more.

    A comment that cannot be put on its own words goes as near as it can, and quotes them. One that the file already
    has in that place is not added again. DeReC's other earlier ones are removed, or labelled if someone has replied.
    """
    if original is None:
        archive = ZipFile(BytesIO(blank_document()))
        parts = Parts(archive, Package(archive), "word/document.xml")
        _comment(parts, draft, comments, draft, write_draft(parts.document, draft))
        return parts.saved()
    data = read_bytes(original)
    with open_package(original, "docx") as package:
        main = top_parts(package).get("officeDocument", "")
        if not comments and not package.related(main, "comments"):
            return data
        parts = Parts(ZipFile(BytesIO(data)), package, main)
        related = dict(package.related(parts.main, "styles", "footnotes", "endnotes").values())
        styles = Styles(package, related.pop("styles", ""))
        notes = [root for root in map(parts.load, related.values()) if root is not None]
        text, stretches = trace_text(package, styles, [parts.document, *notes])
        return parts.saved() if _comment(parts, draft, comments, text, stretches) else data


def _comment(parts: Parts, draft: str, comments: Sequence[Comment], text: str, stretches: list[Stretch]) -> int:
    """Returns how many comments have changed."""
    anchors = Anchors(parts.document, stretches)
    placed = []
    for comment in comments:
        start, end = max(0, comment.start), max(0, comment.end)
        anchor = anchors.find(start, end)
        sentence = draft[start:end].rstrip()
        is_exact = anchor.is_exact and text.startswith(sentence, start)
        placed.append((anchor, comment if is_exact else comment.quoting(sentence)))
    return add_comments(parts.document, parts.comments(), placed)
