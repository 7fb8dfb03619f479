"""Find a column by its usual names."""

import re
from collections.abc import Iterable, Sequence

from ..inference.errors import InputError

RESULT_PREFIX = "derec_"
CORRECTION, NOTE = f"{RESULT_PREFIX}correction", f"{RESULT_PREFIX}note"  # an editor's, which later runs keep
READING = f"{RESULT_PREFIX}reading"  # a draft's sentence, worded to stand alone
# What a draft's sentence is read with: the text before it, as a JSON string, and the question that the draft answers.
BEFORE, QUESTION = f"{RESULT_PREFIX}before", f"{RESULT_PREFIX}question"
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")  # how a cell starts that a spreadsheet would run


def find_column(columns: Iterable[str], names: Sequence[str]) -> str | None:
    """The column that has the first of `names` to appear, in any case and with any spaces around it."""
    columns = list(columns)
    for name in names:
        matches = [column for column in columns if column.strip().casefold() == name.strip().casefold()]
        if len(matches) > 1:
            raise InputError(f"{len(matches)} columns are named {name!r}: rename all but one")
        if matches:
            return matches[0]
    return None
