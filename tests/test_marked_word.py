import random
import re
import zipfile
from io import BytesIO
from itertools import pairwise

import docx
import pytest
from lxml import etree

from derec_pipeline.files.readers.word import read_word
from derec_pipeline.files.results.marked_word import Comment, marked_word, parts, plain
from derec_pipeline.inference.errors import InputError
from derec_pipeline.inference.sentences import split_sentences

TRANSITIONAL = "http://schemas.openxmlformats.org/{}/2006/{}"
STRICT = "http://purl.oclc.org/ooxml/{}/{}"
PACKAGE = "http://schemas.openxmlformats.org/package/2006/"
TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.{}+xml"
RAISED, LOWERED = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
NOTE = '<w:r><w:footnoteReference w:id="2"/></w:r>'
MERGE, MERGED = '<w:vMerge w:val="restart"/>', "<w:vMerge/>"


@pytest.fixture
def write(tmp_path):
    def write(body, names=TRANSITIONAL, **others):
        spaces = (
            f'xmlns:w="{names.format("wordprocessingml", "main")}" xmlns:m="{names.format("officeDocument", "math")}"'
        )

        def links(**targets):
            kind = names.format("officeDocument", "relationships")
            entries = (f'<Relationship Id="{key}" Type="{kind}/{key}" Target="{to}"/>' for key, to in targets.items())
            return f'<Relationships xmlns="{PACKAGE}relationships">{"".join(entries)}</Relationships>'

        kinds = {"document": "document.main", **{name: name for name in others}}
        types = "".join(
            f'<Override PartName="/word/{n}.xml" ContentType="{TYPE.format(k)}"/>' for n, k in kinds.items()
        )
        with zipfile.ZipFile(tmp_path / "draft.docx", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("[Content_Types].xml", f'<Types xmlns="{PACKAGE}content-types">{types}</Types>')
            archive.writestr("_rels/.rels", links(officeDocument="word/document.xml"))
            archive.writestr("word/document.xml", f"<w:document {spaces}><w:body>{body}</w:body></w:document>")
            archive.writestr("word/media/picture.png", bytes(range(256)))
            if others:
                archive.writestr("word/_rels/document.xml.rels", links(**{name: f"{name}.xml" for name in others}))
            for name, content in others.items():
                archive.writestr(f"word/{name}.xml", f"<w:{name} {spaces}>{content}</w:{name}>")
        return tmp_path / "draft.docx"

    return write


def run(text, formats=""):
    return f'<w:r><w:rPr>{formats}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def within(name, *content):
    return f"<w:{name}>{''.join(part if part.startswith('<') else run(part) for part in content)}</w:{name}>"


def paragraph(*content):
    return within("p", *content)


def cell(text, properties="", inner=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(text)}{inner}</w:tc>"


def table(*rows):
    return within("tbl", *(within("tr", *(c if c.startswith("<") else cell(c) for c in row)) for row in rows))


def field(instruction, result):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{run(result)}{end}"


def part(data, name):
    return etree.fromstring(zipfile.ZipFile(BytesIO(data)).read(f"word/{name}.xml"))


def name_of(element):
    return etree.QName(element).localname


def value(element, name):
    return element.get(etree.QName(etree.QName(element).namespace, name))


def anchored(data):
    """The text within each comment's range, and what the comment says."""
    covered, active, references = {}, set(), []
    shown = {"tab": "\t", "br": "\n", "footnoteReference": "*", "endnoteReference": "†"}
    for element in part(data, "document").iter():
        name = name_of(element)
        if name == "commentRangeStart":
            active.add(value(element, "id"))
            covered[value(element, "id")] = ""
        elif name == "commentRangeEnd":
            active.remove(value(element, "id"))
        elif name == "commentReference":
            references.append(value(element, "id"))
        for key in active:
            covered[key] += element.text or "" if name == "t" else shown.get(name, "")
    said = {value(entry, "id"): "\n".join("".join(p.itertext()) for p in entry) for entry in part(data, "comments")}
    assert not active and sorted(references) == sorted(said)
    return [(covered[key], text) for key, text in said.items()]


def content(data):
    """Each character and other piece of a run, with its formatting and all that holds it."""
    found = []
    for element in part(data, "document").iterfind(".//{*}r/*"):
        if name_of(element) not in ("rPr", "commentReference"):
            formats = [(child.tag, child.items()) for child in element.getparent().iterfind("{*}rPr/*")]
            holders = [holder.tag for holder in element.iterancestors()]
            found += [(piece, formats, holders) for piece in element.text or [element.tag]]
    return found


def mark(path, *sentences, typed=""):
    """Comments on these sentences, or on all, and checks that nothing else has changed."""
    text = read_word(path).text
    draft = text + typed
    spans = [(draft.index(s), draft.index(s) + len(s)) for s in sentences] or split_sentences(draft)
    return mark_spans(path, draft, spans)


def mark_spans(path, draft, spans):
    data = marked_word(draft, [Comment(start, end, "Check") for start, end in spans], path)
    path.with_name("marked.docx").write_bytes(data)
    assert read_word(path.with_name("marked.docx")) == read_word(path)
    assert content(data) == content(path.read_bytes())
    return data


def covered(data):
    """For comments that are on their own words, and so quote nothing."""
    found = anchored(data)
    assert {text for _, text in found} == {"Check"}
    return [words for words, _ in found]


@pytest.mark.parametrize("names", [TRANSITIONAL, STRICT])
def test_a_run_is_split_where_its_sentences_meet(write, names):
    data = mark(write(paragraph(run("It rained. 𝒳 won 🎉 twice. It", "<w:b/>"), " rained."), names))
    assert covered(data) == ["It rained.", "𝒳 won 🎉 twice.", "It rained."]
    assert etree.QName(part(data, "comments")).namespace == names.format("wordprocessingml", "main")
    link = zipfile.ZipFile(BytesIO(data)).read("word/_rels/document.xml.rels").decode()
    assert names.format("officeDocument", "relationships/comments") in link


def test_python_docx_reads_the_comments_and_other_parts_keep_their_bytes(tmp_path):
    document = docx.Document()
    document.add_paragraph("Tea is free. Cake is not.", style="List Number")
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.save(tmp_path / "a.docx")
    data = marked_word(
        "Tea is free. Cake is not.", [Comment(13, 25, "Refuted\nSee <p> & 2", "Desk")], tmp_path / "a.docx"
    )
    opened = docx.Document(BytesIO(data))
    assert [(comment.author, comment.text) for comment in opened.comments] == [("Desk", "Refuted\nSee <p> & 2")]
    assert opened.paragraphs[0].style.name == "List Number"
    before, after = zipfile.ZipFile(tmp_path / "a.docx"), zipfile.ZipFile(BytesIO(data))
    changed = {name for name in before.namelist() if before.read(name) != after.read(name)}
    assert changed == {"[Content_Types].xml", "word/document.xml", "word/_rels/document.xml.rels"}


def test_a_sentence_that_occurs_twice_is_marked_where_it_is_meant(write):
    path = write(paragraph("Yes. Yes.") + paragraph("Yes."))
    body = part(mark_spans(path, "Yes. Yes.\n\nYes.", [(5, 9)]), "document")[0]
    assert ["".join(child.itertext()) for child in body[0]] == ["Yes. ", "", "Yes.", "", ""]
    assert len(body[1]) == 1


@pytest.mark.parametrize(
    ("middle", "sentence", "words"),
    [
        (["It is 10", run("6", RAISED), " m."], "It is 10^6 m.", "It is 106 m."),
        (["It is 10", run("–", RAISED), run("3", RAISED), "4."], "It is 10^−3 4.", "It is 10–34."),
        (["Old.", run("12", RAISED), "12 is new."], "12 is new.", "12 is new."),
        (["Add 2", run("1", RAISED), "/", run("2", LOWERED), " cups."], "Add 2 1/2 cups.", "Add 21/2 cups."),
        (["In 1990", NOTE, "20 came.", NOTE], "In 1990 20 came.", "In 1990*20 came."),
        (["<w:r><w:t>A</w:t><w:tab/><w:t>b.</w:t><w:br/><w:t>C</w:t></w:r>"], "A b.", "A\tb."),
        (
            ["It ", within("del", within("r", "<w:delText>fell</w:delText>")), within("ins", "rose. So")],
            "It rose.",
            None,
        ),
        ([run("It rose. ", "<w:vanish/>"), "It rose."], "It rose.", None),
        (["See ", within("hyperlink", "it. Then go"), "."], "Then go.", None),
        (["It is ", field("REF total", "12. So"), "."], "It is 12.", None),
        (["A | b  is\xa0c."], "A | b  is\xa0c.", None),
        (["So ", "<m:oMath><m:r><m:t>x=1</m:t></m:r></m:oMath>"], "So x=1", None),
    ],
)
def test_a_comment_covers_the_words_that_its_sentence_was_read_from(write, middle, sentence, words):
    assert covered(mark(write(paragraph("  Before. ", *middle, " After.")), sentence)) == [words or sentence]


@pytest.mark.parametrize(
    "whole",
    [
        within("ins", within("hyperlink", "It rose.")),
        within("sdt", "<w:sdtPr/>", within("sdtContent", "It rose.")),
        within("fldSimple", "It rose."),
        field("REF claim", "It rose."),
    ],
)
def test_the_marks_stay_outside_a_field_or_insertion_that_is_covered_whole(write, whole):
    marked = part(mark(write(paragraph(whole))), "document")[0][0]
    assert [name_of(marked[0]), name_of(marked[-2])] == ["commentRangeStart", "commentRangeEnd"]
    assert name_of(marked[-1][0]) == "commentReference"


@pytest.mark.parametrize(
    "whole",
    [
        within("sdt", "<w:sdtPr><w:text/></w:sdtPr>", within("sdtContent", "It rose. It fell.")),
        within("fldSimple", "It rose. It fell."),
        field("REF claim", "It rose. It fell."),
    ],
)
def test_a_range_may_end_in_a_field_or_plain_control_but_its_reference_comes_after(write, whole):
    data = mark(write(paragraph(whole)), "It rose.")
    assert covered(data) == ["It rose."]
    assert name_of(part(data, "document")[0][0][-1][0]) == "commentReference"


def test_a_range_never_ends_before_it_starts(write):
    path = write(table([cell("Outer", inner=table(["Inner"])), "Last"]))
    assert anchored(mark(path, "Last\n\nOuter | Inner")) == [("Last", "“Last Outer | Inner”\nCheck")]


def test_what_cannot_be_split_is_covered_whole_and_the_words_are_quoted(write):
    shifted = run("5 ran. Then they rested.", '<w:position w:val="6"/>')  # "5 ran." alone would read as a power
    data = mark(write(paragraph("1", shifted)), "15 ran.")
    assert anchored(data) == [("15 ran. Then they rested.", "“15 ran.”\nCheck")]


def test_a_row_is_marked_on_its_cells(write):
    inner = table(["Kiosk", "Kiosk"])
    rows = table(["Quay", "12", ""], ["", "Quay", "It shut. It opened."], [cell("Kiosk", inner=inner)])
    path = write(rows + paragraph("End."))
    data = mark(path, "Quay | 12", "| Quay | It shut.", "It opened.", "Kiosk | Kiosk | Kiosk", "End.")
    assert covered(data) == ["Quay12", "QuayIt shut.", "It opened.", "KioskKiosk", "End."]


def test_a_row_that_is_read_with_its_headers_is_marked_on_its_own_cells(write):
    rows = [
        ["School", "Stage", "Q1", "Notes"],
        [cell("Weir", MERGE), "Stage", "1", "It shut. It  opened."],
        ["", "", "", ""],
        [cell("Lark", MERGE), "Infants", "59", "New."],
        [cell("", MERGED), "Infants", "59", "New."],
    ]
    data = mark(write(table(*rows)))
    assert covered(data) == ["WeirStage1It shut.", "It  opened.", "LarkInfants59New.", "Infants59New."]
    marked_rows = part(data, "document").iter("{*}tr")
    assert [len(row.findall(".//{*}commentReference")) for row in marked_rows] == [0, 2, 0, 1, 1]


def test_text_outside_the_body_is_quoted_at_its_mark(write):
    box = within("r", within("pict", within("txbxContent", paragraph("In a box."))))
    body = paragraph("One.", NOTE) + paragraph("Two.", box) + paragraph('<w:r><w:endnoteReference w:id="2"/></w:r>')
    footnotes = f'<w:footnote w:id="2">{paragraph("Below.")}</w:footnote><w:footnote>{paragraph("Stray.")}</w:footnote>'
    path = write(body, footnotes=footnotes, endnotes=f'<w:endnote w:id="2">{paragraph("Last.")}</w:endnote>')
    data = mark(path, "In a box.", "Below.", "Stray.", "Last.", "Typed.", typed="\n\nTyped.")
    assert anchored(data) == [
        ("In a box.", "“In a box.”\nCheck"),
        ("*", "“Below.”\nCheck"),
        ("Two.In a box.", "“Stray.”\nCheck"),
        ("†", "“Last.”\nCheck"),
        ("Two.In a box.", "“Typed.”\nCheck"),
    ]
    assert part(data, "document").find(".//{*}txbxContent//{*}commentRangeStart") is None


def test_no_comment_is_dropped(write):
    comments = [Comment(0, 6, "a"), Comment(3, 3, "b"), Comment(50, 60, "c"), Comment(4, 2, "d")]
    assert [text for _, text in anchored(marked_word("Other.", comments, write(paragraph("Words."))))] == [
        *("“Other.”\na", "b", "c", "d")
    ]
    assert anchored(marked_word("Typed.", comments[:1], write("<w:sectPr/>"))) == [("", "“Typed.”\na")]


def test_marking_again_adds_only_what_is_new_and_keeps_replies(write):
    start, end = (f'<w:commentRange{edge} w:id="0"/><w:commentRange{edge} w:id="1"/>' for edge in ("Start", "End"))
    references = "".join(f'<w:r><w:commentReference w:id="{number}"/></w:r>' for number in (0, 1))
    said = (
        f'<w:comment w:id="0" w:author="DeReC">{paragraph("Check")}</w:comment>'
        f'<w:comment w:id="1" w:author="Editor">{paragraph("It is right")}</w:comment>'
    )
    path = write(paragraph(start, "Yes.", end, references, " Yes."), comments=said, commentsExtended="<w:thread/>")
    data = mark_spans(path, "Yes. Yes.", [(5, 9), (0, 4)])
    assert anchored(data) == [("Yes.", "Check"), ("Yes.", "It is right"), ("Yes.", "Check")]
    assert etree.tostring(part(data, "commentsExtended")) == etree.tostring(part(path.read_bytes(), "commentsExtended"))
    path.write_bytes(data)
    assert mark_spans(path, "Yes. Yes.", [(0, 4), (5, 9)]) == data


def test_marking_again_removes_what_is_out_of_date_and_labels_it_if_it_has_a_reply(write):
    text, path = "One. Two. Three.", write(paragraph("One. Two. Three."))
    first = [Comment(0, 4, "Refuted"), Comment(5, 9, "Refuted"), Comment(5, 9, "Why?", "Ann"), Comment(10, 16, "Odd")]
    path.write_bytes(marked_word(text, first, path))
    kept = [("Two.", "Out of date: Refuted"), ("Two.", "Why?")]
    path.write_bytes(marked_word(text, [Comment(10, 16, "Refuted")], path))
    assert anchored(path.read_bytes()) == [*kept, ("Three.", "Refuted")]
    assert anchored(marked_word(text, [], path)) == kept


def test_without_comments_the_file_is_as_it_was(write):
    path = write(paragraph("Words."))
    assert marked_word("Words.", [], path) == path.read_bytes()


def test_a_plain_draft_becomes_a_new_document():
    draft = "# Title\r\n \r\n\r\nIt\trose. It\nfell \x00\ud800.\n\nIt rose."
    spans = [(draft.index("It\n"), draft.rindex("\n\n")), (len(draft) - 8, len(draft))]
    data = marked_word(draft, [Comment(*span, "No\x07\ud800\nSo", "A\x00") for span in spans], None)
    opened = docx.Document(BytesIO(data))
    assert [paragraph.text for paragraph in opened.paragraphs] == ["# Title", "It\trose. It\nfell ��.", "It rose."]
    assert anchored(data) == [("It\nfell ��.", "No��\nSo"), ("It rose.", "No��\nSo")]
    assert [comment.author for comment in opened.comments] == ["A�", "A�"]
    assert [paragraph.text for paragraph in docx.Document(BytesIO(marked_word("", [], None))).paragraphs] == [""]


def test_what_is_too_large_to_hold_is_refused(write, monkeypatch):
    comments = [Comment(start, start + 1, "Check") for start in range(0, 400, 2)]
    with pytest.raises(InputError, match="20 MB of formatting"):
        marked_word("a " * 200, comments, write(paragraph(run("a " * 200, "<w:b/>" * 20_000))))
    monkeypatch.setattr(parts, "MAX_TAGS", 100)
    with pytest.raises(InputError, match="limit of 100 XML tags for adding comments: split it"):
        marked_word("a", comments, write(paragraph("a") * 20))
    monkeypatch.setattr(parts, "MAX_XML_BYTES", 10**6)
    with pytest.raises(InputError, match="1 MB of XML"):
        marked_word("a", comments, write(paragraph("a" * 10**6)))
    monkeypatch.setattr(plain, "MAX_LINES", 10)
    with pytest.raises(InputError, match="limit of 10 lines"):
        marked_word("a\n" * 11, [], None)


@pytest.mark.parametrize("seed", range(20))
def test_any_words_are_covered_exactly_however_the_runs_are_split(write, seed):
    rng = random.Random(seed)
    unread = [NOTE, within("del", within("r", "<w:delText>it</w:delText>")), "<w:proofErr/>", run("")]
    holders = [run, run, lambda text: run(text, "<w:i/>"), lambda text: field("REF x", text)]
    holders += [lambda text, name=name: within(name, run(text)) for name in ("ins", "hyperlink", "fldSimple")]
    body = ""
    for _ in range(6):
        text = " ".join(rng.choices(["it", "it.", "rose", "🎉", "é", " a"], k=30))
        cuts = sorted({0, len(text), *rng.sample(range(len(text)), rng.randrange(25))})
        pieces = (rng.choice(holders)(text[a:b]) + rng.choice([*unread, "", "", ""]) for a, b in pairwise(cuts))
        body += paragraph(*pieces)
    path = write(body)
    draft = read_word(path).text
    spans = [(start, start + rng.randint(5, 60)) for start in rng.sample(range(len(draft) - 60), 30)]
    found = [re.sub(r"[*\s]", "", words) for words in covered(mark_spans(path, draft, spans))]
    assert found == [re.sub(r"\s", "", draft[start:end]) for start, end in spans]
