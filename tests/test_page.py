"""The review page and the report, in a browser."""

import csv
import json
import os
import re
import shutil
from pathlib import Path

import docx
import openpyxl
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect, sync_playwright
from saved import save_pdf
from scripted import NO_CLAIM, scripted
from served import KEY, MARKUP, held_classifier, served, wait_until
from tiny import CLAIMS

from derec_pipeline.data.own_claims import ClaimsOptions, read_own_claims
from derec_pipeline.files.claims.drafts import sentence_table
from derec_pipeline.files.claims.rows import Draft, plain_claim
from derec_pipeline.files.results.report import render_review
from derec_pipeline.files.results.review import review_of
from derec_pipeline.files.results.wording import findings
from derec_pipeline.inference.checking import as_draft, every_sentence
from derec_pipeline.inference.classifier import Classifier

FILLER = "\n\n".join(["* * *"] * 25)  # it takes room, and has no sentence
WRONG = "The pool opened with 25 km of lanes."  # a wrong unit fails, whatever the tiny model says
DRAFT = f"# News 🎉\n\n{FILLER}\n\n{WRONG} The ferry is red.\n\n{FILLER}"
ARTICLES = [
    {
        "source": "pool",
        "title": "A pool",
        "date": "2024-05-31",
        "text": "It was May. The pool opened with 25 m of lanes.\n\nBy.",
    },
    {"source": "ferry", "date": "2019-01-02", "outlet": "Courier", "text": "The ferry is red."},
]
SCREENS = {"desktop": {"width": 1280, "height": 720}, "phone": {"width": 375, "height": 667}}
on_each_screen = pytest.mark.parametrize("screen", SCREENS)


