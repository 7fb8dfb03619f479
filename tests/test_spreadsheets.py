import io
import re
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from derec_pipeline.files import office
from derec_pipeline.files.claims.rows import read_claims
from derec_pipeline.files.readers.article import NoDocumentsError
from derec_pipeline.files.readers.spreadsheet import data as spreadsheet_data
from derec_pipeline.files.readers.spreadsheet import read_spreadsheet
from derec_pipeline.files.readers.spreadsheet.numbers import as_shown
from derec_pipeline.files.workbook import is_results_workbook, workbook_bytes
from derec_pipeline.inference.errors import InputError

SHEET = "xl/worksheets/sheet1.xml"
PIERS = [["Pier", "Boats"], ["North", 4], ["South", 6]]
NAMED = ["Pier: North; Boats: 4", "Pier: South; Boats: 6"]
CLAIMS = [["id", "claim"], [1, "It sank."]]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.xlsx"


def save(path, rows=(), merges=(), bold=(), **others):
    workbook = openpyxl.Workbook()
    for name, content in {"Sheet1": rows, **others}.items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for row in content:
            sheet.append(row)
    del workbook["Sheet"]
    for merge in merges:
        workbook["Sheet1"].merge_cells(merge)
    for cell in (cell for number in bold for cell in workbook["Sheet1"][number]):
        cell.font = Font(bold=True)
    workbook.save(path)
    return path


def rewrite(path, change):
    old = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name).decode()))
    return path


def insert(path, part, before, markup):
    return rewrite(path, lambda name, xml: xml.replace(before, markup + before) if name == part else xml)


def read(path):
    return read_spreadsheet(path, ["text", "content"])


def paragraphs(path):
    return read(path).article.text.split("\n\n")


def test_a_sheet_with_a_text_column_gives_rows_as_a_csv_does(path):
    header = ["id", "Text", "date"]
    rows = [
        ["Archive"],
        header,
        [7, "It sank.", date(2024, 5, 1)],
        [],
        [None, "It rose.", datetime(2024, 5, 9, 14, 30)],
    ]
    found = read(save(path, rows))
    assert found.article is None
    assert found.rows == [
        ("1", {"id": "7", "Text": "It sank.", "date": "2024-05-01"}),
        ("2", {"id": "", "Text": "It rose.", "date": "2024-05-09T14:30:00"}),
    ]


def test_each_visible_sheet_is_read_by_its_kind(path):
    notes = [["content"], ["It sank."]]
    found = read(save(path, notes, May=notes, Moorings=PIERS, Hidden=[["Secret", 1]], Checks=CLAIMS))
    assert [place for place, _ in found.rows] == ["Sheet1!1", "May!1"]
    assert (found.article.title, found.article.text.split("\n\n")) == ("Moorings", ["Moorings", *NAMED])
    assert "'Checks' holds claims" in found.article.remark


def test_claims_are_no_evidence_but_a_count_of_claims_is(path):
    with pytest.raises(NoDocumentsError, match="'Sheet1' holds claims or answers"):
        read(save(path, CLAIMS))
    with pytest.raises(NoDocumentsError, match="holds claims"):
        read(save(path, [["claim"], ["It sank.", "ask Ann"]]))
    assert paragraphs(save(path, [["Year", "Claims", "Claims"], [2023, 5, 6]])) == ["Year: 2023; Claims: 5; Claims: 6"]
    assert paragraphs(save(path, [["Statement"], *PIERS])) == ["Statement", *NAMED]


@pytest.mark.parametrize(("heading", "value"), [("Claim", "K-17"), ("Claim", "Storm damage"), ("Response", "Yes.")])
def test_references_and_labels_are_no_claims(path, heading, value):
    assert paragraphs(save(path, [[heading, "Paid"], [value, 90]])) == [f"{heading}: {value}; Paid: 90"]


@pytest.mark.parametrize(
    "claim", ["Fares rose 5%.", "Fog delays ferries", "The ferry sails twice a day", "船が沈んだ。"]
)
def test_a_sheet_of_sentences_is_refused_with_a_remedy(path, claim):
    with pytest.raises(NoDocumentsError, match="give their column another heading"):
        read(save(path, [["Claim", "Paid"], [claim, 90]]))


