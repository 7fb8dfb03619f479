"""An Excel workbook's sheets as the CSV text that saving each would give."""

import csv
import io
import zipfile
import zlib
from pathlib import Path
from typing import Any

from ..inference.errors import InputError, first_line
from .text import MAX_FILE_BYTES, require_size


def sheets_as_csv(path: Path) -> dict[str, str]:
    """Visible sheets by name. A formula gives the value that was saved with it."""
    import openpyxl

    sheets = {}
    size = 0
    try:
        with path.open("rb") as file:
            require_size(sum(member.file_size for member in zipfile.ZipFile(file).infolist()), MAX_FILE_BYTES)
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state != "visible":
                    continue
                sheet.reset_dimensions()  # some programs state too few rows, and the rest would be lost
                text = io.StringIO()
                writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
                for row in sheet.iter_rows(values_only=True):
                    size += writer.writerow(map(_as_shown, row))
                    require_size(size, MAX_FILE_BYTES)
                sheets[sheet.title] = text.getvalue()
    except InputError:
        raise
    except (KeyError, OSError, SyntaxError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"it cannot be opened as a workbook ({first_line(error)}): save it again as xlsx, without a password"
        ) from None
    return sheets


def _as_shown(value: Any) -> Any:
    return str(value).upper() if isinstance(value, bool) else value
