"""Struck-out text is left out of a PDF, and no other line takes text with it."""

import pytest
from drawn_pdf import drawn, flowed, para, placed, prose, sentences, write
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName
from reportlab.pdfbase.pdfmetrics import stringWidth

TEXT = "A berth costs 18 24 pence a night."


@pytest.fixture
def pdf(tmp_path):
    return tmp_path / "a.pdf"


def span(part, text=TEXT, x=70):
    start = x + stringWidth(text[: text.index(part)], "Helvetica", 10)
    return start, start + stringWidth(part, "Helvetica", 10)


def annotate(canvas, left, right, kind="StrikeOut", quads=True, flags=0):
    entries = {"Subtype": PDFName(kind), "Rect": PDFArray([left, 397, right, 409]), "F": flags}
    if quads:
        entries |= {"QuadPoints": PDFArray([left, 409, right, 409, left, 397, right, 397])}
        entries |= {"Rect": PDFArray([0, 0, 500, 500])}
    canvas._addAnnotation(PDFDictionary(entries))


def two_bars(canvas, left, right):
    path = canvas.beginPath()
    path.rect(left, 401.5, right - left, 0.5)
    path.rect(left, 404, right - left, 0.5)
    canvas.drawPath(path, stroke=0, fill=1)


def in_a_form(canvas, left, right):
    canvas.beginForm("mark")
    canvas.line(0, 6, 2 * (right - left), 6)
    canvas.endForm()
    canvas.translate(left, 400)
    canvas.scale(0.5, 0.5)
    canvas.doForm("mark")


STRIKES = {
    "line": lambda canvas, left, right: canvas.line(left, 403, right, 403),
    "line by eye": lambda canvas, left, right: canvas.line(left - 2, 403.4, right + 2, 403),
    "rectangle": lambda canvas, left, right: canvas.rect(left, 402.5, right - left, 0.7, stroke=0, fill=1),
    "double line": lambda canvas, left, right: canvas.lines([(left, y, right, y) for y in (402, 404)]),
    "double bar": two_bars,
    "form": in_a_form,
    "annotation": annotate,
    "annotation without corners": lambda *where: annotate(*where, quads=False),
}


@pytest.mark.parametrize("strike", STRIKES)
@pytest.mark.parametrize("angle", [0, 90, 180, 270])
def test_a_struck_out_figure_is_left_out(pdf, strike, angle):
    def page(canvas):
        canvas.setPageSize((600, 600))
        if strike.startswith("annotation"):  # it is placed on the page, whatever the canvas's matrix
            canvas.setPageRotation(angle)
        else:
            canvas.translate(300, 300)
            canvas.rotate(angle)
            canvas.translate(-300, -300)
        write(canvas, [(70, 400, TEXT)])
        STRIKES[strike](canvas, *span("18"))

    assert sentences(drawn(pdf, page)) == ["A berth costs 24 pence a night."]


def test_a_sentence_goes_on_past_struck_out_lines_digits_and_scripts(pdf):
    long = f"<strike>{' '.join(prose(4))} It held 10<super>6</super> litres of H<sub>2</sub>O</strike>"
    story = [
        f"The quay takes {long} 64 boats. {prose(1, 5)[0]}",
        "<strike>Nets may be dried here.</strike>",
        "It has <strike>7</strike>9 cranes and is <strike>un</strike>safe for <u>CO<sub>2</sub> tanks</u>.",
        para("Open <strike>never </strike>daily.", fontSize=40, leading=50),
    ]
    assert sentences(flowed(pdf, *story)) == [
        "The quay takes 64 boats.",
        prose(1, 5)[0],
        "It has 9 cranes and is safe for CO2 tanks.",
        "Open daily.",
    ]


def test_a_table_loses_its_struck_out_rows_and_figures(pdf):
    def page(canvas):
        rows = [["Boat", "Crew", "Tons"], ["Tern", "4 5", "9"], ["Auk", "6", "12"], ["Gull", "7", "14"]]
        write(canvas, placed(rows, [70, 200, 300]))
        canvas.lines([(200, 687, 205.6, 687), (70, 671, 311.1, 671)])

    assert sentences(drawn(pdf, page)) == ["Boat: Tern; Crew: 5; Tons: 9", "Boat: Gull; Crew: 7; Tons: 14"]


def thick_pen(canvas, left, right):
    canvas.setLineWidth(9)
    canvas.line(left, 403, right, 403)


OTHER_MARKS = {
    "underline": lambda canvas, left, right: canvas.line(left, 399, right, 399),
    "bar of a fraction": lambda canvas, left, right: canvas.line(left, 408.5, right, 408.5),
    "gridline": lambda canvas, *_: canvas.line(20, 403, 500, 403),
    "dashes": lambda canvas, left, _: canvas.lines([(left + n, 403, left + n + 5.6, 403) for n in range(-99, 300, 11)]),
    "leader": lambda canvas, *_: canvas.line(span("night.")[1], 403, 500, 403),
    "marker of a chart": lambda canvas, left, _: canvas.line(left + 2, 403, left + 7, 403),
    "box": lambda canvas, left, right: canvas.rect(left, 398, right - left, 11),
    "highlight": lambda canvas, left, right: canvas.rect(left, 398, right - left, 10, stroke=0, fill=1),
    "low highlight": lambda canvas, left, right: canvas.rect(left, 400, right - left, 4, stroke=0, fill=1),
    "highlighter": thick_pen,
    "other annotation": lambda *where: annotate(*where, kind="Highlight"),
    "hidden annotation": lambda *where: annotate(*where, flags=2),
}


@pytest.mark.parametrize("mark", OTHER_MARKS)
def test_other_marks_lose_no_text(pdf, mark):
    def page(canvas):
        write(canvas, [(70, 400, TEXT)])
        OTHER_MARKS[mark](canvas, *span("18"))

    assert sentences(drawn(pdf, page)) == [TEXT]


def test_the_labels_along_a_flat_curve_are_kept(pdf):
    def page(canvas):
        for x in (100, 200, 300):
            canvas.drawCentredString(x, 400, "36")
        canvas.line(100, 404, 300, 404)

    assert sentences(drawn(pdf, page)) == ["36 36 36"]