TWO_YEARS = ["Pier: North; 2023 Boats: 1; 2023 Fees: 2; 2024 Boats: 3; 2024 Fees: 4"]
LAYOUTS = {
    "titles and notes": (
        {"rows": [["Moorings"], ["In May"], [], *PIERS, [], ["Source: the port."]], "merges": ["A1:B1"]},
        ["Moorings", "In May", *NAMED, "Source: the port."],
    ),
    "a line above the header": (
        {"rows": [["Source", "Port"], ["Pier", "Boats", "Fees"], ["North", 4, 90]]},
        ["Source: Port", "Pier: North; Boats: 4; Fees: 90"],
    ),
    "one table below another": (
        {"rows": [*PIERS, [], ["Role", "Staff"], ["Pilot", 2]]},
        [*NAMED, "Role: Pilot; Staff: 2"],
    ),
    "side by side": (
        {"rows": [[*PIERS[0], None, "Role", "Staff"], [*PIERS[1], None, "Pilot", 2], PIERS[2]]},
        [*NAMED, "Role: Pilot; Staff: 2"],
    ),
    "blank rows and columns within": (
        {"rows": [["Pier", None, "Boats"], [], ["North", None, 4], [], ["South", None, 6]]},
        NAMED,
    ),
    "merged headers": (
        {
            "rows": [["Pier", 2023, None, 2024], [None, *["Boats", "Fees"] * 2], ["North", 1, 2, 3, 4]],
            "merges": ["A1:A2", "B1:C1", "D1:E1"],
        },
        TWO_YEARS,
    ),
    "two rows of headers, not merged": (
        {"rows": [[None, 2023, None, 2024], ["Pier", *["Boats", "Fees"] * 2], ["North", 1, 2, 3, 4]]},
        TWO_YEARS,
    ),
    "merged down": (
        {"rows": [["Pier", "Berth", "Boats"], ["North", "A", 4], [None, "B", 6]], "merges": ["A2:A3"]},
        ["Pier: North; Berth: A; Boats: 4", "Pier: North; Berth: B; Boats: 6"],
    ),
    "years": (
        {"rows": [[None, 2023, 2024], ["North", 1950, 6], ["South", 3, 3]]},
        ["North; 2023: 1950; 2024: 6", "South; 2023: 3; 2024: 3"],
    ),
    "subheadings": (
        {"rows": [PIERS[0], ["West"], *PIERS[1:], ["Total", 10]], "bold": [1, 2]},
        ["West", *(f"West; {row}" for row in NAMED), "Pier: Total; Boats: 10"],
    ),
    "words below a band": (
        {"rows": [*PIERS[:2], ["East"], ["Heron", "unknown"], PIERS[2]], "merges": ["A3:B3"], "bold": [1]},
        [NAMED[0], "East", "East; Pier: Heron; Boats: unknown", f"East; {NAMED[1]}"],
    ),
    "merged across": (
        {"rows": [["Pier", "Men", "Women"], ["North", 4, 4], ["South", 9]], "merges": ["B3:C3"]},
        ["Pier: North; Men: 4; Women: 4", "Pier: South; Men / Women: 9"],
    ),
    "a plain header with no gap above it": (
        {"rows": [*PIERS, ["Role", "Staff"], ["Pilot", 2]]},
        [*NAMED, "Role: Staff", "Pilot: 2"],
    ),
    "the same corner with no gap above it": (
        {"rows": [*PIERS, ["Pier", "Cranes"], ["North", 2]]},
        [*NAMED, "Pier: North; Cranes: 2"],
    ),
    "a bold header under a bold total": (
        {"rows": [*PIERS, ["Total", 10], ["Role", "Staff"], ["Pilot", 2]], "bold": [1, 4, 5]},
        [*NAMED, "Pier: Total; Boats: 10", "Role: Pilot; Staff: 2"],
    ),
    "a word among the figures": (
        {"rows": [*PIERS, ["Heron", "Closed"], ["East", 2]], "bold": [1]},
        [*NAMED, "Pier: Heron; Boats: Closed", "Pier: East; Boats: 2"],
    ),
    "a dashboard with names over its figures": (
        {"rows": [["Dues", "Fines", "Gifts"], [90, 6, 4], ["Boats", "Crews", "Wrecks"], [12, 9, 1]]},
        ["Dues: 90; Fines: 6; Gifts: 4", "Boats; Crews; Wrecks", "12; 9; 1"],
    ),
    "a dashboard with names under its figures": (
        {"rows": [[90, 6, 4], ["Dues", "Fines", "Gifts"], [12, 9, 1], ["Boats", "Crews", "Wrecks"]], "bold": [1, 3]},
        ["90; 6; 4", "Dues; Fines; Gifts", "12; 9; 1", "Boats; Crews; Wrecks"],
    ),
    "a dashboard with names beside its figures": (
        {"rows": [["Port", "Eastby", "Clerk", "Ida"], ["Dues", "$90", "Fines", "$6"], ["Boats", 12, "Growth", "3%"]]},
        ["Port; Eastby; Clerk; Ida", "Dues; $90; Fines; $6", "Boats; 12; Growth; 3%"],
    ),
    "a name over plain figures": (
        {"rows": [["Customer", "Dana Whitfield"], ["Boxes", 4], ["Crates", 7]]},
        ["Customer: Dana Whitfield", "Boxes: 4", "Crates: 7"],
    ),
    "no header": ({"rows": [["North", 1932, 4], ["South", 1950, 6]]}, ["North; 1932; 4", "South; 1950; 6"]),
    "labels and values": (
        {"rows": [["Name", "North Pier"], ["Opened", 1932], ["Berths", 12]]},
        ["Name: North Pier", "Opened: 1932", "Berths: 12"],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_row_of_data_gets_its_own_headers(path, layout):
    sheet, expected = LAYOUTS[layout]
    assert paragraphs(save(path, **sheet)) == expected


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (0.00001, "General", "0.00001"),
        (0.125, "0%", "13%"),
        (0.07, "0.0%", "7.0%"),
        (12, '0"%"', "12%"),
        (1234567.891, '"£"#,##0.00', "£1,234,567.89"),
        (1234.5, r"#,##0.00\ [$€-407]", "1,234.50 €"),
        (-1234, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "-$1,234"),
        (0, '_(* #,##0_);_(* \\(#,##0\\);_(* "-"_);_(@_)', "0"),
        (-5, "0;[Red]0", "-5"),
        (2_500_000, '[>=1000000]0.0,,"M";0', "2.5M"),
        (1.5, "# ?/?", "1 1/2"),
        (0.3, "# ?/10", "3/10"),
        (1_230_000, "0.00E+00", "1.23E+06"),
        (7, "000", "007"),
        (5551234, "000-0000", "555-1234"),
        (12.5, '0.0 "m/s"', "12.5 m/s"),
        (datetime(2024, 5, 1, 9), "mm-dd-yy", "2024-05-01"),
        (datetime(2024, 5, 1), "mmm-yy", "May 2024"),
        (datetime(2024, 5, 1, 9, 5), "m/d/yy h:mm", "2024-05-01 09:05"),
        (time(9, 5), "h:mm", "09:05"),
        (timedelta(hours=30), "[h]:mm:ss", "30:00:00"),
    ],
)
def test_a_number_is_given_as_the_sheet_shows_it(value, number_format, expected):
    assert as_shown(value, number_format) == expected


