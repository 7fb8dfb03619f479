"""The index that the package exports: the one that travels with a checkpoint, with the file readers added."""

from pathlib import Path

from ..inference.documents import DocumentFiles
from ..inference.index import EvidenceIndex as PortableIndex


class EvidenceIndex(PortableIndex):
    __doc__ = PortableIndex.__doc__

    @staticmethod
    def read_files(path: Path) -> DocumentFiles:
        from .readers.documents import read_documents  # the parsers are not needed to search a stored index

        return read_documents(path)
