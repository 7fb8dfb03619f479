"""The article, the tables, the notation and the date of a saved web page."""

import json

import pytest

from derec_pipeline.files.claims.drafts import read_draft
from derec_pipeline.files.readers.web_page import html_paragraphs, read_web_page
from derec_pipeline.files.readers.web_page import tables as web_tables
from derec_pipeline.files.readers.web_page import tree as web_tree
from derec_pipeline.inference.errors import InputError

TITLE = "The ferry to Skarn returns"
STORY = [
    "The ferry to Skarn sails again from Monday, after two years in the dry dock.",
    "It carries 180 passengers and twelve cars on each crossing of the sound.",
    "A return ticket costs nine crowns, and children under five travel free.",
]
H1 = f"<h1>{TITLE}</h1>"
BODY = "".join(f"<p>{text}</p>" for text in STORY)
BLURB = "<p>A baker was fined for selling loaves that were too light.</p>"


@pytest.fixture
def article(tmp_path):
    def read(body, head=""):
        page = f"<html><head><title>{TITLE} | Gazette</title>{head}</head><body>{body}</body></html>"
        (tmp_path / "a.html").write_text(page, encoding="utf-8")
        return read_web_page(tmp_path / "a.html")

    return read


@pytest.fixture
def blocks(article):
    return lambda body, head="": article(body, head).text.split("\n\n")


def links(names, tag="li"):
    return "".join(f'<{tag}><a href="/{number}">{name}</a></{tag}>' for number, name in enumerate(names))


def cards(tag="div", name="card"):
    return f'<{tag} class="{name}"><h3><a href="/bread">Baker fined over loaves</a></h3>{BLURB}</{tag}>' * 2


@pytest.mark.parametrize(
    "name", ["layout--with-sidebar", "sidebar-right", "content-sidebar-wrap", "navOffset", "ad-free", "share-target"]
)
@pytest.mark.parametrize(
    "layout",
    [
        '<div>{top}</div><div class="{name}"><div>{story}</div><div class="sidebar">{side}</div></div>',
        '<main>{top}<div id="{name}">{story}</div><aside>{side}</aside></main>',
        '<header>{top}</header><div class="{name}"><div class="{name}">{story}</div></div><footer>{side}</footer>',
        '<article>{top}</article><div class="{name}"><div itemprop="articleBody">{story}</div></div>',
        '<article>{top}</article><section class="{name}"><div>{story}</div><aside>{side}</aside></section>',
    ],
    ids=range(5),
)
def test_a_story_is_found_in_a_wrapper_of_any_name(blocks, layout, name):
    lead = "Islanders have waited long enough for it."
    page = layout.format(top=f"{H1}<p>{lead}</p>", name=name, story=BODY, side=BLURB)
    assert blocks(page) == [TITLE, lead, *STORY]


@pytest.mark.parametrize("name", ["sidebar", "sidebar-content", "comments", "related"])
@pytest.mark.parametrize("tag", ["article", "div"])
def test_a_sidebar_that_is_longer_than_the_story_is_still_left_out(blocks, name, tag):
    assert blocks(f'<{tag}>{H1}{BODY}</{tag}><div class="{name}">{BLURB * 8}</div>') == [TITLE, *STORY]


@pytest.mark.parametrize(
    "teasers",
    [
        f"<section><h2>More stories</h2>{cards()}</section>",
        f"<h2>You may also like</h2><ul>{cards('li')}</ul>",
        f"<div><div><h2>Most read</h2></div><ol>{links(['Is the clock tower falling down?'] * 2)}</ol></div>",
        f'<h2>Read next</h2><h3><a href="/bread">Baker fined over loaves</a></h3>{BLURB}',
        f"<div>{cards(name='story-teaser')}</div>",
        f'<div class="recommended"><a href="/bread"><h3>Baker fined</h3>{BLURB}</a></div>',
        f'<div class="more-news"><h2>Across the county</h2><div><a href="/bread">Baker fined</a>{BLURB}</div></div>',
        '<p>Read more: <a href="/bread">Baker fined over loaves</a></p>',
        f"<div><h2>More from the Gazette</h2>{cards('article')}</div>",
    ],
    ids=range(9),
)
@pytest.mark.parametrize(
    "layout", ["<article>{}{}</article>", "<main><article>{}</article>{}</main>", "<div>{}</div>{}"]
)
def test_teasers_are_left_out_wherever_they_stand(blocks, layout, teasers):
    assert blocks(layout.format(H1 + BODY, teasers)) == [TITLE, *STORY]


