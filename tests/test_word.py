import zipfile

import docx
import pytest

from derec_pipeline.files import office
from derec_pipeline.files.readers import word
from derec_pipeline.files.readers.word import read_word
from derec_pipeline.inference.errors import InputError

TRANSITIONAL = "http://schemas.openxmlformats.org/{}/2006/{}"
STRICT = "http://purl.oclc.org/ooxml/{}/{}"
RAISED, LOWERED = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
SYMBOL = '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>'
STYLES = f"""
<w:style w:styleId="Up"><w:rPr>{RAISED}</w:rPr></w:style>
<w:style w:styleId="Power"><w:basedOn w:val="Up"/></w:style>
<w:style w:styleId="Greek"><w:basedOn w:val="Greek"/><w:rPr>{SYMBOL}</w:rPr></w:style>
<w:style w:styleId="Funotenzeichen"><w:name w:val="footnote reference"/><w:rPr>{RAISED}</w:rPr></w:style>"""


@pytest.fixture
def read(tmp_path):
    def read(body, styles=STYLES, notes="", names=TRANSITIONAL):
        spaces = (
            f'xmlns:w="{names.format("wordprocessingml", "main")}" xmlns:m="{names.format("officeDocument", "math")}"'
        )
        kind = names.format("officeDocument", "relationships")

        def links(*parts):
            entries = (f'<Relationship Id="{name}" Type="{kind}/{name}" Target="{target}"/>' for name, target in parts)
            return f"<Relationships>{''.join(entries)}</Relationships>"

        with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("_rels/.rels", links(("officeDocument", "word/document.xml")))
            archive.writestr("word/_rels/document.xml.rels", links(("styles", "s.xml"), ("footnotes", "/word/f.xml")))
            archive.writestr("word/document.xml", f"<w:document {spaces}><w:body>{body}</w:body></w:document>")
            archive.writestr("word/s.xml", f"<w:styles {spaces}>{styles}</w:styles>")
            archive.writestr("word/f.xml", f"<w:footnotes {spaces}>{notes}</w:footnotes>")
        return read_word(tmp_path / "a.docx").text

    return read


def run(text, formats=""):
    return f'<w:r><w:rPr>{formats}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs):
    return f"<w:p>{''.join(part if part.startswith('<') else run(part) for part in runs)}</w:p>"


def styled(name):
    return f'<w:rStyle w:val="{name}"/>'


def math(name, *parts, **named):
    def inside(part):
        return part if part.startswith("<") else f"<m:r><m:t>{part}</m:t></m:r>"

    content = [*map(inside, parts), *(f"<m:{key}>{inside(part)}</m:{key}>" for key, part in named.items())]
    return f"<m:{name}>{''.join(content)}</m:{name}>"


def cell(text, properties="", inner=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{inner}{paragraph(text)}</w:tc>"


def table(*rows):
    cells = ("".join(part if part.startswith("<") else cell(part) for part in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def span(text, columns):
    return cell(text, f'<w:gridSpan w:val="{columns}"/>')


HALF = math("f", num="1", den="2")


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["2", HALF], "2 1/2"),
        ([HALF, HALF], "1/2 1/2"),
        ([math("f", num="a+1", den="2b")], "(a+1)/(2b)"),
        ([math("f", num=HALF, den="3")], "(1/2)/3"),
        (["2.5×1", math("sSup", e="0", sup="-3"), "m"], "2.5×10^-3 m"),
        ([math("sSup", e="2", sup="n+1")], "2^(n+1)"),
        ([math("sSup", e=HALF, sup="2")], "(1/2)^2"),
        ([math("sSub", e="101", sub="2")], "101_2"),
        ([math("sSub", e="H", sub="2"), "O"], "H2O"),
        ([math("sSubSup", e="x", sub="1", sup="2")], "x_1^2"),
        ([math("sPre", sub="6", sup="14", e="C")], "_6^14C"),
        (["2", math("rad", deg="", e="3"), "5"], "2√3 5"),
        ([math("rad", deg="5", e="32")], "32^(1/5)"),
        ([math("d", '<m:dPr><m:sepChr m:val=","/></m:dPr>', math("e", "1"), math("e", "500"))], "(1, 500)"),
        (["3", math("d", '<m:dPr><m:begChr m:val=""/><m:endChr m:val=""/></m:dPr>', e="4")], "3 4"),
        ([math("nary", '<m:naryPr><m:chr m:val="∑"/></m:naryPr>', sub="i=1", sup="10", e="2i")], "∑_(i=1)^10 2i"),
        ([math("nary", sub="0", sup="1", e="x")], "∫_0^1 x"),
        ([math("func", fName=math("sSub", e="log", sub="10"), e="100")], "log10 100"),
        ([math("m", *[math("mr", math("e", "1"), math("e", "2"))] * 2)], "1, 2; 1, 2"),
        ([math("eqArr", math("e", "x=1"), math("e", "2y=4"))], "x=1; 2y=4"),
        (["7", f"<w:del>{HALF}</w:del>"], "7"),
    ],
)
def test_an_equation_keeps_its_numbers_apart(read, parts, expected):
    assert read(paragraph("It is ", math("oMath", *parts), ".")) == f"It is {expected}."


