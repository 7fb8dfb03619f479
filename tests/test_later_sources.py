import pytest
from scripted import NEITHER, SUPPORTED, report_on, scripted

from derec_pipeline.files.results.wording import doubts

FIRST = "Four workers were injured in the quarry blast."
LATER = "Nine workers were injured in the quarry blast."


def result_of(claim, *dated, verifier=None):
    documents = [{"text": text, "date": day, "source": f"s{number}"} for number, (day, text) in enumerate(dated)]
    verifier = verifier or scripted({"was": SUPPORTED, "were": SUPPORTED})
    return report_on(claim, documents, verifier=verifier)["sentences"][0]


def later_figures(result):
    figures = [item["later_figure"] for item in result["evidence"] if "later_figure" in item]
    assert ("later-source-differs" in result["doubts"]) == bool(figures)
    return figures


def test_the_doubt_names_the_later_figure_and_its_source_without_another_pass():
    verifier = scripted()
    result = result_of(FIRST, ("2023-03-02", FIRST), ("2023-03-06", LATER), verifier=verifier)
    assert doubts(result) == ["A later source gives another figure: “Nine” in s1, 2023-03-06."]
    assert len(verifier.classifier.read) == 1


@pytest.mark.parametrize(
    ("claim", "later", "figure"),
    [
        (FIRST, "The number of workers injured in the quarry blast has risen to 12.", "12"),
        (FIRST, "The workers injured in the quarry blast rose from four to 12.", "12"),
        ("One worker was injured in the quarry blast.", LATER, "Nine"),
        ("The tunnel will cost $4 million.", "The tunnel will now cost $6.5 million.", "$6.5 million"),
        ("The pool opens on 3 June.", "The pool opens on 17 June instead.", "17 June"),
    ],
)
def test_an_update_in_other_words_is_found(claim, later, figure):
    assert later_figures(result_of(claim, ("2023-03-02", claim), ("2023-04", later))) == [figure]


@pytest.mark.parametrize(
    ("claim", "dated"),
    [
        (LATER, [("2023-03-02", FIRST), ("2023-03-06", LATER)]),
        (FIRST, [("2023-03-06", FIRST), ("2023-03-02", LATER)]),
        (FIRST, [("2023-03-02", FIRST), (None, LATER)]),
        (FIRST, [(None, FIRST), ("2023-03-02", LATER)]),
        (FIRST, [("2023-03-02", FIRST), ("2023-03-02T18:00", LATER)]),
        (FIRST, [("2023-03-02", FIRST), ("2023-03-06", LATER), ("2023-03-09", f"In the end, {FIRST.lower()}")]),
        (FIRST, [("2023-03-02", FIRST), ("2023-03-06", "Nine workers were honoured after the quarry blast.")]),
        (FIRST, [("2023-03-02", FIRST), ("2023-03-06", "Nine workers were injured in a bus crash.")]),
        (f"At least {FIRST.lower()}", [("2023-03-02", FIRST), ("2023-03-06", LATER)]),
        ("The toll was $2 in 2020.", [("2021", "The toll was $2 in 2020."), ("2024", "The toll was $3 in 2023.")]),
    ],
)
def test_no_doubt_unless_the_same_figure_changed_later(claim, dated):
    assert later_figures(result_of(claim, *dated)) == []


def test_hours_count_where_both_sources_have_them():
    assert later_figures(result_of(FIRST, ("2023-03-02T20:00+09:00", FIRST), ("2023-03-02T12:00Z", LATER))) == ["Nine"]


def test_the_classifier_decides_what_is_not_plain():
    later = "Four workers were injured in the quarry blast, and nine workers were sent home."
    assert later_figures(result_of(FIRST, ("2023", FIRST), ("2024", later), verifier=scripted(NEITHER))) == []


def test_an_update_that_recalls_the_old_figure_or_is_followed_by_a_reprint_still_counts():
    recalling = f"{LATER} It was first said that {FIRST.lower()}"
    assert later_figures(result_of(FIRST, ("2021", FIRST), ("2022", recalling))) == ["Nine"]
    assert later_figures(result_of(FIRST, (None, FIRST), ("2023", FIRST), ("2021", FIRST), ("2022", LATER))) == ["Nine"]
