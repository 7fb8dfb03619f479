"""An email: its subject and its words, with its date and who wrote to whom."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from email import message_from_bytes
from email.errors import MessageError
from email.message import EmailMessage
from email.policy import EmailPolicy
from email.utils import parsedate_to_datetime
from itertools import count, groupby, islice
from pathlib import Path
from typing import Any, cast

from lxml.etree import XPath

from ...inference.errors import InputError
from ...inference.sentences import has_words, unwrap
from ..text import decode, read_bytes, require_size
from .article import Article, require_length
from .web_page import html_blocks
from .written_dates import written_date

_MAX_BYTES = 40_000_000  # mail servers take 25 MB of attachments, which are 34 MB once encoded
_MAX_TEXT_BYTES, _MAX_TAGS = 10_000_000, 100_000  # in all its parts together
_MAX_LINES = 600_000
_MAX_PARTS = 300
_MAX_LINES_TIMES_LEVELS = 10_000_000  # the parser tries each line as the end of each part that is open
_MAX_HEADER_CHARS = 2_000
_USUAL_HEADERS = ("from", "to", "subject", "date", "content-type", "message-id")
_QUOTED_LINE = re.compile(r"((?:>(?![\d=$€£]) ?){0,50})(.*)")  # ">50%" is a figure
# Three fields or more, in any language, of which an inner one has a year and a time: "From: Ann Sent: ... To: Bo".
_PASTED_HEADERS = re.compile(
    r"^\*?\w{2,20} ?:(?:(?!\n\n).){1,300}?\s{1,2}+\*?\w{2,20} ?:\*?\s{1,20}+"
    r"(?P<sent>[^:]{0,30}\b\d{4}\b[^:]{1,12}\d:\d\d(?::\d\d)?(?:\s[AP]M)?)[^:]{0,30}?\s\*?\w{1,20} ?:",
    re.DOTALL | re.MULTILINE,
)
_MAX_THREAD_CHARS = 100_000  # that are searched for them
_IS_QUOTED = XPath(
    "boolean(ancestor-or-self::blockquote[@type='cite' or contains(@class, 'gmail_quote')]"
    " | ancestor-or-self::div[contains(@class, 'yahoo_quoted')])"
)

_Block = tuple[str, bool]  # its text, and whether that is quoted


class _Policy(EmailPolicy):
    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        """The time to parse a header can grow with the square of its length."""
        name, value = super().header_source_parse(sourcelines)
        return name, value[:_MAX_HEADER_CHARS]


def read_mail(path: Path) -> Article:
    """What it quotes or forwards is read apart, so as not to take its date. Its attachments are only named."""
    attachments: list[str] = []
    try:
        message = _parse(read_bytes(path, _MAX_BYTES))
        _require_little_text(message)
        own, *earlier = [found for found in _messages(message, attachments) if found.text.strip()] or [Article("")]
    except InputError:
        raise
    except (AttributeError, LookupError, MessageError, RecursionError, ValueError):
        raise InputError("it cannot be opened as an email: save it again as eml") from None
    require_length(sum(len(found.text) for found in (own, *earlier)))
    remark = f"its attachments are left out ({', '.join(attachments):.200}): save them beside it"
    return replace(own, remark=remark if attachments else None, earlier=earlier)


def _messages(message: EmailMessage, attachments: list[str]) -> Iterator[Article]:
    """Its own words, each message that is pasted below them, what it quotes, and each message that is attached."""
    subject, sent = _header(message, "subject"), _header(message, "date")
    with suppress(OverflowError, ValueError):
        sent = parsedate_to_datetime(sent).isoformat()
    people = {name: _header(message, name) for name in ("from", "to", "cc") if name in message}
    attached: list[EmailMessage] = []
    blocks = list(_blocks(message, attachments, attached))
    body = "\n\n".join(text for text, is_quoted in blocks if text and not is_quoted)
    found = islice(_PASTED_HEADERS.finditer(body, 0, _MAX_THREAD_CHARS), _MAX_PARTS)
    pasted = [headers for headers in found if not _is_to_come(headers["sent"], sent)]
    ends = [*(headers.start() for headers in pasted), len(body)]
    title = subject or None
    yield Article(f"{subject}\n\n{body[: ends[0]]}".strip(), title, date=sent or None, metadata=people)
    for headers, end in zip(pasted, ends[1:], strict=True):
        yield Article(body[headers.start() : end].strip(), title, date=headers["sent"])
    yield Article("\n\n".join(text for text, is_quoted in blocks if text and is_quoted), title)
    for inner in attached:
        yield from _messages(inner, attachments)


def _is_to_come(written: str, sent: str) -> bool:
    """An invitation's "What: When: Where:" looks like headers. A day is allowed for time zones."""
    with suppress(InputError, ValueError):
        return (date.fromisoformat(written_date(written)[:10]) - date.fromisoformat(sent[:10])).days > 1
    return False


