"""Word's automatic numbers, and its embedded objects."""

import pytest
from test_marked_word import STRICT, TRANSITIONAL, covered, paragraph, run, table, within, write  # noqa: F401

from derec_pipeline.files.claims.drafts import read_draft
from derec_pipeline.files.readers.word import read_word
from derec_pipeline.files.results.marked_word import Comment, marked_word
from derec_pipeline.inference.sentences import split_sentences


def values(**given):
    return "".join(f'<w:{name} w:val="{value}"/>' for name, value in given.items())


def level(depth, pattern, form="decimal", start=1, **others):
    return f'<w:lvl w:ilvl="{depth}">{values(start=start, numFmt=form, **others, lvlText=pattern)}</w:lvl>'


def definition(key, *content):
    return f'<w:abstractNum w:abstractNumId="{key}">{"".join(content)}</w:abstractNum>'


def listing(number, key=0, override=""):
    override = override and f'<w:lvlOverride w:ilvl="0">{override}</w:lvlOverride>'
    return f'<w:num w:numId="{number}">{values(abstractNumId=key)}{override}</w:num>'


def place(**given):
    return within("numPr", values(**given))


def item(depth=0, number=1, text="Fees are due.", more=""):
    return paragraph(within("pPr", place(ilvl=depth, numId=number) + more), run(text))


def style(name, properties, base=""):
    return f'<w:style w:styleId="{name}">{values(basedOn=base)}<w:pPr>{properties}</w:pPr></w:style>'


CLAUSES = definition(0, level(0, "%1."), level(1, "%1.%2"), level(2, "(%3)", "lowerLetter"))
ONE_LIST = CLAUSES + listing(1)


@pytest.fixture
def labels(write):  # noqa: F811
    """What stands before "Fees are due." in each sentence."""

    def read(*body, numbering=ONE_LIST, **parts):
        text = read_word(write("".join(body), numbering=numbering, **parts)).text
        return [text[start:end].removesuffix("Fees are due.").strip() for start, end in split_sentences(text)]

    return read


@pytest.mark.parametrize("names", [TRANSITIONAL, STRICT])
def test_clauses_are_counted_at_each_level(labels, names):
    found = labels(*map(item, [0, 1, 2, 2, 1, 2, 0, 2, 1]), names=names)
    assert found == ["1.", "1.1", "(a)", "(b)", "1.2", "(a)", "2.", "(a)", "2.2"]


@pytest.mark.parametrize(
    ("pattern", "form", "start", "expected"),
    [
        ("%1.", "upperLetter", 26, ["Z)", "AA)"]),
        ("%1.", "lowerRoman", 48, ["xlviii)", "xlix)"]),
        ("Article %1.", "upperRoman", 3, ["Article III:", "Article IV:"]),
        ("7.%1.", "decimalZero", 9, ["7.09:", "7.10:"]),
        ("%1", "ordinal", 12, ["12th", "13th"]),
        ("%1", "ordinal", 21, ["21st", "22nd"]),
        ("%1.", "decimal", 999, ["999.", "1000)"]),
        ("(%1)", "hebrew1", 0, ["(0)", "(1)"]),
        ("(%1)", "upperLetter", 10**8, ["(100000000)", "(100000001)"]),
        ("•", "bullet", 1, ["", ""]),
    ],
)
def test_a_number_is_in_its_format_and_in_the_sentence_of_its_clause(labels, pattern, form, start, expected):
    assert labels(item(), item(), numbering=definition(0, level(0, pattern, form, start)) + listing(1)) == expected


def test_a_level_may_run_on_and_may_show_only_digits(labels):
    levels = level(0, "(%1)", "upperRoman"), level(1, "%1.%2", "lowerLetter", lvlRestart=0, isLgl=1)
    assert labels(*map(item, [0, 1, 0, 1]), numbering=definition(0, *levels) + listing(1)) == [
        *("(I)", "1.1", "(II)", "2.2")
    ]


def test_lists_of_one_definition_count_on_unless_they_start_again(labels):
    lists = listing(1) + listing(2) + listing(3, 0, values(startOverride=7)) + listing(4, 0, level(0, "[%1]"))
    found = labels(*(item(0, number) for number in (1, 2, 3, 3, 4, 0, 99)), numbering=CLAUSES + lists)
    assert found == ["1.", "2.", "7.", "8.", "[9]", "", ""]


def test_styles_give_numbers_and_take_them_away(labels):
    styles = [
        style("Head", place(numId=1)),
        style("Sub", place(ilvl=1), "Head"),
        style("Own", "", "Sub"),
        style("Point", place(numId=1)),
        style("Plain", place(numId=0), "Head"),
        style("Outline", place(numId=2)),
    ]
    levels = level(0, "%1."), level(1, "%1.%2"), level(2, "(%3)", pStyle="Point")
    numbering = definition(0, values(numStyleLink="Outline")) + definition(1, *levels) + listing(1) + listing(2, 1)
    names = ("Head", "Sub", "Own", "Point", "Plain", "Head")
    body = (paragraph(within("pPr", values(pStyle=name)), "Fees are due.") for name in names)
    assert labels(*body, numbering=numbering, styles="".join(styles)) == ["1.", "1.1", "1.2", "(1)", "", "2."]


def test_an_empty_clause_counts_and_one_that_is_deleted_or_in_a_box_does_not(labels):
    deleted = paragraph(within("pPr", place(numId=1), "<w:rPr><w:del/></w:rPr>"), within("del", "Gone."))
    box = paragraph(within("r", within("pict", within("txbxContent", item()))))
    assert labels(item(), deleted, item(text=""), box, item()) == ["1.", "3.", "1."]


def test_numbers_in_a_table_stay_with_their_row(labels):
    rows = [within("tc", item(text="")), "Fees are due."], ["Rent", within("tc", item())]
    assert labels(table(*rows)) == ["1) |", "Rent | 2)"]


def test_a_number_does_not_run_into_a_figure(labels):
    numbering = definition(0, level(0, "%1")) + listing(1)
    assert labels(item(text="500 crowns are due."), numbering=numbering) == ["1: 500 crowns are due."]


def test_a_draft_is_checked_and_marked_without_its_numbers(write):  # noqa: F811
    sentences = ["1 stall is free.", "It costs 1.1 crowns."]
    path = write(item(0, text=sentences[0]) + item(1, text=sentences[1]), numbering=CLAUSES + listing(1))
    draft = read_draft(path).text
    assert draft.split("\n\n") == sentences
    assert covered(marked_word(draft, [Comment(*span, "Check") for span in split_sentences(draft)], path)) == sentences


def test_an_equation_that_cannot_be_read_leaves_a_sign_and_is_reported(write):  # noqa: F811
    path = write(paragraph("It is 2", '<w:r><w:object><OLEObject ProgID="Equation.DSMT4"/></w:object></w:r>', " m."))
    assert read_word(path).text == "It is 2[equation] m."
    with pytest.warns(UserWarning, match="draft.docx in part: its embedded objects"):
        draft = read_draft(path).text
    assert len(covered(marked_word(draft, [Comment(0, len(draft), "Check")], path))) == 1
