"""A PDF's sentences come out whole, past columns, footnotes and headers, and with their numbers right."""

from textwrap import wrap

import pytest
from drawn_pdf import drawn, flowed, paged, para, placed, prose, sentences, stacked, write
from PIL import Image
from reportlab.lib.utils import ImageReader

from derec_pipeline.files.readers.pdf import glyphs as pdf_glyphs
from derec_pipeline.files.readers.pdf import pages as pdf_pages
from derec_pipeline.files.readers.pdf import read_pdf

TITLE = "News from the harbour, the lighthouse and the fish market"
OPEN, REST = "The new breakwater, which took the masons two summers to build, will shelter", "all 64 boats."


@pytest.fixture
def pdf(tmp_path):
    return tmp_path / "a.pdf"


@pytest.mark.parametrize("order", ["columns", "rows", "backwards"])
@pytest.mark.parametrize(("count", "width"), [(2, 46), (3, 29)])
def test_columns_are_read_one_after_another(pdf, count, width, order):
    lines = wrap(" ".join(prose(11)), width)
    height = -(-len(lines) // count)
    columns = [stacked(lines[n * height : (n + 1) * height], 60 + n * 480 / count) for n in range(count)]
    items = [item for column in (columns[::-1] if order == "backwards" else columns) for item in column]
    if order == "rows":
        items.sort(key=lambda item: -item[1])
    closing = (60, 680 - 13 * height, "Printed in Eastby.")
    assert sentences(drawn(pdf, [(60, 740, TITLE, 16), *items, closing])) == [TITLE, *prose(11), closing[2]]


def test_a_table_in_one_column_does_not_take_in_the_other(pdf):
    left = stacked(wrap(" ".join(prose(3)), 46))
    table = placed([["Boat", "Crew"], ["Tern", "4"], ["Auk", "6"], ["Skua", "3"]], [330, 430], step=13)
    rows = ["Boat: Tern; Crew: 4", "Boat: Auk; Crew: 6", "Boat: Skua; Crew: 3"]
    assert sentences(drawn(pdf, left + table)) == [*prose(3), *rows]


@pytest.mark.parametrize(
    ("marked", "read"),
    [
        ("It holds 10<super>6</super> litres.", "It holds 10^6 litres."),
        ("It holds 10<super size=10 rise=4>6</super> litres.", "It holds 10^6 litres."),
        ("It is 2 × 10<super>-3</super> of 40 m<super>2</super>.", "It is 2 × 10^-3 of 40 m^2."),
        ("It is 2<super>n</super> on the 1<super>st</super> of May.", "It is 2^n on the 1st of May."),
        ("The CO<sub>2</sub> in H<sub>2</sub>O is 101<sub>2</sub> now.", "The CO2 in H2O is 101_2 now."),
        ("It rose 3<super>1</super>/<sub>2</sub> feet.", "It rose 3 1/2 feet."),
        ("It had 5 μg and ≥ 2 α rays.", "It had 5 µg and ≥ 2 α rays."),
        ("It sank.<super>12</super> Nobody drowned.", "It sank. Nobody drowned."),
        ("It held salt, <super>131</super>I and tar.", "It held salt, 131I and tar."),
        ("It has 2,500<super>2</super> cells.", "It has 2,500^2 cells."),
        ("It costs £12<super>50</super> of $10<super>12</super>.", "It costs £12.50 of $10^12."),
    ],
)
def test_raised_and_lowered_text_keeps_its_meaning(pdf, marked, read):
    assert read_pdf(flowed(pdf, marked)).text == read


def test_a_stacked_fraction_is_written_with_a_slash(pdf):
    items = [(70, 700, "It rose 3"), (109, 704, "1", 7), (109, 697, "2", 7), (117, 700, "feet.")]
    assert sentences(drawn(pdf, items)) == ["It rose 3 1/2 feet."]


def with_mapped_font(pdf, content, font, mapping):
    """A page in Helvetica, /A, and in a font /B whose "m" stands for these UTF-16 codes."""
    table = b"1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfchar <6D> <%s> endbfchar" % mapping
    fonts = b"/A<<%(t)s/Helvetica>>/B<<%(t)s/%(f)s/ToUnicode 5 0 R>>" % {
        b"t": b"/Type/Font/Subtype/Type1/BaseFont",
        b"f": font,
    }
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<<%s>>>>>>" % fonts,
        *(b"<</Length %d>>\nstream\n%s\nendstream" % (len(stream), stream) for stream in (content, table)),
    ]
    body = b"".join(b"%d 0 obj %s endobj\n" % item for item in enumerate(objects, 1))
    pdf.write_bytes(b"%PDF-1.4\n" + body + b"trailer <</Root 1 0 R>>")
    return read_pdf(pdf).text


def test_the_symbol_font_s_private_codes_are_read(pdf):
    content = b"BT /A 10 Tf 70 700 Td (It had 5 ) Tj /B 10 Tf (m) Tj /A 10 Tf (g.) Tj ET"
    assert with_mapped_font(pdf, content, b"Symbol", b"F06D") in ("It had 5 μg.", "It had 5 µg.")


