"""Tell a table's headers from its other rows, by what the cells hold and how they look."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile
from operator import attrgetter

_MAX_HEADER_ROWS, _MAX_HEADING_CHARS, _BRIEF_CHARS, _MAX_FIGURE_CHARS = 4, 200, 60, 40
_FIGURE = re.compile(r"\W{0,4}(?:[A-Z]{3} ?)?\d[\d\s.,:/^%–+-]*+(?:E[+-]\d+|[^\W\d]{1,3})?\W{0,3}")
_NO_FIGURE = re.compile(r"n/?a|n\.a\.|nil|[-–—.…:]+|#[a-z/0]{3,}[!?]?", re.IGNORECASE)  # written where one is missing
_PERIOD = re.compile(r"(?:FY ?)?(?:1[89]|20)\d\d(?:[/–-]\d\d(?:\d\d|-\d\d)?| ?[QH]\d)?\W{0,2}|\d\d?[–-]\d\d|\d\d\+")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_UNIT_SIGN = re.compile(r"[%$€£¥]")
# Two plain columns give little else to go by: "Name, Role" is a header, and "Town, Harnowick" is not.
USUAL_HEADING = re.compile(
    r"(\w+ )?(name|role|title|description|definition|meaning|type|status|position|location|address|city|town|country"
    r"|capital|category|department|manager|owner|author|date|day|hours|note|comment|answer|result)s?",
    re.IGNORECASE,
)
_NAME = re.compile(r"[A-Z][\w.'’-]*( [A-Z][a-z][\w.'’-]*)+")
_MEASURE = re.compile(
    r"\b(amount|price|cost|total|value|rate|fee|number|result|size|time|year|budget)s?\b", re.IGNORECASE
)
_NAMES_A_YEAR = re.compile(r"(\w+ed|year|built|born|since)\b", re.IGNORECASE)


@dataclass(eq=False, slots=True)
class Cell:
    """A merged cell is the same object in each place that it covers."""

    text: str
    stands_out: bool = False  # bold or shaded
    is_heading: bool = False  # the file itself says so

    def is_figure(self) -> bool:
        return len(self.text) < _MAX_FIGURE_CHARS and bool(_FIGURE.fullmatch(self.text))

    def is_amount(self) -> bool:
        """A figure that is no year or date, and so is seldom a label."""
        return self.is_figure() and not _PERIOD.fullmatch(self.text)

    def is_missing(self) -> bool:
        return bool(_NO_FIGURE.fullmatch(self.text))

    def kind(self) -> str:
        if _DATE.match(self.text):
            return "date"
        if not self.is_figure():
            return "number" if self.is_missing() else "words"
        return "".join(_UNIT_SIGN.findall(self.text)) or "number"


Row = dict[int, Cell]  # those with text, in the order of their columns


def is_lone(row: Row) -> bool:
    """Whether it has at most one cell, as a title or a note has."""
    return len(row) < 2 or len(set(row.values())) < 2


def stands_out(row: Row) -> bool:
    """The corner of a header is often left plain."""
    return all(map(attrgetter("stands_out"), islice(row.values(), len(row) > 1, None)))


def may_be_name(text: str) -> bool:
    """Whether words in plain type over figures may be a label's value, as in "Customer: Dana Whitfield"."""
    return bool(_NAME.fullmatch(text)) and not _MEASURE.search(text)


def count_header_rows(rows: Sequence[Row], left: int, is_open: bool = True) -> int:
    """How many of the first rows are headers. Unless `is_open`, a table is under way, and it takes more to end it."""
    first = rows[0]
    if len(rows) < 2:
        return 0
    if is_lone(first):  # one heading over several columns, beside an empty corner
        is_beside_corner = min(first) > left and len(first) > 1 and not is_lone(rows[1])
        is_header = is_beside_corner and _is_header(rows[1], rows[2:], is_open)
    else:
        is_header = _is_header(first, rows[1:], is_open)
    if not is_header:
        return 0
    most = min(_MAX_HEADER_ROWS, len(rows) - 1)
    return next((count for count in range(1, most) if not _is_subheader(*rows[count - 1 :])), most)


def _is_header(row: Row, below: Sequence[Row], is_open: bool) -> bool:
    cells = list(dict.fromkeys(row.values()))
    below = [other for other in below if not is_lone(other)]
    if not below or any(len(cell.text) > _MAX_HEADING_CHARS for cell in cells):
        return False
    if all(cell.is_heading for cell in cells):
        return True
    is_marked = stands_out(row) and not all(map(stands_out, below))
    is_distinct = len({cell.text for cell in cells}) == len(cells)
    if not _are_labels(row, below):  # such as sizes or grades
        has_corner = min(row) > min(below[0]) or not cells[0].is_amount()  # a dashboard sets figures over their names
        return is_marked and is_open and is_distinct and has_corner and "total" not in cells[0].text.casefold()
    if not is_open:
        is_like_one = is_distinct and len(row) >= len(below[0]) - 1
        return (is_marked or is_like_one) and _has_figures_below(row, below[:1])
    if is_marked:
        return True
    if any(cell.text.endswith(":") for cell in cells) and any(other[min(other)].text[-1] == ":" for other in below):
        return False  # a form
    if _starts_a_group(row, below) or holds_pairs(row, below):
        return False
    is_narrower = len(row) < len(below[0]) and not _is_spread(row, below[0])
    if is_narrower and _are_labels(below[0], below[1:]) and _has_figures_below(below[0], below[1:2]):
        return False  # a line above the header, such as the table's source
    pairs = list(takewhile(lambda other: other.keys() == row.keys() and len(set(other.values())) == 2, below))
    if len(cells) == 2 and pairs:
        return _heads_two_columns(cells[0], cells[1], [(pair[min(pair)], pair[max(pair)]) for pair in pairs])
    is_brief = all(len(cell.text) < _BRIEF_CHARS for cell in cells)
    return _has_figures_below(row, below) or (is_brief and not any(_straddles(row, other) for other in below[:2]))


