"""How tables and superscripts are written in plain text, whatever format they come from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest

from ...inference.sentences import split_sentences, unwrap

SUPERSCRIPT_MARK = "^"
_STOP = re.compile(r"[.?!](?= |$)")
_MAX_LABEL_CHARS = 200


def flatten_row(cells: Iterable[str]) -> str:
    """A table's row is one paragraph, so that its cells are retrieved and read together."""
    return " | ".join(cells)


def without_empty_last_cells(paragraph: str) -> str:
    return paragraph.rstrip("| ")


def superscript_mark(raised: str) -> str:
    """What goes before raised text. A number gets a mark, or ten to the sixth would read as 106. "1st" gets none."""
    return SUPERSCRIPT_MARK if raised.lstrip("-−+")[:1].isdigit() else ""


@lru_cache(maxsize=1_024)
def without_stops(label: str) -> str:
    """The stop in "Avg. rent" or "Any pets?" would end the sentence before its value. That in "No." would not."""
    label = label.strip(" :")
    if len(label) <= _MAX_LABEL_CHARS and _STOP.search(label) and len(list(split_sentences(f"{label}: So"))) > 1:
        return _STOP.sub("", label)
    return label


def named_rows(rows: Sequence[Sequence[str]], header_rows: int) -> Iterator[str]:
    """A paragraph for each row below the headers, as in "Branch: Quayside; Loans: 13,072".

    A merged cell is given once in each place that it covers, so headers on several rows join into "2023 Loans".
    """
    above = zip_longest(*rows[:header_rows], fillvalue="")
    headers = [without_stops(unwrap(" ".join(dict.fromkeys(column)))) for column in above]
    for row in rows[header_rows:]:
        cells = [unwrap(cell) for cell in row]
        if len(cells) > 1 and len(set(cells)) == 1 and any(map(str.isalpha, cells[0])):
            named = [("", cells[0])]  # a subheading or a note across the table
        else:
            named = list(zip_longest(headers, cells, fillvalue=""))
        paragraph = "; ".join(f"{header}: {cell}" if header else cell for header, cell in named if cell)
        if paragraph:
            yield paragraph