@pytest.fixture(scope="module")
def browser():
    names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]  # the first is the quickest
    chromium = next(filter(None, map(shutil.which, names)), None)
    if chromium is None and not os.getenv("CI"):
        pytest.skip("no Chromium")
    with sync_playwright() as playwright:
        expect.set_options(timeout=30_000)
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open an address as a new visitor. The page may ask nothing of any other, and its scripts may not fail."""
    faults = []

    def open_page(url, screen="desktop"):
        page = browser.new_context(viewport=SCREENS[screen]).new_page()
        page.route(
            lambda other: not other.startswith(url), lambda route: (faults.append(route.request.url), route.abort())
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(url)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert faults == []


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture(scope="module")
def api(verify):
    with served(verify, remarks=["Skipped scan.pdf: it has no text"]) as api:
        yield api


@pytest.fixture
def articles(tmp_path):
    (tmp_path / "articles.jsonl").write_text("\n".join(map(json.dumps, ARTICLES)))
    return tmp_path / "articles.jsonl"


def submit(page, text=None, file=None, documents=None, lines=False):
    """Fill in what is given, press Verify, and wait for the reply to be shown."""
    page.get_by_label("One claim on each line" if lines else "A draft, as prose").check()
    if text is not None:
        page.get_by_label("Draft or claims").fill(text)
    if file:
        page.get_by_label("Upload a draft").set_input_files(file)
    if documents:
        page.get_by_text("Use your own documents").click()
        page.get_by_label("Upload documents").set_input_files(documents)
    with page.expect_response("**/page/review"):
        page.get_by_role("button", name="Verify").click()
    expect(page.get_by_role("button", name="Verify")).to_be_enabled()


def choose(page, text):
    page.locator(".sentence", has_text=text).click()
    return page.locator(".card:visible")


def judge(page, text, verdict, note=""):
    card = choose(page, text)
    card.get_by_label("Your verdict").select_option(verdict)
    card.get_by_label("Note").fill(note)
    if page.get_by_text("Close", exact=True).is_visible():
        page.get_by_text("Close", exact=True).click()


def download(page, name, folder):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    started.value.save_as(folder / name)
    return folder / name


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def assert_reviewable(page, screen):
    """What the page and the report share."""
    assert page.locator(".draft").text_content() == DRAFT
    wrong = page.locator(".sentence", has_text=WRONG)
    expect(wrong.locator("mark")).to_have_text("25 km")
    sign = {"refuted": "✗", "not-enough-evidence": "?"}[wrong.get_attribute("title")]
    assert sign in wrong.evaluate("own => getComputedStyle(own, '::after').content")
    assert sum(int(badge.split()[0]) for badge in page.locator(".counts .badge").all_text_contents()) == 3

    card = choose(page, WRONG)
    expect(card.locator(".finding")).to_have_text("“25 km”: the evidence has “25 m”")
    expect(card.locator(".finding")).to_be_in_viewport(ratio=1)
    expect(wrong).to_be_in_viewport()
    evidence = card.locator("li", has=page.locator(".quoted", has_text="25 m"))
    assert "It was May. The pool opened with 25 m of lanes." in card.locator(".paragraph").all_text_contents()
    expect(evidence.locator("small").first).to_contain_text(re.compile(r"A pool ·\s+pool, 2024-05-31"))
    assert str(DRAFT.index(WRONG)) not in card.inner_text()
    if screen == "desktop":
        text = page.locator(".text").bounding_box()
        assert card.bounding_box()["x"] > text["x"] + text["width"]
    assert_fits(page)
    page.keyboard.press("ArrowRight")
    expect(card.locator("h2")).to_have_text("The ferry is red.")

    grounds = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours = card.locator("article").evaluate(
            "own => [getComputedStyle(own).backgroundColor, getComputedStyle(own).color]"
        )
        ground, ink = (sum(map(int, re.findall(r"\d+", colour))) for colour in colours)
        grounds.append(ground > ink)
    assert grounds == [True, False]


@on_each_screen
def test_the_draft_is_the_result_with_its_evidence_beside_it(visit, api, articles, screen):
    page = visit(api.url, screen)
    submit(page, DRAFT, documents=articles)
    expect(page.locator(".counts")).to_be_in_viewport()
    assert_reviewable(page, screen)


@on_each_screen
def test_a_drafts_report_is_the_same_review_and_says_what_was_searched(visit, check, articles, tmp_path, screen):
    Path("draft.md").write_text(DRAFT, encoding="utf-8")
    Path("articles/broken.docx").write_text("It is.")
    assert check("--text", "draft.md", "--corpus", articles, "--after", 2019, "-o", "report.html")[0] == 0
    page = visit((tmp_path / "report.html").as_uri(), screen)
    page.get_by_text("Searched 2 documents, and passed over 3").click()
    searched, filtered, skipped = page.locator(".searched ul").all_inner_texts()
    assert (searched.split(), "library.txt" in filtered, "broken.docx" in skipped) == (["ferry", "pool"], True, True)
    assert (page.locator("script, select").count(), str(tmp_path) in page.content()) == (0, False)
    assert_reviewable(page, screen)


@on_each_screen
def test_corrections_survive_a_reload_and_are_in_every_download(
    visit, api, articles, tmp_path, derec, embedder, screen
):
    draft = docx.Document()
    paragraph = draft.add_paragraph("Hello! The pool ")
    paragraph.add_run("opened").bold = True
    paragraph.add_run(" with 25 km of lanes. The ferry is red.")
    draft.save(tmp_path / "draft.docx")
    page, note = visit(api.url, screen), '=1+1, <b>says</b> "the mayor"'
    submit(page, file=tmp_path / "draft.docx", documents=articles)
    page.get_by_role("link", name="labelled.jsonl").click()
    expect(page.get_by_role("alert")).to_contain_text("No sentence has your verdict yet")
    page.get_by_role("button", name="Dismiss").click()
    judge(page, "Hello", "not-enough-evidence")
    judge(page, WRONG, "supported", note)
    judge(page, "The ferry", "refuted")
    (tmp_path / "draft.docx").unlink()
    page.reload()
    expect(page.locator(".counts .badge")).to_have_text(["1 refuted", "1 not-enough-evidence", "1 supported"])
    expect(page.locator("#card-2").get_by_label("Note")).to_have_value(note)

    expected = [
        ("Hello!", "not-enough-evidence", None),
        (WRONG, "supported", note),
        ("The ferry is red.", "refuted", None),
    ]
    columns = ("claim", "derec_correction", "derec_note")
    header, *cells = openpyxl.load_workbook(download(page, "results.xlsx", tmp_path), data_only=True).active.values
    assert [tuple(row[header.index(name)] or None for name in columns) for row in cells] == expected
    lines = download(page, "results.jsonl", tmp_path).read_text().splitlines()
    assert [tuple(json.loads(line)[name] for name in columns) for line in lines] == expected
    row = rows_of(download(page, "results.csv", tmp_path))[1]
    assert [row[name] for name in (*columns, "derec_findings")] == [
        WRONG,
        "supported",
        f"'{note}",
        "“25 km”: the evidence has “25 m”",
    ]
    marked = docx.Document(download(page, "marked.docx", tmp_path))
    assert (marked.paragraphs[0].text, [run.text for run in marked.paragraphs[0].runs if run.bold]) == (
        paragraph.text,
        ["opened"],
    )
    by_editor = [comment.text for comment in marked.comments if comment.author == "Editor"]
    assert by_editor[1:] == [f"Editor's verdict: supported\nEditor's note: {note}", "Editor's verdict: refuted"]
    assert any("the evidence has “25 m”" in comment.text for comment in marked.comments if comment.author == "DeReC")
    report = visit(download(page, "report.html", tmp_path).as_uri(), screen)
    expect(choose(report, WRONG).locator(".judged")).to_have_text(f"Editor's verdict: supported {note}")

    download(page, "labelled.jsonl", tmp_path)
    for number, given in enumerate([["labelled.jsonl"], ["results.xlsx", "--corpus", articles]]):
        assert derec("dataset", *given, "-o", number, "--embedder", embedder)[0] == 0
        stored = [row for file in Path(str(number)).rglob("*.parquet") for row in pq.read_table(file).to_pylist()]
        assert {(row["claim"], row["explain"]) for row in stored if "claim" in row} == {
            ("Hello!", None),
            (WRONG, note),
            ("The ferry is red.", None),
        }


def test_the_labels_calibrate_a_model_and_come_back_with_their_sheet(visit, api, tmp_path, derec, nli, embedder):
    page = visit(api.url)
    submit(page, "\n".join(f"It is {number}." for number in range(11)), lines=True)
    for number in range(10):
        judge(page, f"It is {number}.", ["supported", "refuted"][number % 2])
    download(page, "labelled.jsonl", tmp_path)
    printed = derec("calibrate", "labelled.jsonl", "--model", nli, "--embedder", embedder, "-o", "model", "--json")[1]
    assert json.loads(printed)["claims"] == 10
    colleague = visit(api.url)
    submit(colleague, file=download(page, "results.xlsx", tmp_path))
    expect(colleague.locator(".sentence.corrected")).to_have_count(10)
    judge(colleague, "It is 0.", "refuted", "- ask the desk")
    submit(page, file=download(colleague, "results.csv", tmp_path))
    expect(page.locator("#card-1").get_by_label("Note")).to_have_value("- ask the desk")


def test_a_drafts_results_come_back_as_that_draft_with_its_verdicts(visit, api, tmp_path):
    page, colleague = visit(api.url), visit(api.url)
    draft = "# The ferry\n\nThe boat is electric. It is cheap.\nIt sails in May."
    submit(page, draft)
    judge(page, "It is cheap.", "refuted", "Ask the desk")
    first = rows_of(download(page, "results.csv", tmp_path))
    submit(colleague, file=download(page, "results.xlsx", tmp_path))
    assert colleague.locator(".draft").text_content() == draft
    assert rows_of(download(colleague, "results.csv", tmp_path)) == first
    labelled = json.loads(download(colleague, "labelled.jsonl", tmp_path).read_text())
    assert json.loads(labelled["derec_before"]) == "# The ferry\n\nThe boat is electric. "


def test_labelled_claims_keep_the_columns_of_their_sheet(visit, api, tmp_path):
    (tmp_path / "sheet.csv").write_text("ID,Statement,desk,Label\n007,It is grey.,city,true\n008,It is red.,sport,\n")
    page = visit(api.url)
    submit(page, file=tmp_path / "sheet.csv")
    judge(page, "grey", "refuted")
    splits = read_own_claims(download(page, "labelled.jsonl", tmp_path), "", ClaimsOptions()).splits
    assert [(own.id, own.claim, own.label) for split in splits.values() for own in split] == [
        ("007", "It is grey.", "refuted")
    ]
    assert json.loads((tmp_path / "labelled.jsonl").read_text())["desk"] == "city"


def test_uploads_are_read_in_their_order_and_a_reply_names_no_path(api):
    def review(*files):
        parts = [('name="text"', "It is red."), *((f'name="documents"; filename="{n}"', text) for n, text in files)]
        body = "".join(f"--x\r\nContent-Disposition: form-data; {head}\r\n\r\n{text}\r\n" for head, text in parts)
        return api.post("/page/review", f"{body}--x--\r\n", **{"Content-Type": "multipart/form-data; boundary=x"})

    kept = review(("z.txt", "It is."), ("../a.txt", "It is red."), ("z.txt", "It moved."))[1]["kept"]
    assert kept["origin"]["searched"]["documents"]["first"] == ["z.txt", "a.txt", "z (2).txt"]
    status, reply = review(("empty.txt", " "))
    assert (status, reply["detail"].startswith("No documents could be read from documents.")) == (422, True)
    assert "Verify" in api.request("/")[1]


def test_two_tabs_keep_each_others_judgements(visit, api, tmp_path):
    page = visit(api.url)
    submit(page, "The ferry sank. It is red. The bridge is grey.")
    other = page.context.new_page()
    other.goto(api.url)
    judge(other, "bridge", "supported")
    judge(page, "It is red", "refuted")
    rows = rows_of(download(page, "results.csv", tmp_path))
    assert [row["derec_correction"] for row in rows] == ["", "refuted", "supported"]
    other.reload()
    expect(other.locator(".sentence.corrected")).to_have_count(2)
    options = ClaimsOptions(needs_documents=False)
    with pytest.warns(UserWarning, match="Passed over 1 of 3"):
        splits = read_own_claims(tmp_path / "results.csv", "", options).splits
    assert {own.claim for split in splits.values() for own in split} == {"It is red.", "The bridge is grey."}


@on_each_screen
def test_next_leads_through_what_needs_a_look_and_citations_follow_the_order_of_upload(visit, api, tmp_path, screen):
    for name, text in (("z.txt", ARTICLES[0]["text"]), ("a.txt", "The ferry is red.")):
        (tmp_path / name).write_text(text)
    page = visit(api.url, screen)
    draft = f"{WRONG}\n\n{FILLER}\n\nThe pool opened in 1994 [3]."
    submit(page, draft, documents=[tmp_path / "z.txt", tmp_path / "a.txt"])
    assert page.locator(".searched li").all_text_contents() == ["z.txt", "a.txt"]
    judge(page, WRONG, "refuted")
    page.get_by_role("button", name="Next to check").click()
    expect(page.locator(".card:visible")).to_contain_text("[3] names no document")
    expect(page.locator(".sentence", has_text="1994")).to_be_in_viewport()
    page.locator(".card:visible").get_by_label("Your verdict").select_option("refuted")
    page.get_by_role("button", name="Next to check").click()
    expect(page.get_by_role("alert")).to_contain_text("No sentence that needs a look is left")


def test_the_draft_has_the_sentences_and_the_finding_that_the_browser_looks_for(api):
    _, wrong, _ = api.post("/v1/review", {"text": DRAFT, "documents": ARTICLES})[1]["results"]
    assert (wrong["label"], findings(wrong)) == ("refuted", ["“25 km”: the evidence has “25 m”"])


def test_a_supported_sentence_with_a_doubt_is_counted_apart(verify):
    result = verify(CLAIMS[0]) | {"label": "supported", "findings": []}
    verdicts = [(plain_claim(CLAIMS[0], ""), result | {"doubts": doubts}) for doubts in ([], ["below-threshold"], [])]
    assert review_of(verdicts, "").totals == [("supported, in doubt", "look", 1), ("supported", "yes", 2)]


def test_an_edited_draft_keeps_the_judgements_of_its_other_sentences(visit, api):
    page = visit(api.url)
    submit(page, "The ferry sank. It is red. The bridge is grey.")
    judge(page, "It is red", "refuted", "Blue.")
    judge(page, "bridge", "supported")
    submit(page, "The old ferry sank. It is red.")
    expect(page.locator(".sentence.corrected")).to_have_text(["It is red."])
    expect(page.get_by_role("note")).to_contain_text(["Carried over", "your verdict or note on 1 sentence stays"])
    page.get_by_label("Draft or claims").fill("Not checked yet.")
    page.reload()
    expect(page.get_by_label("Draft or claims")).to_have_value("Not checked yet.")
    page.go_back()
    expect(page.locator(".sentence.corrected")).to_have_count(2)
    expect(page.get_by_label("Draft or claims")).to_have_value("The ferry sank. It is red. The bridge is grey.")


def test_a_judgement_never_moves_to_a_repeat_of_its_sentence_in_another_context(visit, api):
    page, ferry, bridge = visit(api.url), "The ferry sank. It is red.", "The bridge opened. It is red."
    submit(page, f"{ferry} {bridge}")
    page.locator(".sentence").nth(1).click()
    page.locator(".card:visible").get_by_label("Your verdict").select_option("refuted")
    submit(page, f"{bridge} {ferry}")
    expect(page.locator(".sentence.corrected")).to_have_attribute("data-number", "4")
    submit(page, bridge)
    expect(page.locator(".sentence")).to_have_count(2)
    expect(page.locator(".sentence.corrected")).to_have_count(0)


def test_what_a_checker_takes_for_no_claim_is_grey_and_an_invented_link_is_named():
    verifier = scripted({"Hello": NO_CLAIM, "!": NO_CLAIM})
    draft = as_draft("Hello! See https://example.org/pool.", verifier.settings, ["See the pool."])
    results = every_sentence(draft, verifier.verify_sentences(draft.claims()))
    table = sentence_table(Draft(draft.text), draft.sentences, "Draft")
    html = render_review(list(zip(table.rows, results, strict=True)), table.draft)
    assert 'class="sentence none" title="not-a-claim"' in html
    assert "“https://example.org/pool” is in none of the documents" in html


@on_each_screen
def test_a_mistake_is_said_plainly_where_the_visitor_is_looking(visit, api, tmp_path, screen):
    page = visit(api.url, screen)

    def assert_said(message):
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
        assert_fits(page)
        page.get_by_role("button", name="Dismiss").click()

    page.get_by_text("Filter by date or source").click()
    submit(page)
    assert_said("Type a claim or a draft")
    submit(page, "...")
    assert_said("The draft has no sentences")
    page.get_by_label("Draft or claims").fill("")
    (tmp_path / "big.docx").write_bytes(b" " * 10_000_001)
    page.get_by_label("Upload a draft").set_input_files(tmp_path / "big.docx")
    assert_said("the limit is 10 MB")
    (tmp_path / "names.csv").write_text("id,name\n1,It is.\n")
    submit(page, file=tmp_path / "names.csv")
    assert_said("Cannot read claims from names.csv: it has no 'claim' column")
    page.get_by_role("button", name="Remove names.csv").click()
    (tmp_path / "half.jsonl").write_text('{"claim": "It is.", "by": "\\ud800"}')
    submit(page, file=tmp_path / "half.jsonl")
    assert_said("jsonl line 1 has a broken character")
    page.get_by_role("button", name="Remove half.jsonl").click()
    submit(page, "It is.\n" * 201, lines=True)
    assert_said("There are 201 claims and the limit is 200")
    # Within the limit by itself, and past it with the rest of the form.
    (tmp_path / "big.docx").write_bytes(b" " * 9_999_999)
    submit(page, file=tmp_path / "big.docx")
    assert_said("The request is over the limit of 10 MB")


def test_an_uploaded_text_is_read_as_chosen_and_wrapped_lines_are_pointed_out(visit, api, tmp_path):
    (tmp_path / "draft.txt").write_text("The library moved to the old house\nin May. The bridge is grey.\n")
    page = visit(api.url, "phone")
    submit(page, file=tmp_path / "draft.txt", lines=True)
    expect(page.get_by_role("note")).to_contain_text("draft.txt line 2 may continue line 1")
    expect(page.get_by_role("note")).to_be_in_viewport()
    submit(page)
    expect(page.locator(".sentence")).to_have_text(
        ["The library moved to the old house in May.", "The bridge is grey."]
    )


def test_a_sheet_keeps_its_columns_and_no_link_fails_or_vanishes(visit, api, tmp_path):
    (tmp_path / "claims.csv").write_text(f"id,Statement,memo\n007,It is grey.,{'a' * 40_000}\n008,,\n")
    page = visit(api.url, "phone")
    submit(page, file=tmp_path / "claims.csv")
    expect(page.locator(".downloads")).to_contain_text("There is no results.xlsx: a workbook's cell holds at most")
    assert page.get_by_role("link").all_text_contents() == [
        "report.html",
        "results.csv",
        "results.jsonl",
        "labelled.jsonl",
    ]
    rows = rows_of(download(page, "results.csv", tmp_path))
    assert [(row["id"], row["Statement"]) for row in rows] == [("007", "It is grey."), ("008", "")]
    assert [name for name in rows[0] if not name.startswith("derec_")] == ["id", "Statement", "memo"]
    expect(choose(page, "(empty)")).to_contain_text("claims.csv line 3: the claim is empty")
    assert_fits(page)


def test_a_question_the_filters_and_an_explanation_are_used(visit, api, articles, tmp_path):
    save_pdf(tmp_path / "a.pdf")
    page = visit(api.url)
    page.get_by_label("The question").fill("When did the pool open?")
    page.get_by_label("Explain").check()
    submit(page, "In 1984.", documents=[articles, tmp_path / "a.pdf"])
    card = page.locator(".card:visible")
    expect(card).to_contain_text(re.compile(r"a.pdf, page \d.*On its own, it", re.DOTALL))
    judge(page, "1984", "refuted")
    assert json.loads(download(page, "labelled.jsonl", tmp_path).read_text())["claim"] == "In 1984."
    page.get_by_text("Filter by date or source").click()
    page.get_by_label("Only these sources").fill("outlet=Courier")
    submit(page)
    expect(card.locator(".quoted")).to_have_text(["The ferry is red."])
    page.get_by_label("On or after").fill("2020-01-01")
    submit(page)
    expect(page.get_by_role("note")).to_contain_text(["No document matches the filter"])
    expect(page.locator(".about")).to_contain_text("Filters from 2020-01-01; outlet: Courier")
    expect(page.locator(".searched")).to_contain_text("Searched 0 documents, and passed over 3")


def test_uploads_stay_text_and_reach_no_other_visitor(visit, api, tmp_path):
    (tmp_path / "<i>secret.txt").write_text(f"The secret is grey. {MARKUP}")
    (tmp_path / "broken.txt").write_bytes(b"\xff\x00")
    page, other = visit(api.url), visit(api.url)
    submit(page, f"{MARKUP}\n\n</style></textarea><u>", documents=[tmp_path / "<i>secret.txt", tmp_path / "broken.txt"])
    expect(page.locator(".draft")).to_contain_text(MARKUP)
    expect(page.locator("aside")).to_contain_text("The secret is grey.")
    expect(page.get_by_role("note")).to_contain_text("Skipped broken.txt")
    assert (page.title(), page.locator("main img, main script, main u").count()) == ("DeReC", 0)
    submit(other, "The secret is grey.")
    expect(other.locator("aside li")).to_have_count(10)
    assert "secret" not in "".join(other.locator("aside li").all_text_contents())
    expect(other.locator(".searched")).to_contain_text("Skipped scan.pdf")


def test_stopping_a_check_frees_the_service(visit, api):
    page = visit(api.url)
    page.get_by_label("Draft or claims").fill(f"{CLAIMS[0]} " * 100)
    with held_classifier() as (passes, permits):
        page.get_by_role("button", name="Verify").click()
        wait_until(lambda: page.evaluate("1") and passes)
        with page.expect_event("requestfailed"):
            page.get_by_role("button", name="Stop").click()
        expect(page.get_by_role("button", name="Verify")).to_be_enabled()
        assert api.request("/health")[0] == 200
        permits.release(100)
        wait_until(lambda: not api.service._requests)
    assert sum(passes) < 100


def test_with_a_key_the_page_asks_for_it_once_and_logging_out_leaves_nothing(visit, verify):
    with served(verify, KEY) as api:
        page = visit(api.url, "phone")
        for key in ("wrong", KEY):
            page.get_by_label("Key").fill(key)
            page.get_by_role("button", name="Log in").click()
            expect(page.get_by_role("alert")).to_have_count(int(key != KEY))
        page.reload()
        submit(page, CLAIMS[0])
        expect(page.locator(".sentence")).to_have_text(CLAIMS[0])
        assert page.request.post(f"{api.url}/v1/verify", data={"claims": CLAIMS}).status == 401

        judge(page, CLAIMS[0], "refuted")
        other = page.context.new_page()
        other.goto(api.url)
        expect(other.locator(".sentence.corrected")).to_have_count(1)
        other.get_by_label("Draft or claims").fill("Not checked yet.")
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Log out").click()
        for tab in (page, other):
            expect(tab.get_by_label("Key")).to_be_visible()
        page.go_back()
        expect(page.get_by_label("Key")).to_be_visible()
        assert (count_stored(page), page.context.cookies()) == (0, [])


def reopen(page):
    """Close the tab, and come back in a new one."""
    url, other = page.url.partition("#")[0], page.context.new_page()
    page.close()
    other.goto(url)
    return other


def open_review(page, title):
    if not page.get_by_role("button", name="Delete all").is_visible():
        page.get_by_text("Your reviews (").click()
    page.get_by_role("link", name=title).click()
    expect(page.locator("#earlier li", has_text=title)).to_contain_text("shown below")


def sent_by_verify(page):
    """The body of the request, which holds the files too."""
    page.evaluate(
        "() => { const send = fetch; fetch = (to, own) => (sent = new Response(own.body).text(), send(to, own)) }"
    )
    with page.expect_response("**/page/review"):
        page.get_by_role("button", name="Verify").click()
    expect(page.get_by_role("button", name="Verify")).to_be_enabled()
    return page.evaluate("sent")


def count_stored(page):
    return page.evaluate(
        """async () => {
            const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
            let count = localStorage.length + sessionStorage.length;
            for (const { name } of await indexedDB.databases()) {
                const all = await done(indexedDB.open(name));
                const stores = [...all.objectStoreNames].map((own) => all.transaction(own).objectStore(own).count());
                for (const own of await Promise.all(stores.map(done))) count += own;
            }
            return count;
        }"""
    )


def test_earlier_reviews_outlive_the_tab_until_they_are_deleted(visit, api, tmp_path):
    page = visit(api.url)
    submit(page, "The ferry sank.")
    judge(page, "ferry", "refuted", "It floats.")
    submit(page, "A library opened.")
    page = reopen(page)
    expect(page.locator(".sentence")).to_have_text("A library opened.")
    open_review(page, "The ferry sank.")
    assert [row["derec_note"] for row in rows_of(download(page, "results.csv", tmp_path))] == ["It floats."]

    page.get_by_role("button", name="Delete A library").click()
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.get_by_role("button", name="Delete The ferry").click()
    assert "your verdict or note on 1 sentence." in asked.value.message
    expect(page.locator("#earlier li a")).to_have_text(["The ferry sank."])
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete The ferry").click()
    expect(page.locator("#earlier li, .review")).to_have_count(0)
    assert count_stored(page) == 0


def test_reviews_as_the_last_release_stored_them_open_and_only_unjudged_ones_are_dropped(visit, api, tmp_path):
    """That release checked typed text after a file's."""
    page = visit(api.url)
    page.evaluate(
        """async () => {
            const body = new FormData();
            body.append("text", "It sank.\\n\\nIt is red.");
            const reply = await (await fetch("page/review", { method: "POST", body })).json();
            const fields = { ...Object.fromEntries(new FormData(document.forms[0])), text: "It is red." };
            const opening = indexedDB.open("derec", 1);
            await new Promise((resolve) => (opening.onsuccess = resolve));
            const writing = opening.result.transaction(["reviews", "judgements"], "readwrite");
            for (let number = 0; number < 12; number++) {
                const id = String(1_700_000_000_000 + number);
                const file = new File([number == 1 ? "1. It sank." : "It sank."], `draft ${number}.txt`);
                const files = { file: [file], documents: [] };
                const judgements = number < 2 ? { 2: { correction: "refuted", note: "Old." } } : {};
                writing.objectStore("reviews").put({ id, fields, files, ...reply, judgements: {} }, id);
                writing.objectStore("judgements").put(judgements, id);
            }
            await new Promise((resolve) => (writing.oncomplete = resolve));
        }"""
    )
    submit(page, "A library opened.")
    expect(page.locator("#earlier li a")).to_have_text(
        ["A library opened.", *(f"draft {number}.txt" for number in (*range(11, 2, -1), 1, 0))]
    )
    open_review(page, "draft 0.txt")
    rows = rows_of(download(page, "results.csv", tmp_path))
    assert [(row["claim"], row["derec_note"]) for row in rows] == [("It sank.", ""), ("It is red.", "Old.")]
    open_review(page, "draft 1.txt")  # as if today's reader gave its file another text
    page.get_by_role("link", name="results.csv").click()
    expect(page.get_by_role("alert")).to_contain_text("verify it again")


