"""Read the XML in a docx or xlsx file, which is a zip archive, a piece at a time and at a bounded cost."""

import math
import posixpath
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from lxml import etree
from lxml.etree import _Element as Element

from ..inference.errors import InputError, first_line
from .text import MAX_FILE_BYTES, opened, require_size

Event = tuple[str, str, Element]

MAX_PARTS = 100_000
# Parsing costs by the tag, not by the byte. A start, an end and an attribute each count as one tag here.
FREE_TAGS = 1_500_000  # of content. Past these, it must look like real content
TAGS_WITHOUT_TEXT = 1_000_000
MAX_TAGS_AT_ONCE = 1_000_000
# Styles, fonts, links and the like. Excel allows 64,000 cell formats, and old workbooks do collect as many.
MAX_DEFINITIONS, MAX_DEFINITION_TAGS = 300_000, 3_000_000
_BYTES_PER_TAG = 32  # long text that is held counts too
_TAGS_PER_PACKED_BYTE = 6
_TAG = re.compile(rb"<[^>]*>?\s*")
_CHUNK_BYTES, _SAMPLE_BYTES = 2**17, 2**14
_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"
_PART_ENTRY = b"PK\x01\x02"
# The parser hands out no element that was not asked for, and the root is needed to free the rest.
_ROOTS = [f"{{*}}{name}" for name in ("document", "styles", "numbering", "workbook", "worksheet", "styleSheet")]
_COPY_IT = "copy its content into a new file"
_DAMAGE = (
    *(ArithmeticError, AttributeError, EOFError, LookupError, OSError, RuntimeError, SyntaxError, TypeError),
    *(ValueError, zipfile.BadZipFile, zlib.error),
)


class Package:
    """The parts of an open file. Transitional and Strict files differ in namespaces, so callers go by local names.

    A part that is missing has no elements.
    """

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._members = {member.filename.replace("\\", "/").lower(): member for member in archive.infolist()}
        self._measured: set[str] = set()
        self._content_tags = self._definition_tags = 0
        self._earned_tags = 0.0
        self._tags_left = math.inf

    def allow_tags(self, count: int) -> None:
        """From the first call on, what is parsed must be paid for by further calls, as text is found."""
        self._tags_left = TAGS_WITHOUT_TEXT + count if self._tags_left == math.inf else self._tags_left + count

    def size(self, part: str) -> int:
        """Unpacked, and 0 for a part that is missing."""
        return self._members[part].file_size if part in self._members else 0

    def count(self, part: str, markup: bytes) -> int:
        """At least how often the part holds these bytes, without parsing it."""
        if part not in self._members:
            return 0
        with self._archive.open(self._members[part]) as stream:
            return sum(chunk.count(markup) for chunk in _chunks(stream))

    def related(self, part: str, *kinds: str) -> dict[str, tuple[str, str]]:
        """The kind and name of each part that `part` refers to, by its id. The file itself is the part ""."""
        folder, name = posixpath.split(part)
        found = {}
        for _, link in self.elements(posixpath.join(folder, "_rels", f"{name}.rels"), "{*}Relationship"):
            kind = link.get("Type", "").rpartition("/")[2]
            if kind in kinds:
                target = posixpath.join("/", folder, unquote(link.get("Target", "")).replace("\\", "/"))
                found[link.get("Id")] = kind, posixpath.normpath(target).lstrip("/").lower()
        return found

    def elements(self, part: str, *tags: str) -> Iterator[tuple[str, Element]]:
        """The local name and element of each of these tags, in a part that holds definitions such as styles."""
        self._measure(part, is_content=False)
        for count, (_, name, element) in enumerate(self._parse(part, tags, (), None)):
            if count >= MAX_DEFINITIONS:
                raise InputError(f"it has more than the limit of {MAX_DEFINITIONS:,} styles or links: {_COPY_IT}")
            yield name, element

    def content(
        self, part: str, whole: Collection[str], around: Collection[str] = (), skip: re.Pattern[bytes] | None = None
    ) -> Iterator[Event]:
        """("end", local name, element) for each of the tags `whole`, with all that is in it.

        The tags `around` come with "start" too, and may have lost their children by "end". What matches `skip` may
        be passed over unparsed.
        """
        self._measure(part, is_content=True)
        return self._parse(part, whole, around, skip)

    def _parse(
        self, part: str, whole: Collection[str], around: Collection[str], skip: re.Pattern[bytes] | None
    ) -> Iterator[Event]:
        if part not in self._members:
            return
        options = {"resolve_entities": False, "remove_comments": True, "remove_pis": True, "collect_ids": False}
        parser = etree.XMLPullParser(("start", "end"), tag=[*whole, *around, *_ROOTS], **options)
        kept, starting = set(map(local_name, whole)), set(map(local_name, around))
        root = unfinished = None
        held = 0
        with self._archive.open(self._members[part]) as stream:
            for chunk in _chunks(stream):
                chunk = skip.sub(b"", chunk) if skip else chunk
                parser.feed(chunk)
                for event, element in parser.read_events():
                    if root is None:
                        root = element.getroottree().getroot()
                    name = local_name(element.tag)
                    if name in starting or (event == "end" and name in kept):
                        yield event, name, element
                last = _drop_finished(root, kept)
                tags = _count_tags(chunk)
                held = held + tags + len(chunk) // _BYTES_PER_TAG if last is unfinished else 0
                unfinished = last
                self._tags_left -= tags
                if held > MAX_TAGS_AT_ONCE:
                    limit = f"the limit of {MAX_TAGS_AT_ONCE:,} XML tags"
                    raise InputError(f"one row, paragraph or other piece of it has more than {limit}: {_COPY_IT}")
                if self._tags_left < 0:
                    raise _too_much_markup(TAGS_WITHOUT_TEXT)
        parser.close()

    def _measure(self, part: str, is_content: bool) -> None:
        """Counting is many times faster than parsing, so a part that is past the limit is refused at once."""
        if part in self._measured or part not in self._members:
            return
        self._measured.add(part)
        with self._archive.open(self._members[part]) as stream:
            for chunk in _chunks(stream):
                if is_content:
                    self._content_tags += _count_tags(chunk)
                    self._earned_tags += _earned_tags(chunk)
                else:
                    self._definition_tags += _count_tags(chunk)
                if self._content_tags > max(FREE_TAGS, self._earned_tags):
                    raise _too_much_markup(FREE_TAGS)
                if self._definition_tags > MAX_DEFINITION_TAGS:
                    raise _too_much_markup(MAX_DEFINITION_TAGS)