@pytest.mark.parametrize(
    "layout", ["<main><article>{}</article>{}</main>", "<div>{}</div>{}", "<article>{}{}</article>"]
)
def test_other_articles_with_a_linked_headline_need_no_label(blocks, layout):
    assert blocks(layout.format(H1 + BODY, f"<div><h2>Across the county</h2>{cards('article')}</div>")) == [
        TITLE,
        *STORY,
    ]


@pytest.mark.parametrize(
    "page",
    [
        f"<main>{H1}{cards('article', 'teaser')}</main>",
        f"<main>{H1}<h2>Latest news</h2>{cards()}</main>",
        f"<article>{H1}{BODY}{cards('section')}</article>",
        f"<div>{H1}{BODY}{cards()}<p>All of them are open on Sundays too.</p></div>",
        f'<article>{H1}<div class="teaser">{BLURB}</div>{BODY}</article>',
        f"<div>{H1}{BODY}</div><div>{cards().replace('/bread', 'https://bakery.example') * 3}</div>",
        f"<article>{H1}{BODY}<h2>More on the baker</h2>{BLURB}</article>",
    ],
    ids=[
        "front page",
        "labelled front page",
        "list of items",
        "unmarked list of items",
        "lead",
        "other sites",
        "section",
    ],
)
def test_what_only_looks_like_teasers_is_kept(article, page):
    assert "loaves that were too light" in article(page).text


LINKED_CARDS = f'<a href="/bread"><h3>Baker fined over loaves</h3>{BLURB}</a>' * 2


@pytest.mark.parametrize("boxes", [cards(), LINKED_CARDS, f"<div>{LINKED_CARDS}</div>"], ids=range(3))
def test_cards_after_a_story_are_left_out_unless_it_only_leads_up_to_them(article, blocks, boxes):
    assert blocks(f"<main>{H1}{BODY}{boxes}</main>") == [TITLE, *STORY]
    assert article(f"<main>{H1}{BODY}{boxes * 3}</main>").text.count("too light") == 6
    assert article(f"<main>{H1}{boxes}</main>").text.count("too light") == 2


@pytest.mark.parametrize("name", ["widget-area", "rightRail", "side-bar", "sidebar"])
def test_a_sidebar_is_left_out_unless_the_story_is_in_it(blocks, name):
    side = f"<h3>Courts</h3>{BLURB}"
    assert blocks(f'<div>{H1}{BODY}</div><div class="{name}">{side}</div>') == [TITLE, *STORY]
    assert blocks(f'<table><tr><td class="{name}">{side}<td>{H1}{BODY}</table>') == [TITLE, *STORY]
    assert blocks(f'<div class="{name}">{H1}{BODY}</div><aside>{side}</aside>') == [TITLE, *STORY]
    assert blocks(f'{H1}<div class="{name}"><h2>Fares</h2>{BODY}</div>') == [TITLE, "Fares", *STORY]
    assert blocks(f'{H1}<table><tr><td class="{name}">{BODY}</table>') == [TITLE, " ".join(STORY)]


def test_a_brief_story_is_not_outweighed_by_its_sidebar(blocks):
    side = f'<div class="sidebar"><h3>Courts</h3>{BLURB * 20}</div>'
    assert blocks(f'<div class="story">{H1}<p>{STORY[0]}</p></div>{side}') == [TITLE, STORY[0]]


def test_a_long_story_in_a_widget_area_is_kept_beside_longer_text(article):
    assert STORY[0] in article(f'{H1}<div class="widget-area">{BODY * 3}</div><div>{BLURB * 20}</div>').text


def test_a_cell_of_data_is_kept_whatever_its_class(blocks):
    page = f'{H1}{BODY}<table><tr><td>Skarn<td class="share">12%<td class="comments">Rising</table>'
    assert blocks(page)[-1] == "Skarn | 12% | Rising"


PIERS = ["The Old Pier at Skarn", "Fish Steps landing", "Heron Point jetty"]


