"""One article as people save it."""

import html
import textwrap

import docx
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate

HEADLINE = "The Marrow Bay bridge"
DECIDING = "The bridge opened to traffic in March 1932, after six years of work by the town’s own engineers."
PARAGRAPHS = [
    "Marrow Bay lies on both sides of a narrow harbour. For a century its people crossed by ferry, or walked for an "
    "hour around the marsh. Dr. Lee first proposed a fixed crossing to the council.",
    "Building it",
    "Steel came by rail from the north, and stone from a quarry above the café on the hill. Storms stopped the work "
    f"twice, and a well-known strike stopped it for a third time. {DECIDING} It is painted grey.",
    "Drivers pay a toll of two pounds. Walkers and cyclists pay nothing, and use a path on the seaward side.",
]
PAGE = """<!doctype html><html><head><title>{0} | The Gazette</title><style>p {{ color: red }}</style></head>
<body class="has-sidebar"><header><a href="/">The Gazette</a> News since 1870</header>
<ul><li><a href="/a">Sport</a> | <a href="/b">Weather</a></ul>
<div id="cookie-bar" class="cookie-bar">We use cookies.</div>
<{2} class="with-sidebar"><h1>{0}</h1>{1}<div class="share-tools">Share this story.</div></{2}>
<aside><p>The bridge opened in 1950, says a reader.</p></aside>
<footer><p>All rights reserved.</p></footer></body></html>"""


def save_txt(path, paragraphs=PARAGRAPHS, width=10**9):
    wrapped = (textwrap.fill(text, width, break_on_hyphens=False) for text in [HEADLINE, *paragraphs])
    path.write_text("\n\n".join(wrapped), encoding="utf-8")


def save_html(path, paragraphs=PARAGRAPHS, wrapper="article"):
    body = "\n".join(f"<p>{html.escape(text)}</p>" for text in paragraphs).replace("March", '<a href="/m">March</a>\n')
    path.write_text(PAGE.format(HEADLINE, body, wrapper), encoding="utf-8")


def save_docx(path, paragraphs=PARAGRAPHS):
    document = docx.Document()
    document.add_heading(HEADLINE)
    for text in paragraphs:
        document.add_paragraph(text)
    document.save(path)


def save_pdf(path, paragraphs=PARAGRAPHS, size=(330, 250), **options):
    """Its pages are so small that a sentence runs over from one to the next, between a footer and a header."""

    def decorate(canvas, document):
        canvas.setFont("Helvetica", 7)
        canvas.drawString(20, size[1] - 15, "The Gazette, printed 1/2/2026")
        canvas.drawString(150, 10, str(document.page))

    styles = getSampleStyleSheet()
    story = [Paragraph(html.escape(text), styles["BodyText"]) for text in paragraphs]
    margins = dict.fromkeys(["leftMargin", "rightMargin", "topMargin", "bottomMargin"], 45)
    document = SimpleDocTemplate(str(path), pagesize=size, **margins, **options)
    document.build([Paragraph(HEADLINE, styles["Heading1"]), *story], onFirstPage=decorate, onLaterPages=decorate)


FORMS = {
    "plain.txt": save_txt,
    "wrapped.txt": lambda path: save_txt(path, width=40),
    "marked.html": save_html,
    "unmarked.html": lambda path: save_html(path, wrapper="div"),
    "article.pdf": save_pdf,
    "article.docx": save_docx,
}
