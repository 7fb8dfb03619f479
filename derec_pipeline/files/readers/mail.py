"""An email: its subject and its words, with its date and who wrote to whom."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes
from email.errors import MessageError
from email.message import EmailMessage
from email.policy import EmailPolicy
from email.utils import parsedate_to_datetime
from itertools import count, groupby
from pathlib import Path
from typing import Any

from ...inference.errors import InputError
from ...inference.sentences import has_words, unwrap
from ..text import decode, read_bytes
from .article import Article, require_length
from .web_page import html_paragraphs

_MAX_BYTES = 50_000_000
_MAX_LINES = 1_000_000  # 50 MB of attachments are 650,000
_MAX_PARTS = 300
_MAX_LINES_TIMES_LEVELS = 10_000_000  # the parser tries each line as the end of each part that is open
_MAX_HEADER_CHARS = 2_000
_USUAL_HEADERS = ("from", "to", "subject", "date", "content-type", "message-id")
_QUOTED_LINE = re.compile(r"((?:> ?){0,50})(.*)")


class _Policy(EmailPolicy):
    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        """The time to parse a header can grow with the square of its length."""
        name, value = super().header_source_parse(sourcelines)
        return name, value[:_MAX_HEADER_CHARS]


def read_mail(path: Path) -> Article:
    """What it quotes or forwards is read too. Its attachments are only named."""
    attachments: list[str] = []
    try:
        message = _parse(read_bytes(path, _MAX_BYTES))
        subject, sent = _header(message, "subject"), _header(message, "date")
        blocks = [subject, *_blocks(message, attachments)]
        people = {name: _header(message, name) for name in ("from", "to", "cc") if name in message}
    except InputError:
        raise
    except (AttributeError, LookupError, MessageError, RecursionError, ValueError):
        raise InputError("it cannot be opened as an email: save it again as eml") from None
    text = "\n\n".join(filter(None, blocks))
    require_length(len(text))
    with suppress(OverflowError, ValueError):
        sent = parsedate_to_datetime(sent).isoformat()
    remark = f"its attachments are left out ({', '.join(attachments):.200}): save them beside it"
    return Article(text, subject or None, remark=remark if attachments else None, date=sent or None, metadata=people)


def _parse(data: bytes) -> EmailMessage:
    lines = max(data.count(b"\n"), data.count(b"\r"))
    if lines > _MAX_LINES or lines * data.lower().count(b"multipart/") > _MAX_LINES_TIMES_LEVELS:
        raise InputError(f"it has more than the limit of {_MAX_LINES:,} lines, or is nested too deeply: split it")
    parts = count()

    def new_part(**options: Any) -> EmailMessage:
        if next(parts) > _MAX_PARTS:
            raise InputError(f"it has more than the limit of {_MAX_PARTS} parts: split it")
        return EmailMessage(**options)

    message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), new_part, policy=_Policy())
    if not any(name in message for name in _USUAL_HEADERS):
        raise InputError("it has no email's headers: save it again as eml, or as txt")
    return message


def _header(message: EmailMessage, name: str) -> str:
    return unwrap(str(message.get(name, ""))).encode(errors="replace").decode()


def _blocks(part: EmailMessage, attachments: list[str]) -> Iterator[str]:
    kind = part.get_content_type()
    inner: Any = part.get_payload() if part.is_multipart() else []
    if kind == "multipart/alternative":
        # They should say the same, but a plain one may only point to the HTML, or have lost its tables.
        versions = ["\n\n".join(_blocks(version, attachments)) for version in inner]
        yield next(filter(has_words, reversed(versions)), "")
    elif inner:
        for child in inner:
            if kind == "message/rfc822":
                yield from (f"{name}: {_header(child, name)}" for name in ("From", "Date", "Subject") if name in child)
            yield from _blocks(child, attachments)
    elif part.is_attachment() or kind not in ("text/plain", "text/html"):
        is_decoration = part.get_content_maintype() == "image" and not part.is_attachment()
        if not is_decoration and not kind.endswith("signature"):
            attachments.append(part.get_filename() or kind)
    else:
        content: Any = part.get_payload(decode=True)
        charset = part.get_content_charset()
        # Mail programs write Windows-1252, or anything, under these two names.
        text = decode(content, None if charset in ("us-ascii", "iso-8859-1") else charset)
        yield from html_paragraphs(text) if kind == "text/html" else _plain_blocks(text, part)


def _plain_blocks(text: str, part: EmailMessage) -> Iterator[str]:
    """Without the marks before quoted lines, which would land inside sentences."""
    require_length(len(text))
    if str(part.get_param("delsp")).lower() == "yes":  # the space before a soft line break was added for it
        text = re.sub(r" \n(?:>+ ?)?", "", text)
    lines = (_QUOTED_LINE.findall(line)[0] for line in text.split("\n"))
    for _, of_one_level in groupby(lines, key=lambda line: line[0].count(">")):
        yield "\n".join(words.rstrip() for _, words in of_one_level).strip()