@pytest.mark.parametrize(
    "story",
    [
        f"<p>It calls at these piers:</p><ul>{links(PIERS)}</ul>",
        f"<ol>{links(PIERS)}</ol>",
        f"{BODY}<h2>Piers</h2><div><ul>{links(PIERS)}</ul></div>",
        f"{BODY}{links(PIERS, 'p')}{BODY}",
        f"{BODY}{links(PIERS, 'h2')}",
        f"{BODY * 5}<p>It calls at these piers:</p><ul>{links(PIERS)}</ul>",
        f"{BODY * 5}<h2>Piers</h2><div><ul>{links(PIERS)}</ul></div>",
        f"{BODY}<dl>{links(PIERS, 'dt').replace('</dt>', '</dt><dd>Built of oak.</dd>')}</dl>",
    ],
    ids=range(8),
)
@pytest.mark.parametrize("tag", ["article", "div"])
def test_a_list_of_links_that_the_story_gives_is_kept_and_menus_are_not(blocks, story, tag):
    menu = f"<ul>{links(['Sport and leisure', 'Family notices'])}</ul>"
    found = blocks(f"{menu}<{tag}>{H1}{story}</{tag}><div>{menu}</div>")
    assert [name for text in found if (name := text.lstrip("123. ")) in PIERS] == PIERS
    assert "Family notices" not in found


@pytest.mark.parametrize(
    "item", ["<li><h3>{}</h3>{}</li>", "<li>{}{}</li>", "<li><p>{}</p>{}</li>", "<section><h2>{}</h2>{}</section>"]
)
@pytest.mark.parametrize("repeats", [1, 5])
def test_each_item_of_a_list_keeps_its_linked_name(blocks, item, repeats):
    items = "".join(item.format(f'<a href="/pier">{name}</a>', "<p>It was rebuilt in oak.</p>") for name in PIERS)
    items = f"<ul>{items}</ul>" if item.startswith("<li") else items
    found = blocks(f"<main>{H1}{BODY * repeats}{items}</main>")
    assert [text for text in found if text in PIERS] == PIERS


def test_links_of_one_word_are_a_list_between_the_storys_sentences(blocks):
    page = f"<article>{H1}{BODY}<ul>{links(['Skarn', 'Heron'])}</ul>{BODY}</article>"
    assert blocks(page) == [TITLE, *STORY, "Skarn", "Heron", *STORY]


def test_buttons_tags_and_a_table_of_contents_are_no_list(blocks):
    contents = '<ul><li><a href="#a">The new timetable</a><li><a href="#b">What it costs</a></ul>'
    buttons = f"<ul>{links(['Share on Facebook', 'Send by email'])}</ul>"
    assert blocks(f"<article>{H1}{contents}{BODY}{buttons}</article>") == [TITLE, *STORY]
    assert blocks(f"<article>{H1}{BODY}<ul>{links(['Boats', 'Islands'])}</ul></article>") == [TITLE, *STORY]


def test_scraps_after_a_long_story_go_but_not_from_a_page_without_a_date(blocks):
    story = [
        f"On day {day} the ferry made four crossings, and none of them was late or cancelled." for day in range(12)
    ]
    after = "<div>Get the app</div><div><p>The pier is closed on Sundays.</p><table><tr><td>Adult<td>9</table></div>"
    page = f"{H1}<div><p>{'<p>'.join(story)}</div>{after}"
    kept = ["The pier is closed on Sundays.", "Adult | 9"]
    assert blocks(page, '<meta name="date" content="2024-05-01">') == [TITLE, *story, *kept]
    assert blocks(page) == [TITLE, *story, "Get the app", *kept]


@pytest.mark.parametrize(
    ("rows", "paragraphs"),
    [
        (
            "<tr><th>Pier<th>Day<th>Boats<tr><td rowspan=2>Skarn<td>Monday<td>4<tr><td>Friday<td>6",
            ["Pier: Skarn; Day: Monday; Boats: 4", "Pier: Skarn; Day: Friday; Boats: 6"],
        ),
        (
            "<caption>Riders</caption><tr><th rowspan=2>Pier<th colspan=2>2023<tr><th>Adults<th>Children"
            "<tr><th>Skarn<td>10<sup>4</sup><td><p>300",
            ["Riders", "Pier: Skarn; 2023 Adults: 10^4; 2023 Children: 300"],
        ),
        (
            "<tr><td>Pier<td>Day<td>Boats<tr><td>Skarn<td>Monday<td rowspan=0>4<tr><td>Heron<td>Friday",
            ["Pier: Skarn; Day: Monday; Boats: 4", "Pier: Heron; Day: Friday; Boats: 4"],
        ),
        (
            "<tr><th colspan=1000000>Pier<th>Boats<tr><td colspan=1000000 rowspan=999999999>Skarn<td>4<tr><td>6",
            ["Pier: Skarn; Boats: 4", "Pier: Skarn; Boats: 6"],
        ),
        (
            "<tr><th>Pier<th>Boats<tbody><tr><td rowspan=5>Skarn<td>4</tbody><tbody><tr><td>Heron<td>6",
            ["Pier: Skarn; Boats: 4", "Pier: Heron; Boats: 6"],
        ),
        (
            "<tr><th>Pier<th>Mon<th>Tue<tr><td>Skarn<td colspan=2>closed<tr><td colspan=3>Ask at the pier.",
            ["Pier: Skarn; Mon / Tue: closed", "Ask at the pier."],
        ),
        ("<tr><th colspan=1>Pier<th rowspan=x>Boats<tr><td>Skarn<td>4", ["Pier | Boats", "Skarn | 4"]),
        ("<tr><td colspan=2>Dear rider,<tr><td>Fare<td>9", ["Dear rider,", "Fare | 9"]),
    ],
    ids=range(8),
)
def test_a_merged_cell_is_given_in_each_row_and_under_each_header(rows, paragraphs):
    assert html_paragraphs(f"<table>{rows}</table>") == paragraphs