@pytest.mark.parametrize(("mapping", "shown"), [(b"D835DC65", "𝑥𝑥"), (b"0093", "")], ids=["astral", "control"])
def test_a_power_is_found_after_characters_that_pdfium_counts_oddly(pdf, mapping, shown):
    content = b"BT /B 10 Tf 70 700 Td (mm) Tj /A 10 Tf (It is 10) Tj 4 Ts (6) Tj 0 Ts ( now.) Tj ET"
    assert with_mapped_font(pdf, content, b"Times-Roman", mapping) == f"{shown}It is 10^6 now."


def test_justified_prose_in_a_narrow_column_is_no_table(pdf):
    column = para(" ".join(prose(12)), alignment=4, fontName="Courier")
    assert sentences(flowed(pdf, column, pagesize=(290, 842))) == prose(12)


def paragraph_at(canvas, text, y, **style):
    paragraph = para(text, **style)
    paragraph.wrap(450, 100)
    paragraph.drawOn(canvas, 70, y)


@pytest.mark.parametrize("rest", [REST, "Eastby and its 64 boats."])
@pytest.mark.parametrize(
    ("mark", "label"), [("2", "<super>2</super>"), ("2", "<super>2</super> "), ("2", "2. "), ("*", "* "), ("a", "a ")]
)
def test_a_footnote_is_kept_on_its_page_and_out_of_the_sentence(pdf, mark, label, rest):
    def first(canvas):
        paragraph_at(canvas, f"The quay has 4,200<super>{mark}</super> bollards on 90 m<super>2</super>. " * 1, 130)
        write(canvas, [(70, 120, f"It is old. {OPEN}")])
        paragraph_at(canvas, f"{label}Those that are broken are not counted.", 80, fontSize=8)

    assert paged(drawn(pdf, first, stacked([f"{rest} It is grey."]))) == [
        ("The quay has 4,200 bollards on 90 m^2.", 1),
        ("It is old.", 1),
        ("Those that are broken are not counted.", 1),
        (f"{OPEN} {rest}", 1),
        ("It is grey.", 2),
    ]


def test_the_mark_of_an_endnote_is_no_power(pdf):
    notes = stacked(["Notes", "1. Children are not counted."])
    found = sentences(drawn(pdf, lambda canvas: paragraph_at(canvas, "It had 950<super>1</super> guests.", 700), notes))
    assert found[0] == "It had 950 guests."


@pytest.mark.parametrize(
    "headers",
    [
        ["", "Works in the lower town"],
        [TITLE, TITLE],
        ["Harbour Trust", "Yearly report"] * 4,
        ["1 The fleet"] * 2 + ["2 The catch"] * 2 + ["3 The dues"] * 2 + ["4 The plans"] * 2,
        ["Not to be copied."] * 3,
    ],
    ids=["once", "two pages", "alternating", "chapters", "a sentence"],
)
@pytest.mark.parametrize(("y", "size"), [(800, 8), (735, 10)])
def test_a_running_header_never_stands_inside_a_sentence(pdf, headers, y, size):
    lines = wrap(" ".join(prose(4 * len(headers))), 70)
    height = -(-len(lines) // len(headers))
    pages = [
        [(70, y, header, size), *stacked(lines[n * height : (n + 1) * height]), (300, 110, str(n + 1))]
        for n, header in enumerate(headers)
    ]
    found = sentences(drawn(pdf, *pages))
    assert [sentence for sentence in found if sentence not in headers] == prose(4 * len(headers))
    assert all(found.count(header) <= (size == 10 or header.endswith(".") or "" in headers) for header in headers)


def test_a_table_at_the_top_of_a_page_waits_for_the_sentence_to_end(pdf):
    table = placed([["Boat", "Crew"], ["Tern", "4"], ["Auk", "6"]], [70, 200], top=680)
    second = [(70, 700, "Table 1: Crews."), *table, (70, 600, f"{REST} It is grey.")]
    assert paged(drawn(pdf, [(70, 200, OPEN)], second)) == [
        (f"{OPEN} {REST}", 1),
        ("Table 1: Crews.", 2),
        ("Boat: Tern; Crew: 4", 2),
        ("Boat: Auk; Crew: 6", 2),
        ("It is grey.", 2),
    ]


def test_pages_without_a_text_layer_are_named_and_blank_ones_are_not(pdf, monkeypatch):
    monkeypatch.setenv("PATH", "")

    def scan(canvas):
        canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 500, 700)

    def outlines(canvas):
        for n in range(100):
            canvas.circle(70 + 4 * n, 700, 3, fill=1)

    def garbled(canvas):
        write(canvas, stacked(["中文" * 15]))  # the font lacks these, so it draws blocks

    text = stacked(["It opened."])
    remark = read_pdf(drawn(pdf, text, scan, scan, [], outlines, garbled)).remark
    assert "no text layer on pages 2-3, 5," in remark
    assert "no readable text layer on page 6:" in remark
    assert read_pdf(drawn(pdf, text, [])).remark is None


