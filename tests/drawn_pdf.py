"""Small PDFs for the tests of their layout."""

from bisect import bisect_right
from itertools import count

from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate

from derec_pipeline.files.readers.pdf import read_pdf
from derec_pipeline.inference.sentences import split_sentences, unwrap

_PATTERNS = [
    "The coach to Otter Bay leaves {} times a week from the yard behind the Corn Hall.",
    "A basket of eels fetched {} pence at the auction, which is less than in any other year.",
    "The lamp on Skerry Point was lit on {} nights while the keeper was away.",
]


def prose(length, start=0):
    return [_PATTERNS[n % 3].format(n + 10) for n in range(start, start + length)]


def para(text, **style):
    return Paragraph(text, ParagraphStyle("body", spaceAfter=8, **style))


def flowed(path, *story, **options):
    SimpleDocTemplate(str(path), **options).build([para(part) if isinstance(part, str) else part for part in story])
    return path


def drawn(path, *pages):
    """Each page is a function of the canvas, or a list of (x, y, text), with a size and a font if wanted."""
    canvas = Canvas(str(path))
    for page in pages:
        if callable(page):
            page(canvas)
        else:
            write(canvas, page)
        canvas.showPage()
    canvas.save()
    return path


def write(canvas, items):
    for x, y, text, *style in items:
        size, font = (*style, *(10, "Helvetica")[len(style) :])
        canvas.setFont(font, size)
        canvas.drawString(x, y, text)


def stacked(lines, x=70, top=700, step=13, *style):
    return [(x, y, line, *style) for line, y in zip(lines, count(top, -step))]


def placed(rows, xs, top=700, step=16, *style):
    levels = zip(rows, count(top, -step))
    return [(x, y, cell, *style) for row, y in levels for x, cell in zip(xs, row, strict=True) if cell]


def paged(path):
    """Each sentence, with its page."""
    article = read_pdf(path)
    spans = split_sentences(article.text)
    return [(unwrap(article.text[start:end]), bisect_right(article.page_starts, start)) for start, end in spans]


def sentences(path):
    return [sentence for sentence, _ in paged(path)]