def test_a_band_is_no_header_and_neither_is_the_row_below_it():
    rows = "<thead><tr><th>Pier<th>Mon<th>Tue<tbody><tr><th colspan=3>West<tr><td>Skarn<td colspan=2>9"
    rows += "<tr><th colspan=3>East<tr><td>Heron<td>shut<td>unknown<tr><td>Steps<td>4<td>4"
    assert html_paragraphs(f"<table>{rows}</table>") == [
        "West",
        "West; Pier: Skarn; Mon / Tue: 9",
        "East",
        "East; Pier: Heron; Mon: shut; Tue: unknown",
        "East; Pier: Steps; Mon: 4; Tue: 4",
    ]


def test_a_table_past_the_limit_on_merged_cells_keeps_its_text(monkeypatch):
    monkeypatch.setattr(web_tables, "MAX_PLACES", 100)
    found = html_paragraphs(f"<table><tr>{'<td rowspan=99>a' * 50}{'<tr><td>b' * 50}</table>")
    assert found == [" | ".join("a" * 50), *"b" * 50]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("1<sup>1</sup>&frasl;<sub>2</sub> hours", "1 1/2 hours"),
        ("a <sup>3</sup>/<sub>4</sub> share", "a 3/4 share"),
        ('2<span class="num">1</span>&frasl;<span class="den">4</span> miles', "2 1/4 miles"),
        ("10<sup>6</sup>/ml on the 2<sup>nd</sup>", "10^6/ml on the 2nd"),
        ("10<sup><i>&minus;3</i></sup> or 10<sup>&ndash;4</sup> or 2<sup>n</sup>", "10^−3 or 10^−4 or 2^n"),
        ('10<span style="vertical-align: super">6</span> l', "10^6 l"),
        ('<style>.c2{vertical-align:super}</style><p>10<span class="c1 c2">6</span> l', "10^6 l"),
        ("<math><msup><mn>10</mn><mn>6</mn></msup><annotation>10^{6}</annotation></math> l", "10^6 l"),
        (
            "<math><mn>2</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math> or 3<math><mfrac><mn>1</mn><mn>4",
            "2 1/2 or 3 1/4",
        ),
        ("<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msqrt><mn>2</mn></msqrt></mfrac>", "(a+1)/(√2)"),
        ('4,200<a href="#n3"><sup>3</sup></a> riders', "4,200 riders"),
        ('42<a class="footnote-ref" href="#fn1">1</a> riders, see note <a href="#fn1">1</a>', "42 riders, see note 1"),
        ("42<sup>[7]</sup> riders in 1871<sup>2</sup> on 5 m<sup>2</sup>", "42 riders in 1871 on 5 m^2"),
        ("<p>42<sup>2</sup> riders on 5 m<sup>2</sup><p><sup>2</sup> By the log.", "42 riders on 5 m^2 By the log."),
        ("<sup>14</sup>C decays", "^14C decays"),
        ('5 <font face="Symbol">m</font>g at <span style="font-family:Symbol">³</span>4', "5 µg at ≥4"),
        ('<font face="Segoe UI Symbol">mg</font>', "mg"),
        ("10<sup>6&#1;</sup> a\x02b", "10^6 a\x02b"),
    ],
    ids=range(18),
)
def test_notation_keeps_its_meaning(markup, text):
    assert " ".join(html_paragraphs(markup)).replace("μ", "µ") == text


