"""Load the parts of a docx file that comments touch, and save it with all others as they were."""

import posixpath
import shutil
from io import BytesIO
from itertools import count
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from lxml import etree
from lxml.etree import _Element as Element

from ....inference.errors import InputError
from ...office import Package
from .markup import tag

# The reader never holds a part whole, so it takes more than this. An element or attribute costs up to 250 bytes.
MAX_TAGS, MAX_XML_BYTES = 2_000_000, 100_000_000
_TYPES = "[Content_Types].xml"
_COMMENTS_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.comments+xml"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006/"
_STRICT = "http://purl.oclc.org/ooxml/"
_STRICT_LINK = _STRICT + "officeDocument/relationships/comments"
_LINK = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/comments"


class Parts:
    def __init__(self, archive: ZipFile, package: Package, main: str) -> None:
        self._archive, self._package = archive, package
        self._members = {_key(member.filename): member for member in archive.infolist()}
        self._edited: dict[str, Element] = {}
        self._tags = self._bytes = 0
        self.main = main
        self.document: Element = self.load(main)
        if self.document is None or self.document.find("{*}body") is None:
            raise ValueError("it has no body")
        self._edited[main] = self.document

    def load(self, name: str) -> Element | None:
        member = self._members.get(_key(name))
        if member is None:
            return None
        self._bytes += member.file_size
        if self._bytes > MAX_XML_BYTES:
            raise too_large(f"{MAX_XML_BYTES // 10**6} MB of XML")
        with self._archive.open(member) as stream:
            data = stream.read(member.file_size)
        self._tags += data.count(b"<") + data.count(b"=") + data.count(b"&")
        if self._tags > MAX_TAGS:
            raise too_large(f"{MAX_TAGS:,} XML tags")
        options = {"resolve_entities": False, "remove_comments": True, "remove_pis": True, "collect_ids": False}
        return etree.fromstring(data, etree.XMLParser(**options))

    def comments(self) -> Element:
        """The part that lists them, which is added if the file has none."""
        name = next((name for _, name in self._package.related(self.main, "comments").values()), None)
        name = name or self._link_comments()
        if _key(name) not in self._members:
            types = self._edit(_TYPES, _PACKAGE + "content-types", "Types")
            if all(_key(entry.get("PartName", "")) != _key(f"/{name}") for entry in types):
                etree.SubElement(types, tag(types, "Override"), PartName=f"/{name}", ContentType=_COMMENTS_TYPE)
        return self._edit(name, etree.QName(self.document).namespace, "comments", prefix="w")

    def saved(self) -> bytes:
        names = {key: member.filename for key, member in self._members.items()}
        edited = {_key(name): root for name, root in self._edited.items()}
        names |= {_key(name): name for name in self._edited if _key(name) not in names}
        file = BytesIO()
        with ZipFile(file, "w") as archive:
            for key, name in names.items():
                member = ZipInfo(name)
                member.compress_type = ZIP_DEFLATED if key in edited else self._members[key].compress_type
                with archive.open(member, "w") as target:
                    if key in edited:
                        edited[key].getroottree().write(target, encoding="UTF-8", xml_declaration=True, standalone=True)
                    else:
                        with self._archive.open(self._members[key]) as source:
                            shutil.copyfileobj(source, target)
        return file.getvalue()

    def _link_comments(self) -> str:
        folder, main = posixpath.split(self._members[self.main].filename.replace("\\", "/"))
        links = self._edit(posixpath.join(folder, "_rels", f"{main}.rels"), _PACKAGE + "relationships", "Relationships")
        targets = (f"comments{number or ''}.xml" for number in count())
        target = next(name for name in targets if _key(posixpath.join(folder, name)) not in self._members)
        used = {link.get("Id") for link in links}
        identifier = next(f"rId{number}" for number in count(1) if f"rId{number}" not in used)
        kind = _STRICT_LINK if _STRICT in self.document.tag else _LINK
        etree.SubElement(links, tag(links, "Relationship"), Id=identifier, Type=kind, Target=target)
        return posixpath.join(folder, target)

    def _edit(self, name: str, namespace: str, root_name: str, prefix: str | None = None) -> Element:
        root = self.load(name)
        if root is None:
            root = etree.Element(etree.QName(namespace, root_name), nsmap={prefix: namespace})
        self._edited[name] = root
        return root


def too_large(limit: str) -> InputError:
    return InputError(f"the Word document has more than the limit of {limit} for adding comments: split it")


def _key(name: str) -> str:
    return name.replace("\\", "/").lower()