def test_a_page_too_crowded_to_lay_out_keeps_its_text_and_is_named(pdf, monkeypatch):
    monkeypatch.setattr(pdf_glyphs, "MAX_PAGE_RUNS", 3)
    article = read_pdf(drawn(pdf, stacked(["It opened."]), stacked(prose(4))))
    assert article.text.split() == " ".join(["It opened.", *prose(4)]).split()
    assert "line by line on page 2," in article.remark


def test_pages_past_a_file_s_share_of_layout_keep_their_text_and_are_named(pdf, monkeypatch):
    monkeypatch.setattr(pdf_pages, "_MAX_WORK", 1)
    article = read_pdf(drawn(pdf, *(stacked([sentence]) for sentence in prose(3))))
    assert article.text.split() == " ".join(prose(3)).split()
    assert "line by line on pages 2-3," in article.remark


def test_a_power_that_is_drawn_last_is_read_in_its_place(pdf):
    items = [(70, 700, "It holds 10"), (124, 700, "litres."), (70, 687, "It is large."), (116.2, 704, "6", 7)]
    assert sentences(drawn(pdf, items)) == ["It holds 10^6 litres.", "It is large."]


def test_a_note_whose_number_touches_it_is_kept_out_of_two_columns(pdf):
    marked = [(70, 300, "It is old."), (108.5, 304, "7", 6)]
    left = [*marked, *stacked(wrap(OPEN, 42), top=287), (70, 100, "7Nobody knows how old.", 8)]
    found = sentences(drawn(pdf, [*left, (330, 700, f"{REST} It is grey.")]))
    assert found == ["It is old.", "Nobody knows how old.", f"{OPEN} {REST}", "It is grey."]


def test_the_mark_of_a_reference_that_is_listed_over_the_page_is_no_power(pdf):
    def text(canvas):
        paragraph_at(canvas, "It had 4,200<super>2-3</super> guests on 2,500<super>4</super> feet.", 700)

    listed = stacked(["References", "1. Marsh, Tides."]), stacked(["2. Reed, Eels.", "3. Wren, Lamps."])
    assert sentences(drawn(pdf, text, *listed))[0] == "It had 4,200 guests on 2,500^4 feet."


def test_a_note_as_large_as_the_prose_is_told_by_its_rule(pdf):
    note = "1. The stone came by barge."

    def first(canvas):
        write(canvas, [*stacked([prose(1)[0], OPEN], top=150), (70, 100, note)])
        canvas.line(70, 115, 190, 115)

    assert paged(drawn(pdf, first, stacked([REST]))) == [(prose(1)[0], 1), (note, 1), (f"{OPEN} {REST}", 1)]


@pytest.mark.parametrize("rest", ["quarry in May.", "Norcove in May."])
def test_a_note_that_runs_over_the_page_is_whole(pdf, rest):
    start = "* The stone for the whole of the work was brought round by barge from"
    first = [*stacked(prose(2)), (70, 100, start, 8)]
    second = [*stacked(prose(2, 2)), (70, 100, f"{rest} It was dear.", 8)]
    assert paged(drawn(pdf, first, second))[2:] == [
        (f"{start} {rest}", 1),
        *((sentence, 2) for sentence in prose(2, 2)),
        ("It was dear.", 2),
    ]


@pytest.mark.parametrize("xs", [[60, 150, 400], [60, 275, 400]], ids=["a gap at the gutter", "a header across it"])
def test_a_table_between_two_column_text_keeps_every_row(pdf, xs):
    def columns(start, top):
        lines = wrap(" ".join(prose(6, start)), 46)
        return stacked(lines[:6], 60, top) + stacked(lines[6:], 310, top)

    table = placed([["Boat", "Crew aboard", "Tons"], ["Tern", "4", "9"], ["Auk", "6", "12"]], xs, top=600)
    rows = ["Boat: Tern; Crew aboard: 4; Tons: 9", "Boat: Auk; Crew aboard: 6; Tons: 12"]
    assert sentences(drawn(pdf, columns(0, 700) + table + columns(6, 550))) == [*prose(6), *rows, *prose(6, 6)]


@pytest.mark.parametrize("width", [135, 150, 165])
def test_the_wide_spaces_of_justified_lines_make_no_columns(pdf, width):
    said = [
        "The Commissioners approved 1,250 internationally recognised qualifications in 2019 Northumberland.",
        "Responsibilities for infrastructure cost £4.2m notwithstanding 40 Parliamentary recommendations.",
    ]
    flowed(pdf, para(" ".join(said * 3), alignment=4), pagesize=(width + 156, 800))
    assert sentences(pdf) == said * 3


def test_a_sentence_goes_on_over_columns_of_one_line(pdf):
    left, right = "Dock Street quay is to be rebuilt in May, and then", "Reed Brothers will hire forty"
    items = [
        (70, 712, "The board said on Monday that the"),
        (70, 700, left),
        (325, 700, right),
        (325, 688, "Dutch masons."),
    ]
    assert sentences(drawn(pdf, items)) == [" ".join(item[2] for item in items)]