def test_a_piece_of_html_is_read_whole():
    markup = '<nav><a href="/">Home</a></nav><p hidden>No.</p><div class="footer">Sent from the pier.</div>'
    assert html_paragraphs(markup) == ["Home", "Sent from the pier."]
    assert html_paragraphs(" ") == []


def linked_data(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def story_of(date, **fields):
    return {"@type": "NewsArticle", "datePublished": date, **fields}


DAY = '<time datetime="2024-05-01">1 May</time>'
OTHER_DAY = '<time datetime="2019-02-03">3 February</time>'


@pytest.mark.parametrize(
    ("head", "inside", "date"),
    [
        ('<meta property="article:published_time" content="2024-05-01T09:30+02:00">', "", "2024-05-01T09:30+02:00"),
        ('<meta name="DC.date.issued" content="1 May 2024"><meta name="date" content="2025-01-01">', "", "2024-05-01"),
        (linked_data({"@graph": [{"@type": "WebSite"}, story_of("2024-05-01")]}), "", "2024-05-01"),
        (
            linked_data([story_of("2019-02-03", headline="Bread"), story_of("2024-05-01", headline=TITLE)]),
            "",
            "2024-05-01",
        ),
        ("", '<meta itemprop="datePublished" content="2024-05-01">', "2024-05-01"),
        ("", f"<p>By Ada Lind, {DAY}</p>", "2024-05-01"),
        ("", f"<p>By Ada Lind, harbour correspondent · {DAY} · 3 min read</p>", "2024-05-01"),
        ("", f"<p>Published {DAY}, updated {OTHER_DAY}</p>", "2024-05-01"),
        ("", f"{BODY}<footer>Posted on {DAY}</footer>", "2024-05-01"),
        ("", f"<header>{DAY}</header><p>It last sailed on {OTHER_DAY}.</p>", "2024-05-01"),
        ("", '<p class="byline">Published 1 May 2024</p>', "2024-05-01"),
        ("", f"<p>It last sailed on {OTHER_DAY}, and was launched on 4 June 1971.</p>", None),
        ("", '<p><time datetime="2024-05-20">1 May 2024</time></p>', None),
        ("", f"<p>Next sailing: {OTHER_DAY}</p>", None),
        ("", f"<p>The report was published on {OTHER_DAY}.</p>", None),
        ("", f"<ul><li>{OTHER_DAY}: It sank<li>{DAY}: It rose</ul>", None),
        ("", f'{BODY}<div class="comments"><article><footer>{OTHER_DAY}</footer></article></div>', None),
        ("", f'{BODY}<div class="teaser"><a href="/b">Baker fined over loaves</a>{OTHER_DAY}</div>', None),
        (
            "",
            '<div itemscope itemtype="https://schema.org/Book"><i itemprop="datePublished">1971-06-04</i></div>',
            None,
        ),
        (linked_data({"@type": "ItemList", "itemListElement": [story_of("2019-02-03")]}), "", None),
        ('<meta name="copyright" content="2019"><meta name="date" content="03/04/2019">', "<p>© 2019</p>", None),
        ('<script type="application/ld+json">{"cut</script>', "", None),
    ],
    ids=range(22),
)
def test_a_page_has_its_own_date_or_none(article, head, inside, date):
    page = f"<header>{OTHER_DAY}</header><article>{H1}{inside}{BODY}</article><aside>{OTHER_DAY}</aside>"
    assert article(page, head).date == date


def test_without_a_marked_article_a_date_must_follow_the_headline(article):
    assert article(f"<div>{OTHER_DAY}</div>{H1}{BODY}").date is None
    assert article(f"{H1}{BODY * 2}<div>Posted {OTHER_DAY}</div>").date is None
    assert article(f"{H1}<div>{DAY}</div>{BODY}").date == "2024-05-01"


def test_a_page_states_its_author_site_and_address(article):
    head = '<meta property="og:site_name" content="Gazette"><link rel="canonical" href="https://gazette.example/ferry">'
    head += linked_data(story_of("2024-05-01", author=[{"name": "Ada Lind"}]))
    assert article(BODY, head).metadata == {
        "author": "Ada Lind",
        "site": "Gazette",
        "url": "https://gazette.example/ferry",
    }
    assert article(BODY).metadata is None


@pytest.mark.parametrize(
    ("declared", "encoding", "text"),
    [("ISO-8859-1", "cp1252", "“Café” for €5"), ("iso-8859-2", "iso8859-2", "Łódź"), ("utf-8", "cp1252", "“Café” now")],
)
def test_a_declared_encoding_is_read_as_browsers_read_it(tmp_path, declared, encoding, text):
    (tmp_path / "a.html").write_bytes(f'<meta charset="{declared}"><p>{text}'.encode(encoding))
    assert read_web_page(tmp_path / "a.html").text == text


@pytest.mark.parametrize(
    ("body", "limit"),
    [
        ("<p>a" * 2_001, "2,000 plain HTML elements"),
        ("<div>" * 1_000, "2,000 plain HTML elements"),
        (f"<p {' '.join(f'a{number}' for number in range(2_000))}>", "1,000 attributes"),
        ("ab " * 3_400_000, "5,000,000 characters"),
    ],
    ids=["elements", "depth", "attributes", "text"],
)
def test_a_costly_page_is_refused_with_its_limit(article, monkeypatch, body, limit):
    monkeypatch.setattr(web_tree, "MAX_ELEMENTS", 2_000)
    with pytest.raises(InputError, match=f"limit of {limit}"):
        article(body)


def test_pictures_and_scripts_do_not_count_against_the_limits(blocks, monkeypatch):
    monkeypatch.setattr(web_tree, "MAX_ELEMENTS", 2_000)
    extras = f'<img src="data:image/png;base64,{"QUJD" * 3_000_000}"><script>{"<b>a</b>" * 5_000}</script>'
    assert blocks(H1 + extras + BODY) == [TITLE, *STORY]


@pytest.mark.parametrize(
    ("line", "date"),
    [
        ("<p>By Ann Reed, 12 January 2023</p>", "2023-01-12"),
        ("<p>By Ann Reed | Published Sept. 3, 2021 at 4:05 p.m. | Updated Oct. 1, 2021</p>", "2021-09-03"),
        ('<p class="post-date">14.02.2024</p>', "2024-02-14"),
        ("<dl><dt>From</dt><dd>The harbour</dd><dt>Published</dt><dd>8 August 2022</dd></dl>", "2022-08-08"),
        ("<p>By Ann Reed, updated 12 January 2023</p>", None),
        ("<p>By March 3, 2021 the ferry was in the dock.</p>", None),
        ("<p>By Monday, March 3, 2021 the ferry was in the dock.</p>", None),
        ('<p class="event-date">12 January 2023</p>', None),
        ('<p class="date">Next sailing: 12 January 2023</p>', None),
    ],
)
def test_a_byline_needs_no_markup_for_its_date(article, line, date):
    assert article(H1 + line + BODY).date == date


@pytest.mark.parametrize(
    "teasers",
    [
        f'<div><div><h4>Baker fined</h4>{BLURB}<a href="/bread">Read more »</a></div></div>',
        f'<h2>Related articles</h2><div><h4>Baker fined</h4>{BLURB}<p><a href="/bread">More</a></p></div>',
        '<h3>More from the Gazette</h3><p><a href="/bread">Baker fined</a> – His loaves were far too light.</p>',
        f"<h2>Elsewhere in the islands</h2>{cards(name='item')}",
        '<div class="sharedaddy"><h3>Share this:</h3></div>',
    ],
    ids=range(5),
)
def test_a_teaser_needs_no_linked_heading(blocks, teasers):
    assert blocks(f"<div>{H1}{BODY}</div>{teasers}") == [TITLE, *STORY]


def test_a_section_that_opens_with_a_link_is_no_teaser(blocks):
    section = '<h2>More on the fares</h2><p><a href="/t">The tariff</a> gives islanders a third off each crossing.</p>'
    assert blocks(H1 + BODY + section)[-1] == "The tariff gives islanders a third off each crossing."


@pytest.mark.parametrize(("tag", "sentences"), [("ol", STORY), ("ul", STORY[:1])])
def test_a_list_of_linked_names_is_kept(blocks, tag, sentences):
    towns = ["Alby", "Brock", "Carr"]
    lead = "".join(f"<p>{text}</p>" for text in sentences)
    items = ["1. Alby", "2. Brock", "3. Carr"] if tag == "ol" else towns
    assert blocks(f"<article>{H1}{lead}<{tag}>{links(towns)}</{tag}></article>") == [TITLE, *sentences, *items]


@pytest.mark.parametrize("lead", ["", "<p>Our readers opened these most often last year.</p>"])
def test_the_most_popular_links_are_kept_where_they_are_the_story(blocks, lead):
    popular = f"<h2>Most popular</h2><ul>{links(PIERS)}</ul>"
    assert blocks(f"<article>{H1}{lead}{popular}</article>")[-3:] == PIERS
    assert blocks(f"<article>{H1}{BODY}{popular}</article>") == [TITLE, *STORY]


@pytest.mark.parametrize("tag", ["button", "nav", "aside", "footer", "object", 'a href="/"'])
@pytest.mark.parametrize("layout", ["<{0}><div>{2}</{1}>{3}", "<{0}>{2}{3}", "<{0}>{3}</{1}>"])
def test_a_story_that_is_swallowed_by_furniture_is_read(blocks, tag, layout):
    menu, footer = f"<ul>{links(['Sport and leisure', 'Weather'])}</ul>", f"<footer>{BLURB}</footer>"
    for headline in (H1, f"<h2>{TITLE}</h2>"):
        assert blocks(layout.format(tag, tag.split()[0], menu, headline + BODY) + footer) == [TITLE, *STORY]


@pytest.mark.parametrize("name", ["footer", "comments"])
def test_a_box_with_all_that_a_page_says_is_its_story_whatever_its_name(blocks, name):
    assert blocks(f'<nav>{links(PIERS)}</nav><div id="{name}"><h2>{TITLE}</h2>{BODY}') == [TITLE, *STORY]


def test_comments_stay_out_of_a_story_of_one_sentence(blocks):
    comments = f'<div id="comments">{f"<div class=comment>{BLURB * 2}</div>" * 6}</div>'
    assert blocks(f"<h2>{TITLE}</h2><p>{STORY[0]}</p>{comments}") == [TITLE, STORY[0]]


def test_a_long_aside_beside_a_short_story_stays_out(blocks):
    assert blocks(f"{H1}<p>{STORY[0]}</p><aside>{BLURB * 20}</aside>") == [TITLE, STORY[0]]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<ol start=4><li>A<li hidden>X<li value=9><p>B<p>C<li>D</ol>", ["4. A", "9. B", "C", "10. D"]),
        ("<ol type=I><li>A<ol type=a><li>B</ol><ul><li>C</ul>D<li>E</ol>", ["I) A", "a) B", "C", "D", "II) E"]),
        ("<ol reversed><li>A<li>B</ol>", ["2. A", "1. B"]),
        ("<ol><li>(a) A</ol><ol style='list-style: none'><li>B</ol>", ["(a) A", "B"]),
    ],
)
def test_an_ordered_list_keeps_its_numbers(blocks, markup, expected):
    assert blocks(H1 + BODY + markup)[4:] == html_paragraphs(markup) == expected