def test_powers_and_symbols_reach_evidence_and_claims_and_number_formats_only_evidence(path):
    raised, greek = InlineFont(vertAlign="superscript"), InlineFont(rFont="Symbol")
    dose = CellRichText("10", TextBlock(raised, "6"), " of ", TextBlock(greek, "m"), "g")
    workbook = openpyxl.load_workbook(save(path, [["Well", "Dose", "Fee"], ["Market", "", 1234.5]]))
    workbook.active["B2"], workbook.active["C2"].number_format = dose, '"£"#,##0'
    workbook.save(path)
    assert paragraphs(path) == ["Well: Market; Dose: 10^6 of µg; Fee: £1,235"]
    assert read_claims(path, "Well").rows[0].cells == {"Well": "Market", "Dose": "10^6 of µg", "Fee": "1234.5"}


def test_a_formula_without_a_saved_value_is_named(path):
    assert "formulas without a saved value" in read(save(path, [*PIERS, ["Total", "=B2+B3"]])).article.remark


def test_a_strict_workbook_reads_like_any_other(path):
    def strict(name, xml):
        return re.sub(r"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006", r"purl.oclc.org/ooxml/\1", xml)

    assert paragraphs(rewrite(save(path, PIERS), strict)) == NAMED
    assert read_claims(rewrite(save(path, CLAIMS), strict)).rows[0].claim == "It sank."