def test_two_tabs_share_a_sentences_judgement_and_keep_their_own_forms(visit, api):
    page = visit(api.url)
    submit(page, "The ferry sank.")
    other = page.context.new_page()
    other.add_init_script("BroadcastChannel.prototype.addEventListener = () => {}")  # as in a tab that is asleep
    other.goto(page.url)
    expect(other.locator(".sentence")).to_have_count(1)
    page.get_by_label("Your verdict").select_option("refuted")
    other.get_by_label("Note").fill("It floats.")
    for tab, text in ((page, "First tab."), (other, "Second tab.")):
        tab.get_by_label("Draft or claims").fill(text)
    page.reload()
    expect(page.get_by_label("Note")).to_have_value("It floats.")
    assert page.get_by_label("Your verdict").input_value() == "refuted"
    assert page.get_by_label("Draft or claims").input_value() == "First tab."


def test_a_reload_keeps_the_whole_form_and_verify_sends_that(visit, api, tmp_path):
    for name in ("old", "new"):
        (tmp_path / f"{name}.txt").write_text(f"The ferry is {name}.")
    page = visit(api.url)
    page.get_by_label("Draft or claims").fill("It is red.")
    page.get_by_text("Use your own documents").click()
    page.get_by_label("Upload documents").set_input_files(tmp_path / "old.txt")
    expect(page.locator("#form li")).to_have_count(1)
    page.reload()
    expect(page.locator("#form li")).to_contain_text(["old.txt"])
    assert "The ferry is old." in sent_by_verify(page)

    page.get_by_role("button", name="Remove old.txt").click()
    page.get_by_label("Upload documents").set_input_files(tmp_path / "new.txt")
    page.get_by_label("Draft or claims").fill("It is grey.")
    page.get_by_label("Paste a document").fill("A pool opened.")
    page.get_by_label("The question").fill("What colour?")
    page.reload()
    expect(page.locator("#form li")).to_contain_text(["new.txt"])
    expect(page.get_by_text("the review below is that of “It is red.”")).to_be_visible()
    sent = sent_by_verify(page)
    assert all(part in sent for part in ("The ferry is new.", "It is grey.", "A pool opened.", "What colour?"))
    assert "old.txt" not in sent