def _parse(data: bytes) -> EmailMessage:
    lines = max(data.count(b"\n"), data.count(b"\r"))
    if lines > _MAX_LINES or lines * len(re.findall(rb"(?i)multipart/", data)) > _MAX_LINES_TIMES_LEVELS:
        raise InputError(f"it has more than the limit of {_MAX_LINES:,} lines, or is nested too deeply: split it")
    parts = count()

    def new_part(**options: Any) -> EmailMessage:
        if next(parts) > _MAX_PARTS:
            raise InputError(f"it has more than the limit of {_MAX_PARTS} parts: split it")
        return EmailMessage(**options)

    message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), new_part, policy=_Policy())
    if not any(name in message for name in _USUAL_HEADERS):
        raise InputError("it has no email's headers: save it again as eml, or as txt")
    return cast(EmailMessage, message)


def _require_little_text(message: EmailMessage) -> None:
    size = tags = 0
    for part in filter(_is_text, message.walk()):
        size += len(part.get_payload())
        require_size(size, _MAX_TEXT_BYTES)
        tags += _content(part).count(b"<")
    if tags > _MAX_TAGS:
        raise InputError(f"it has more than the limit of {_MAX_TAGS:,} tags: save it as HTML")


def _is_text(part: EmailMessage) -> bool:
    has_lost_its_parts = part.get_content_maintype() == "multipart" and not part.is_multipart()
    return has_lost_its_parts or (part.get_content_type() in ("text/plain", "text/html") and not part.is_attachment())


def _content(part: EmailMessage) -> bytes:
    return cast(bytes, part.get_payload(decode=True))


def _header(message: EmailMessage, name: str) -> str:
    return unwrap(str(message.get(name, ""))).encode(errors="replace").decode()


def _blocks(part: EmailMessage, attachments: list[str], attached: list[EmailMessage]) -> Iterator[_Block]:
    kind = part.get_content_type()
    inner: Any = part.get_payload() if part.is_multipart() else []
    if kind == "multipart/alternative":
        # They should say the same, but a plain one may only point to the HTML, or have lost its tables.
        versions = [list(_blocks(version, attachments, attached)) for version in inner]
        yield from next((blocks for blocks in reversed(versions) if any(has_words(text) for text, _ in blocks)), [])
    elif kind == "message/rfc822":
        attached += inner
    elif inner:
        for child in inner:
            yield from _blocks(child, attachments, attached)
    elif not _is_text(part):
        is_decoration = part.get_content_maintype() == "image" and not part.is_attachment()
        if not is_decoration and not kind.endswith("signature"):
            attachments.append(part.get_filename() or kind)
    else:
        text = decode(_content(part), part.get_content_charset())
        yield from _html_blocks(text) if kind == "text/html" else _plain_blocks(text, part)


def _html_blocks(markup: str) -> Iterator[_Block]:
    """A plain <blockquote> is the writer's own quotation."""
    for text, block in html_blocks(markup):
        yield text, _IS_QUOTED(block)


def _plain_blocks(text: str, part: EmailMessage) -> Iterator[_Block]:
    """Without the marks before quoted lines, which would land inside sentences."""
    require_length(len(text))
    if str(part.get_param("delsp")).lower() == "yes":  # the space before a soft line break was added for it
        text = re.sub(r" \n(?:>+ ?)?", "", text)
    lines = (_QUOTED_LINE.findall(line)[0] for line in text.split("\n"))
    for level, of_one_level in groupby(lines, key=lambda line: line[0].count(">")):
        yield "\n".join(words.rstrip() for _, words in of_one_level).strip(), level > 0