def test_an_equation_stays_apart_from_a_number_beside_it(read):
    assert read(paragraph("Add 3", math("oMath", HALF), "cups")) == "Add 3 1/2 cups"


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (["10", run("6", styled("Power"))], "10^6"),
        (["10", run("6", styled("Power") + '<w:vertAlign w:val="baseline"/>')], "106"),
        (["10", run("6", '<w:position w:val="6"/>'), " l"], "10^6 l"),
        (["10", run("6", '<w:position w:val="3pt"/>')], "10^6"),
        ([run("10", '<w:position w:val="6"/>'), run("6", '<w:position w:val="6"/>')], "106"),
        (["19", run("32", '<w:position w:val="1"/>')], "1932"),
        (["10", run("–", RAISED), run("1", RAISED), run("2", styled("Up"))], "10^−12"),
        (["10", run("3", RAISED), "5 times"], "10^3 5 times"),
        (["the 1", run("st", RAISED), " CO", run("2", LOWERED)], "the 1st CO2"),
        (["3", run("1", RAISED), "/", run("2", LOWERED), " miles"], "3 1/2 miles"),
        (["40", run("2", styled("Funotenzeichen")), " boats"], "40 boats"),
        (["40 m", run("2", styled("Funotenzeichen"))], "40 m^2"),
        (["10", '<w:r><w:footnoteReference w:customMarkFollows="1"/><w:t>2</w:t></w:r>', " boats"], "10 boats"),
        (["in 1932", run("2", RAISED), " and 4,200", run("3,4", RAISED)], "in 1932 and 4,200"),
        (["40", "<w:r><w:instrText>NOTEREF _Ref1</w:instrText></w:r>", run("2", RAISED), " boats"], "40 boats"),
        (["It sank.", "<w:r><w:footnoteReference/></w:r>", run("2", RAISED)], "It sank."),
        (["19", "<w:r><w:drawing><anchor/></w:drawing></w:r>", "32"], "1932"),
        (["It sank.", run("1–3", RAISED)], "It sank."),
    ],
)
def test_raised_numbers_are_powers_or_footnote_marks(read, runs, expected):
    assert read(paragraph(*runs)) == expected


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (['<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>', "5"], "≥5"),
        (['<w:r><w:sym w:font="Symbol" w:char="00B1"/></w:r>', "5"], "±5"),
        (["5", '<w:r><w:sym w:font="Calibri" w:char="2013"/></w:r>', "7"], "5–7"),
        (["5", '<w:r><w:sym w:font="Webdings" w:char="F034"/></w:r>', "7"], "5 7"),
        (["7 ", run("m", styled("Greek")), "g"], "7 µg"),
        (['<w:pPr><w:pStyle w:val="Greek"/></w:pPr>', "m", run("g", '<w:rFonts w:ascii="Arial"/>')], "µg"),
        ([run("\uf0a3", SYMBOL), "5 \uf06dg"], "≤5 µg"),
        ([run("7 µ", SYMBOL), run("mg", '<w:rFonts w:cs="Symbol"/>')], "7 µmg"),
        ([r'<w:r><w:instrText>SYMBOL 109 \f "Symbol" \s 12</w:instrText></w:r>', "g"], "µg"),
    ],
)
def test_the_symbol_font_gives_the_characters_that_it_shows(read, runs, expected):
    assert read(paragraph(*runs)) == expected