def test_nothing_of_one_input_goes_into_the_review_of_another(visit, api, tmp_path):
    draft = docx.Document()
    draft.add_paragraph("A library opened. It is red.")
    draft.save(tmp_path / "other.docx")
    page = visit(api.url)
    submit(page, "The secret ferry sank. It is red.")
    judge(page, "secret", "refuted", "A secret note.")
    judge(page, "It is red", "refuted", "Another secret.")
    submit(page, file=tmp_path / "other.docx")
    comments = docx.Document(download(page, "marked.docx", tmp_path)).comments
    assert [comment.text for comment in comments if "secret" in comment.text] == []
    expect(page.locator(".sentence")).to_have_text(["A library opened.", "It is red."])
    expect(page.get_by_label("Draft or claims")).to_be_hidden()
    page.get_by_role("button", name="Copy to 1 sentence with").click()
    expect(page.locator(".sentence.corrected")).to_have_text(["It is red."])
    page.get_by_role("button", name="Remove other.docx").click()
    expect(page.get_by_label("Draft or claims")).to_have_value("The secret ferry sank. It is red.")
    submit(page)
    judge(page, "It is red", "refuted", "The ferry is blue.")
    submit(page, "A pool opened. It is red.")
    expect(page.locator(".sentence")).to_have_text(["A pool opened.", "It is red."])
    assert page.locator(".sentence.corrected").count() == 0