def test_a_draft_is_checked_without_the_numbers_of_its_lists(tmp_path):
    (tmp_path / "a.html").write_text(f"<ol type=I><li>{STORY[0]}</ol>")
    assert read_draft(tmp_path / "a.html").text == STORY[0]


def test_a_footer_is_not_the_story_of_a_page_of_links(blocks):
    names = ["Annual accounts", "Harbour survey"]
    assert blocks(f'<div>{H1}<ul>{links(names)}</ul></div><div id="footer">{BLURB * 2}</div>') == [TITLE, *names]


def test_a_menu_in_a_cell_goes_and_a_market_share_stays(blocks):
    menu = '<td class="leftnav">Sport<br>Weather</td>'
    assert blocks(f'<table><tr>{menu}<td>{H1}{BODY}<div id="market-share">41%</div></table>') == [TITLE, *STORY, "41%"]


def test_a_label_down_the_first_rows_is_no_header():
    table = "<tr><td rowspan=2>Hull<td>Type<td>Twin<tr><td>Paint<td>Red<tr><td>Engine<td>Fuel<td>Diesel"
    assert html_paragraphs(f"<table>{table}") == ["Hull; Type; Twin", "Hull; Paint; Red", "Engine; Fuel; Diesel"]


def test_accounts_keep_their_years_and_currency_signs():
    top = "<tr><td><td colspan=4><b>Year</b><tr><td><td colspan=2><b>2023</b><td colspan=2><b>2022</b>"
    table = f"<table>{top}<tr><td>Fares<td>$<td>4,512<td>$<td>3,980</table>"
    assert html_paragraphs(table) == ["Fares; Year 2023: $4,512; Year 2022: $3,980"]