def _starts_a_group(row: Row, below: Sequence[Row]) -> bool:
    """A label down several rows, each with its own name and value. A header's corner has divided headings beside it."""
    if len(row) != 3 or len(set(row.values())) != 3:
        return False
    spans_down = [below[0].get(column) is cell for column, cell in row.items()]
    return spans_down == [True, False, False] and not _has_figures_below(dict(islice(row.items(), 1, 2)), below)


def holds_pairs(row: Row, below: Sequence[Row]) -> bool:
    """Labels and their values, several across, as on a dashboard."""
    if len(row) < 4 or len(row) % 2:
        return False
    columns = list(row)
    for label, value in zip(columns[::2], columns[1::2], strict=True):
        pairs = [(other[label], other[value]) for other in below if label in other and value in other]
        is_labelled = any(cell.is_figure() for _, cell in pairs) and not any(name.is_figure() for name, _ in pairs)
        if not is_labelled or _heads_two_columns(row[label], row[value], pairs):
            return False
    return True


def _heads_two_columns(label: Cell, heading: Cell, pairs: Sequence[tuple[Cell, Cell]]) -> bool:
    """Two columns may instead hold labels and their values, which differ in kind from row to row."""
    if label.stands_out and not heading.stands_out:
        return False
    if USUAL_HEADING.fullmatch(heading.text):
        return True
    if may_be_name(heading.text):
        return False
    values = [value for _, value in pairs]
    kinds = [_kind_of_value(name, value) for name, value in pairs if not value.is_missing()]
    figures = [kind for kind in kinds if kind != "words"]
    if heading.is_figure():
        return len(figures) == len(kinds) > 1 and len(set(figures)) == 1 and not _NAMES_A_YEAR.match(label.text)
    if not figures:
        return len({value.text for value in values}) < len(values)
    return len(set(figures)) == 1 and 3 * len(figures) >= 2 * len(kinds) and figures != ["date"]


def _kind_of_value(label: Cell, value: Cell) -> str:
    return "date" if _NAMES_A_YEAR.match(label.text) and _PERIOD.fullmatch(value.text) else value.kind()


def _is_subheader(above: Row, row: Row, *below: Row) -> bool:
    """A further row is a header if it divides a heading above it, or names units beside an empty corner."""
    own = {column: cell for column, cell in row.items() if above.get(column) is not cell}
    if not own or any(len(cell.text) > _MAX_HEADING_CHARS for cell in own.values()):
        return False
    wide = [column for column, cell in above.items() if above.get(column + 1) is cell]
    divides = any(column in own and own.get(column + 1, own[column]) is not own[column] for column in wide)
    has_corner = min(own) > min(below[0])
    if is_lone(row) and not has_corner:  # a band across the table names the rows below it
        return False
    if all(cell.is_heading for cell in own.values()) or (divides and has_corner):
        return True
    if (is_lone(own) and not has_corner) or not _are_labels(own, below):
        return False
    is_marked = stands_out(row) and not stands_out(below[-1])
    only_divides = (own.keys() & above.keys()) <= {*wide, *(column + 1 for column in wide)}
    if divides and (is_marked or only_divides):
        return True
    return (divides or has_corner or is_marked or _is_spread(above, row)) and _has_figures_below(own, below[:2])


def _is_spread(row: Row, below: Row) -> bool:
    """Headings over groups of columns have gaps between them, where they are not merged."""
    return min(row) > min(below) or any(after > before + 1 and before + 1 in below for before, after in pairwise(row))


def _are_labels(row: Row, below: Sequence[Row]) -> bool:
    """Words, or years and dates that stand over something else."""
    if any(cell.is_amount() or (cell.is_missing() and column > min(row)) for column, cell in row.items()):
        return False
    periods = [column for column, cell in row.items() if cell.is_figure()]
    under = ([other[column].text for other in below if column in other] for column in periods)
    verdicts = [not all(map(_PERIOD.fullmatch, texts)) for texts in under if texts]  # a year may have no figures yet
    return not periods or (bool(verdicts) and all(verdicts))


def _straddles(row: Row, below: Row) -> bool:
    """The boxes of a form do not line up as a table's columns do."""
    joined = (column for column in below if below.get(column + 1) is below[column])
    return any(row.get(column) is not row.get(column + 1) for column in joined)


def _has_figures_below(row: Row, below: Sequence[Row]) -> bool:
    return any(cell.is_figure() for other in below for column, cell in other.items() if column in row)