@pytest.mark.parametrize("ending", ["refused", "stopped"])
def test_a_verify_that_fails_shows_no_review_of_another_input_and_loses_none(visit, api, ending):
    page = visit(api.url)
    submit(page, "The ferry sank. It is red.")
    judge(page, "It is red", "refuted", "Blue.")
    if ending == "refused":
        submit(page, "...")
    else:
        page.route("**/page/review", lambda _: None, times=1)
        page.get_by_label("Draft or claims").fill("A library opened.")
        page.get_by_role("button", name="Verify").click()
        page.get_by_role("button", name="Stop").click()
    expect(page.locator(".review, .downloads")).to_have_count(0)
    page.reload()
    expect(page.get_by_text("This input has no review yet")).to_be_visible()
    assert page.locator(".review").count() == 0
    if ending == "refused":
        submit(page, "The ferry sank. It is red. It moved.")
    else:
        open_review(page, "The ferry sank.")
    expect(page.locator("#card-2").get_by_label("Note")).to_have_value("Blue.")


@pytest.mark.filterwarnings("ignore:No document matches")
def test_a_source_that_matches_no_document_is_named(visit, api, tmp_path):
    page = visit(api.url)
    page.get_by_text("Filter by date or source").click()
    page.get_by_label("Only these sources").fill("ferry; brigde")
    submit(page, "It is red.")
    expect(page.get_by_role("note")).to_contain_text("No document matches source “brigde”.")
    assert "No document matches source “brigde”." in download(page, "report.html", tmp_path).read_text()
    page.get_by_text("Use your own documents").click()
    page.get_by_label("Paste a document").fill("It is red.")
    page.get_by_label("On or after").fill("2020-01-01")
    submit(page)
    expect(page.get_by_role("note").last).to_have_text("Searching 0 of 1 document. 1 is left out for having no date.")