def test_a_row_counts_as_little_as_a_cell(monkeypatch):
    monkeypatch.setattr(web_tree, "MAX_ELEMENTS", 1_120)
    assert len(html_paragraphs("<table>" + ("<tr>" + "<td>1" * 10) * 100)) == 100


@pytest.mark.parametrize(("name", "is_kept"), [("factbox", True), ("footnote", True), ("promo note", False)])
def test_an_aside_of_facts_or_notes_belongs_to_the_story(article, name, is_kept):
    assert ("too light" in article(f'<article>{H1}{BODY}<aside class="{name}">{BLURB}</aside>').text) is is_kept


@pytest.mark.parametrize(
    "page",
    [
        '{top}<div class="sidebar-layout"><div><ul>{items}</ul></div><aside>{side}</aside></div>',
        '<div class="post">{h1}<ul>{items}{items}</ul></div><div class="sidebar"><h3>Courts</h3>{side}</div>',
        '<main>{top}<div class="field-related-documents"><ul>{items}</ul></div></main>',
        "<article>{h1}<p>Follow these links for each pier:</p><ul>{items}</ul></article>",
        '<article>{top}<ul><li><a href="/p">Print Works quay</a></li>{items}</ul></article>',
        "<article>{top}<ul>{placeholders}</ul></article>",
        "<article>{top}{bookmarks}</article>",
        "<article>{top}{boxes}</article>",
    ],
    ids=range(8),
)
def test_a_story_of_links_is_not_taken_for_furniture(article, page):
    parts = {
        "placeholders": "".join(f'<li><a href="#">{name}</a>' for name in PIERS),
        "bookmarks": "".join(f'<a href="/p"><div><div>{name}</div><div>It is oak.</div></div></a>' for name in PIERS),
        "boxes": "".join(f'<div><a href="/p">{name}</a><p>It is oak.</p></div>' for name in PIERS),
    }
    text = article(page.format(h1=H1, top=f"{H1}<p>{STORY[0]}</p>", items=links(PIERS), side=BLURB * 2, **parts)).text
    assert all(name in text for name in PIERS)
    assert "too light" not in text