def test_merged_cells_and_headers_go_with_each_of_their_rows(tmp_path):
    rows = [["Pier", "Berth", "2023", ""], ["", "", "Boats", "Fees"], ["North", "A", "4", "90"], ["", "B", "6", "75"]]
    document = docx.Document()
    grid = document.add_table(4, 4)
    for first, last in [((0, 0), (1, 0)), ((0, 1), (1, 1)), ((0, 2), (0, 3)), ((2, 0), (3, 0))]:
        grid.cell(*first).merge(grid.cell(*last))
    for row, texts in zip(grid.rows, rows, strict=True):
        for place, text in zip(row.cells, texts, strict=True):
            place.text = text or place.text
    document.save(tmp_path / "a.docx")
    assert read_word(tmp_path / "a.docx").text.split("\n\n") == [
        "Pier: North; Berth: A; 2023 Boats: 4; 2023 Fees: 90",
        "Pier: North; Berth: B; 2023 Boats: 6; 2023 Fees: 75",
    ]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            [['<w:trPr><w:gridBefore w:val="1"/></w:trPr>', "2023", "2024"], ["North", "4", "6"]],
            ["North; 2023: 4; 2024: 6"],
        ),
        (
            [[span("Moorings", 3)], ["Pier", "Boats", "Fees"], [span("West", 3)], ["North", "4", "90"]],
            ["Moorings", "West", "West; Pier: North; Boats: 4; Fees: 90"],
        ),
        (
            [["<w:trPr><w:tblHeader/></w:trPr>", "Hull", "5", "10"], ["Oak", span("80", 2)]],
            ["Hull: Oak; 5 / 10: 80"],
        ),
        (
            [["Pier", "Boats", "Fees"], [span("West", 3)], ["North", "shut", "waived"], ["South", "6", "75"]],
            ["West", "West; Pier: North; Boats: shut; Fees: waived", "West; Pier: South; Boats: 6; Fees: 75"],
        ),
        ([["North", "4", "90"], [cell("", "<w:vMerge/>"), "6", "75"]], ["North; 4; 90", "North; 6; 75"]),
        ([[span("Pier", 2), "Boats"], ["North", span("4", 2)]], ["Pier | Boats", "North | 4"]),
        ([[span("Pier", 2_000_000_000)], ["North", "4"]], ["Pier", "North: 4"]),
        (
            [["North", cell("", inner=table(["Monday", "9"], ["Friday", "5"]))]],
            ["North", "North | Monday | 9", "North | Friday | 5"],
        ),
    ],
    ids=["gridBefore", "subheading", "marked header", "words", "no header", "only widths", "huge span", "nested"],
)
def test_a_table_keeps_each_value_with_its_row_and_column(read, rows, expected):
    assert read(table(*rows)).split("\n\n") == expected


def test_repeating_headers_never_takes_a_document_past_its_limit(read, monkeypatch):
    body = table([span("Moorings", 2)], ["Name of the pier", "Number of boats"], *[["North", "4"]] * 20)
    assert "Name of the pier: North" in read(body)
    monkeypatch.setattr(word, "MAX_DOCUMENT_CHARS", 400)
    assert read(body).count("North | 4") == 20


@pytest.mark.parametrize("names", [TRANSITIONAL, STRICT])
def test_strict_and_transitional_files_read_alike(read, names):
    box = f"<w:txbxContent>{paragraph('Boxed.')}</w:txbxContent>"
    drawing = f"<w:r><w:drawing>{box}<Fallback>{box}</Fallback></w:drawing></w:r>"
    body = paragraph("10", run("6", styled("Up")), drawing, run("x", "<w:vanish/>")) + paragraph(math("oMath", HALF))
    notes = f"<w:footnote>{paragraph('A note.')}</w:footnote>"
    assert read(body, notes=notes, names=names) == "10^6\n\n1/2\n\nBoxed.\n\nA note."


@pytest.mark.parametrize(
    ("part", "piece", "times", "message"),
    [
        ("body", "<w:p/>", 800_000, "1,500,000 XML tags"),
        ("notes", "<w:p/>", 800_000, "1,500,000 XML tags"),
        ("styles", "<w:style/>", 1_600_000, "3,000,000 XML tags"),
        ("body", "<w:p></w:p>", 1_100_000, "1,000,000 paragraphs"),
        ("body", "<w:bookmarkEnd/>", 600_000, "1,000,000 XML tags, with little"),
    ],
)
def test_markup_with_nothing_in_it_is_refused(read, part, piece, times, message):
    with pytest.raises(InputError, match=message):
        read(**{"body": paragraph("Text."), part: piece * times})


def test_deep_nesting_and_endless_paragraphs_are_refused(read, monkeypatch):
    with pytest.raises(InputError, match="cannot be opened as a Word document"):
        read("<w:sdt>" * 3_000 + "</w:sdt>" * 3_000)
    monkeypatch.setattr(office, "MAX_TAGS_AT_ONCE", 10_000)
    with pytest.raises(InputError, match="one row, paragraph or other piece"):
        read(paragraph("<w:r/>" * 100_000))


def test_a_document_with_text_may_go_past_the_limits_on_bare_markup(read, monkeypatch):
    for limit in ("FREE_TAGS", "TAGS_WITHOUT_TEXT", "MAX_TAGS_AT_ONCE"):
        monkeypatch.setattr(office, limit, 20_000)
    texts = [f"Boat {number**3} is in." for number in range(5_000)]
    assert read(table([cell("", inner="".join(map(paragraph, texts)))])) == " ".join(texts)