def test_a_half_typed_date_in_the_folded_filters_is_shown_and_named(visit, api):
    page = visit(api.url)
    page.get_by_label("Draft or claims").fill("It is red.")
    page.get_by_text("Filter by date or source").click()
    page.get_by_label("On or before").press_sequentially("05")
    page.get_by_text("Filter by date or source").click()
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_role("alert")).to_contain_text("“On or before” is not a whole date")
    expect(page.get_by_label("On or before")).to_be_focused()


def test_a_browser_that_stores_nothing_says_so_and_keeps_reviews_while_the_page_is_open(visit, api):
    page = visit(api.url)
    page.add_init_script("IDBFactory.prototype.open = () => { throw new Error('No.') }")
    page.reload()
    submit(page, "The ferry sank.")
    expect(page.get_by_role("alert")).to_contain_text("a reload will lose it")
    judge(page, "ferry", "refuted", "It floats.")
    submit(page, "A library opened.")
    open_review(page, "The ferry sank.")
    expect(page.get_by_label("Note")).to_have_value("It floats.")


def test_the_report_is_one_file_in_which_text_stays_text(derec, visit, nli, embedder, folder, tmp_path):
    (folder / "<b>.txt").write_text(MARKUP)
    Path("claims.jsonl").write_text("\n".join(json.dumps({"claim": c, "<i>": "<u>"}) for c in [MARKUP, CLAIMS[0], ""]))
    options = ["--claims", "claims.jsonl", "--corpus", folder, "--model", nli, "--embedder", embedder, "--json"]
    for _ in range(2):  # its own earlier report is no input
        code, printed, _ = derec("verify", *options, "--output", folder / "report.html")
    page = visit((folder / "report.html").as_uri())
    labels = [json.loads(line)["label"] or "no verdict" for line in printed.splitlines()]
    assert (code, page.locator("article .badge").all_text_contents()) == (1, labels)
    for text in (MARKUP, "<b>.txt", "<i>: <u>"):
        expect(page.locator("article").first).to_contain_text(text)
    assert page.locator("script, img, link, u").count() == 0
    assert str(tmp_path) not in page.content()


def test_an_interrupted_report_says_that_it_is_incomplete(derec, nli, embedder, folder, monkeypatch):
    logits = Classifier.logits

    def once(self, inputs):
        monkeypatch.setattr(Classifier, "logits", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        return logits(self, inputs)

    monkeypatch.setattr(Classifier, "logits", once)
    options = ["--corpus", folder, "--model", nli, "--embedder", embedder, "--batch-size", 1, "-o", "report.html"]
    assert derec("verify", *CLAIMS, *options)[0] == 130
    assert "stopped after 1 of 4 claims" in Path("report.html").read_text()