@pytest.mark.parametrize(
    "columns", [["derec_label", "derec_score"], ["derec_passed"], ["derec_evidence", "derec_doubts"]]
)
def test_results_are_no_evidence_however_they_are_edited(path, columns):
    path.write_bytes(workbook_bytes(["text", *columns], [["It sank.", *["x"] * len(columns)]]))
    workbook = openpyxl.load_workbook(path)
    workbook.active.title = "Checked"
    workbook.active.insert_cols(2)
    workbook.active.insert_rows(1, 30)
    workbook.active["A1"], workbook.active["B31"] = "Our review", "Comment"
    workbook.create_sheet("Summary", 0).append(["Refuted", 1])
    workbook.save(path)
    assert is_results_workbook(path)
    with pytest.raises(NoDocumentsError, match="it holds results, not documents"):
        read(path)


def test_results_are_found_in_a_hidden_sheet_or_with_their_header_sorted_among_the_rows(path):
    header = ["text", "derec_label", "derec_score"]
    for sheets in ({"rows": PIERS, "Hidden": [header]}, {"rows": [*[["It sank.", "refuted", 1]] * 150, header]}):
        with pytest.raises(NoDocumentsError, match="it holds results"):
            read(save(path, **sheets))


def test_other_files_are_not_taken_for_results(path):
    assert not is_results_workbook(path)
    assert not is_results_workbook(save(path, [["Column", "Meaning"], ["derec_label", "The verdict"]]))
    path.write_bytes(b"PK")
    assert not is_results_workbook(path)


@pytest.mark.parametrize(
    ("part", "before", "piece"),
    [
        (SHEET, "</row></sheetData>", "<c/>"),
        (SHEET, "</sheetData>", "<row/>"),
        ("xl/styles.xml", "</cellXfs>", "<xf/>"),
    ],
)
def test_markup_with_nothing_in_it_is_refused(path, part, before, piece):
    insert(save(path, CLAIMS), part, before, piece * 1_600_000)
    for reader in (read, read_claims):
        with pytest.raises(InputError, match="XML tags, with little in them"):
            reader(path)


def test_a_sheet_that_is_formatted_far_down_may_go_past_that_limit(path, monkeypatch):
    monkeypatch.setattr(office, "FREE_TAGS", 10_000)
    blank = "".join(f'<row r="{n}"><c r="A{n}" s="0"/><c r="B{n}" s="0"/></row>' for n in range(3, 9_000))
    last = '<row><c/><c t="str"><v>It rose.</v></c></row>'
    rows = read_claims(insert(save(path, CLAIMS), SHEET, "</sheetData>", blank + last)).rows
    assert [(row.place, row.claim) for row in rows] == [("a.xlsx line 2", "It sank."), ("a.xlsx line 9000", "It rose.")]


def test_a_far_cell_or_a_merge_of_the_whole_sheet_costs_nothing_as_evidence(path):
    far = '<row r="1048576"><c r="XFD1048576" t="str"><v>Stray</v></c></row>'
    assert paragraphs(insert(save(path, PIERS), SHEET, "</sheetData>", far)) == [*NAMED, "Stray"]
    merge = '<mergeCells><mergeCell ref="A1:XFD1048576"/></mergeCells>'
    assert paragraphs(insert(save(path, [["Moorings"]]), SHEET, "</worksheet>", merge)) == ["Moorings"]


@pytest.mark.parametrize(
    ("far", "message"),
    [
        ('<row r="2000000000"><c><v>1</v></c></row>', "2,000,000 rows"),
        ('<row><c r="XFD1"><v>1</v></c></row>' * 700, "10,000,000 cells, nearly all blank"),
    ],
    ids=["down", "across"],
)
def test_claims_that_spread_over_blank_cells_are_refused(path, far, message):
    with pytest.raises(InputError, match=message):
        read_claims(insert(save(path, CLAIMS), SHEET, "</sheetData>", far))


def test_too_much_data_is_named_and_leaves_the_documents(path, monkeypatch):
    monkeypatch.setattr(spreadsheet_data, "MAX_DATA_CELLS", 5)
    with pytest.raises(InputError, match="limit of 5 cells"):
        read(save(path, PIERS))
    found = read(save(path, PIERS, Notes=[["text"], ["It sank."]]))
    assert (len(found.rows), found.article.text) == (1, "")
    assert "sheets of data are left out" in found.article.remark


def test_a_stop_in_a_header_does_not_cut_its_row(path):
    assert paragraphs(save(path, [["Pier", "Avg. Fee", "Open?"], ["North", 9, 1]])) == [
        "Pier: North; Avg Fee: 9; Open: 1"
    ]
