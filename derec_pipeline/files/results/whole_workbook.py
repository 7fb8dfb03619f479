"""openpyxl builds a sheet in a temporary file, and copes badly when the disk fills meanwhile."""

import gc
import io
import sys
import tempfile
import zipfile
from collections.abc import Sequence

from ..workbook import workbook_bytes

_SHEET, _SHEET_END = "xl/worksheets/sheet1.xml", b"</worksheet>"


def whole_workbook(header: Sequence[str], rows: Sequence[Sequence[object]]) -> bytes:
    content = _built(header, rows)
    if content is None or _is_cut_short(content):
        raise OSError(f"there is no room to build it in {tempfile.gettempdir()}")
    return content


def _built(header: Sequence[str], rows: Sequence[Sequence[object]]) -> bytes | None:
    from lxml.etree import SerialisationError

    hook = sys.unraisablehook
    try:
        return workbook_bytes(header, rows)
    except (OSError, SerialisationError):
        # The abandoned writer fails again when it is collected, and Python would print that as a traceback.
        sys.unraisablehook = lambda _: None
    gc.collect()
    sys.unraisablehook = hook
    return None


def _is_cut_short(content: bytes) -> bool:
    """No error is raised if only the sheet's last block finds no room."""
    with zipfile.ZipFile(io.BytesIO(content)) as package, package.open(_SHEET) as sheet:
        sheet.seek(-len(_SHEET_END), io.SEEK_END)
        return sheet.read() != _SHEET_END