@contextmanager
def open_package(path: Path, kind: str, limit: int = MAX_FILE_BYTES) -> Iterator[Package]:
    """Damage that shows while the package is being read is also reported as bad input."""
    with opened(path, limit) as file:
        if file.read(4) == _OLD_OR_ENCRYPTED:
            raise InputError(f"it is encrypted, or in an old format: save it as {kind}, without a password")
        # zipfile lists every part in memory before it can be asked how many there are.
        if sum(chunk.count(_PART_ENTRY) for chunk in _chunks(file)) > MAX_PARTS:
            raise InputError(f"it has more than the limit of {MAX_PARTS:,} parts: split it")
        try:
            archive = zipfile.ZipFile(file)
            # No member is ever read past the size that it states. That holds only for the methods that Office uses.
            require_size(sum(member.file_size for member in archive.infolist()), limit, unpacked=True)
            if any(member.compress_type > zipfile.ZIP_DEFLATED for member in archive.infolist()):
                raise ValueError("it is not packed as Office packs it")
            yield Package(archive)
        except InputError:
            raise
        except _DAMAGE as error:
            name = "a workbook" if kind == "xlsx" else "a Word document"
            raise InputError(
                f"it cannot be opened as {name} ({first_line(error):.100}): save it again as {kind}"
            ) from None


@lru_cache(maxsize=1_000)
def local_name(tag: object) -> str:
    return str(tag).rpartition("}")[2]


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, _CHUNK_BYTES), b"")


def _count_tags(chunk: bytes) -> int:
    return chunk.count(b"<") + chunk.count(b"/>") + chunk.count(b"=")


def _earned_tags(chunk: bytes) -> float:
    """Real content has text, or markup that varies. One empty element repeated has neither, and packs far tighter."""
    sample = chunk[:_SAMPLE_BYTES]
    earned = len(_TAG.sub(b"", sample)) + _TAGS_PER_PACKED_BYTE * len(zlib.compress(sample, 1))
    return earned * len(chunk) / len(sample)


def _drop_finished(element: Element | None, kept: Collection[str]) -> Element | None:
    """Free what has been read. Returns the element that is still being parsed."""
    while element is not None and len(element) and local_name(element.tag) not in kept:
        del element[:-1]
        element = element[0]
    return element


def _too_much_markup(limit: int) -> InputError:
    return InputError(f"it has more than the limit of {limit:,} XML tags, with little in them: {_COPY_IT}")