def test_links_of_one_word_are_a_list_under_the_storys_heading(blocks):
    page = f"<main>{H1}{BODY}<h2>Calls</h2><ul>{links(['Skarn', 'Heron'])}</ul></main>"
    assert blocks(page) == [TITLE, *STORY, "Calls", "Skarn", "Heron"]


@pytest.mark.parametrize(
    "line", ['<ul><li>Book at <a href="/p">the pier</a>.</ul>', '<p>Book at <a href="/p">the pier</a>.']
)
def test_a_sentence_with_a_link_is_no_teaser_under_any_label(blocks, line):
    assert blocks(f"<article>{H1}{BODY}<h2>More on the fares</h2>{line}</article>")[-1] == "Book at the pier."


@pytest.mark.parametrize(("site", "is_kept"), [("", False), ("https://bakery.example", True)])
def test_rows_of_headlines_after_a_marked_story_need_no_markup(article, site, is_kept):
    rows = "".join(f'<div><a href="{site}/{number}">Baker fined over loaves</a>{BLURB}</div>' for number in range(2))
    assert ("too light" in article(f"<main><article>{H1}{BODY}</article><div>{rows}</div></main>").text) is is_kept


@pytest.mark.parametrize(
    "teasers",
    [
        f'<div><span>Also read</span><h4><a href="/bread">Baker fined over loaves</a></h4>{BLURB}</div>',
        f"<h2>In case you missed it</h2>{cards()}",
        f"<h2>Most read today</h2>{cards()}",
    ],
    ids=range(3),
)
def test_a_labelled_teaser_in_the_middle_of_a_story_is_left_out(blocks, teasers):
    assert blocks(f"<article>{H1}{BODY}{teasers}{BODY}</article>") == [TITLE, *STORY, *STORY]


def test_a_hidden_cell_under_a_span_takes_no_column():
    rows = '<tr><th>Pier<th>Day<th>Boats<tr><td rowspan=2>Skarn<td>Monday<td>4<tr><td style="display:none">Skarn'
    assert html_paragraphs(f"<table>{rows}<td>Friday<td>6</table>")[-1] == "Pier: Skarn; Day: Friday; Boats: 6"


def test_a_divided_heading_needs_no_markup():
    rows = "<tr><td>Pier<td colspan=2>Riders<tr><td><td>Adults<td>Children<tr><td>Skarn<td>310<td>120"
    assert html_paragraphs(f"<table>{rows}</table>") == ["Pier: Skarn; Riders Adults: 310; Riders Children: 120"]
