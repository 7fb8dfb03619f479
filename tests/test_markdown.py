"""Footnotes, tables, front matter and the cost of Markdown."""

import pytest

from derec_pipeline.files.readers import markdown
from derec_pipeline.files.readers.markdown import markdown_article, read_markdown
from derec_pipeline.files.readers.markdown import text as markdown_text
from derec_pipeline.inference.errors import InputError


def blocks(source):
    return markdown_article(source).text.split("\n\n")


@pytest.fixture
def article(tmp_path):
    def read(source):
        (tmp_path / "a.md").write_text(source, encoding="utf-8")
        return read_markdown(tmp_path / "a.md")

    return read


@pytest.mark.parametrize(
    ("source", "paragraphs"),
    [
        ("It has 34[^1] oars.[^b]\n\n[^1]: All ash.\n[^b]: Long ones.", ["It has 34 oars.", "All ash.", "Long ones."]),
        (
            "It sails [^a].\n[^a]: Daily\nat noon.\n\n    Not in winter.",
            ["It sails.", "Daily\nat noon.", "Not in winter."],
        ),
        ("It sails.\n\n[^spare]: Unasked.", ["It sails.", "Unasked."]),
        (
            "It has 34^[By *the* [log](u) [sic].] oars.\n\nIt sails.",
            ["It has 34 oars.", "It sails.", "By the log [sic]."],
        ),
        ("It has 34[^9] oars.", ["It has 34 oars."]),
        ("| Oars |\n|-|\n| 34[^1] |\n| 12^[Or so.] |\n\n[^1]: Ash.", ["Oars", "34", "12", "Ash.", "Or so."]),
        ("Match `[^1]`, `^[a b]`, [^a-z] or ^[0-9].\n\n[^1]: No.", ["Match [^1], ^[a b], [^a-z] or ^[0-9].", "No."]),
        ("It has 34<sup>[1](#n1)</sup> oars.", ["It has 34 oars."]),
        ("It has 34<sup>1</sup> oars.\n\n<sup>1</sup> All ash.", ["It has 34 oars.", "All ash."]),
    ],
    ids=range(9),
)
def test_a_note_leaves_its_sentence_and_becomes_a_paragraph(source, paragraphs):
    assert blocks(source) == paragraphs


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("1<sup>1</sup>&frasl;<sub>2</sub> hours on the 2<sup>nd</sup>", "1 1/2 hours on the 2nd"),
        ("10<sup>6</sup>/ml, or T<sup>k</sup>", "10^6/ml, or T^k"),
        ("<math><msup><mn>10</mn><mn>6</mn></msup></math> litres", "10^6 litres"),
        ("It takes ~5 to 10~ minutes, ~~never~~ \\~2", "It takes ~5 to 10~ minutes,  ~2"),
        ("Give a <title> tag or a <script> tag.\n\nThen sail.", "Give a   tag or a\n\nThen sail."),
        ("<div>\n<!-- a\n\ndraft -->\n</div>\n\nIt sails.", "It sails."),
        ("```html\n<p>a[^1]\n\n<!--\n```\nIt sails.", "<p>a[^1]\n\n<!--\n\nIt sails."),
    ],
    ids=range(7),
)
def test_markup_neither_changes_nor_hides_a_fact(source, text):
    assert markdown_article(source).text == text


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_an_embedded_table_is_read_as_on_a_web_page(gap):
    rows = [
        "<tr><th>Pier</th><th>Boats</th></tr>",
        '<tr><td rowspan="2">Skarn</td><td>4</td></tr>',
        "<tr><td>6</td></tr>",
    ]
    source = gap.join(["It sails.", "<table>", *rows, "</table>"]) + "\n\nIt docks."
    assert blocks(source) == ["It sails.", "Pier: Skarn; Boats: 4", "Pier: Skarn; Boats: 6", "It docks."]
    assert blocks(source.replace(' rowspan="2"', ""))[1:-1] == ["Pier | Boats", "Skarn | 4", "6"]


@pytest.mark.parametrize(
    ("front", "date", "metadata"),
    [
        ("---\ntitle: T\ndate: 2024-05-01\ntags: [sea]\nland: no\n---", "2024-05-01", {"tags": ["sea"], "land": "no"}),
        ("---\ntitle: T\npublished: true\npubDate: May 1 2024\n---", "May 1 2024", {"published": "true"}),
        ("---\ntitle: T\ndate: 2024-05-01T09:30:00+02:00\n---", "2024-05-01T09:30:00+02:00", None),
        (
            '+++\ntitle = "T"\ndate = 2024-05-01T09:30:00Z\n[by]\nid = 7\n+++',
            "2024-05-01 09:30:00+00:00",
            {"by": {"id": 7}},
        ),
        ("---\ntitle: T\nupdated: 2024-05-01\n---", None, {"updated": "2024-05-01"}),
    ],
    ids=range(5),
)
def test_front_matter_gives_the_date_and_the_metadata(article, front, date, metadata):
    found = article(f"{front}\nIt sails.")
    assert (found.title, found.text, found.date, found.metadata) == ("T", "It sails.", date, metadata)


def test_aliases_that_stand_for_billions_of_values_are_left_out(article):
    levels = "".join(f"k{n}: &k{n} [{f'*k{n - 1}, ' * 10}]\n" for n in range(1, 12))
    found = article(f"---\nk0: &k0 ha\n{levels}title: T\ndate: *k11\nby: Ada\n---\nIt sails.")
    assert (found.title, found.text, found.metadata["by"]) == ("T", "It sails.", "Ada")
    assert len(str(found.metadata)) < 100_000


@pytest.mark.parametrize("opener", ["![", "[", "[^", "^[", "[a](", "<a ", "*a "])
def test_repeated_openers_stay_text(opener):
    assert markdown_article(opener * 30_000).text == (opener * 30_000).strip()


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("[" * (markdown.MAX_MARKS + 1), "line ends and markup characters"),
        ("|a" * 2_000 + "\n" + "|-" * 2_000 + "\na" * 1_000, "cells"),
        ("a\n\n" * 1_001, "blocks"),
    ],
    ids=range(3),
)
def test_costly_markdown_is_refused_with_its_limit(article, monkeypatch, source, limit):
    monkeypatch.setattr(markdown_text, "MAX_PIECES", 1_000)
    with pytest.raises(InputError, match=f"limit of [0-9,]+ {limit}"):
        article(source)


def test_front_matter_may_have_an_unquoted_colon(article):
    found = article("---\ntitle: Skarn: a history\ndate: '2022-07-08'\n---\n\nIt sails.")
    assert (found.title, found.date, found.text) == ("Skarn: a history", "2022-07-08", "It sails.")


def test_an_ordered_list_keeps_the_numbers_that_it_shows():
    source = "3. Rent\n   - due\n   - late\n3. Notice\n\n   More.\n\n   1. Form\n3. End\n\nSo.\n\n1986. It opened."
    expected = ["3. Rent", "due", "late", "4. Notice", "More.", "1. Form", "5. End", "So.", "1986) It opened."]
    assert markdown_article(source).text.split("\n\n") == expected
