"""Findings point at the words that the evidence does not bear out."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import (
    CONTRADICTED,
    NEITHER,
    NO_CLAIM,
    REFUTES,
    SUPPORTED,
    SUPPORTS,
    classifier_alone,
    findings_in,
    report_on,
    scripted,
)

from derec_pipeline.inference.calibration import Calibration
from derec_pipeline.inference.quantities import quantities_in


def numbers(ours, theirs):
    found = findings_in(f"The quarry survey lists {ours}.", [f"The quarry survey lists {theirs}."], REFUTES)
    return [(words, expected) for kind, words, expected in found if kind == "number"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("3.5 million tonnes", "3,500,000 tonnes"),
        ("$3.5m", "3,480,000 dollars"),
        ("about 2,400 trucks", "2,377 trucks"),
        ("more than 2,000 trucks", "2,377 trucks"),
        ("twenty-five trucks", "25 trucks"),
        ("two hundred and ten trucks", "210 trucks"),
        ("12%", "12 per cent"),
        ("10,000 trucks", "10^4 trucks"),
        ("0.0025 g", "2.5 × 10⁻³ g"),
        ("512 crates", "8^3 crates"),
        ("1.5 km", "1,500 metres"),
        ("two weeks", "14 days"),
        ("6 pm", "18:00"),
        ("May 2011", "2011-05-09"),
        ("9 May 2011", "May 9th, 2011"),
        ("the 1970s", "1974"),
        ("**3.5** million\r\ntonnes", "3,500,000 tonnes"),
        ("3.5\xa0million tonnes", "3\xa0500\xa0000 tonnes"),
        ("Tuesday", "Monday to Friday"),
        ("work in July", "work from June to September"),
        ("3 June", "3 to 5 June"),
        ("1945", "1939-45"),
        ("4.2m residents", "4,200,000 residents"),
        ("$5 bn", "5 billion dollars"),
        ("£2 m", "£2,000,000"),
        ("half a million euros", "500,000 euros"),
        ("$4-5 million", "between $4 million and $5 million"),
        ("90 minutes", "1 hour 30 minutes"),
        ("180°C", "356°F"),
        ("-5°C", "minus 5 degrees Celsius"),
        ("4 March 1932", "3/4/1932"),
        ("14:30", "2024-05-03T14:30:00Z"),
        ("5 to 8 days", "between 5 days and 8 days"),
    ],
)
def test_another_way_to_write_a_quantity_is_no_finding(ours, theirs):
    assert numbers(ours, theirs) == []


@pytest.mark.parametrize(
    ("ours", "theirs", "words", "expected"),
    [
        ("3.5 billion tonnes", "3,500,000 tonnes", "3.5 billion tonnes", "3,500,000 tonnes"),
        ("2,400 trucks", "2,377 trucks", "2,400", "2,377"),
        ("about 3,000 trucks", "2,377 trucks", "3,000", "2,377"),
        ("more than 3,000 trucks", "2,377 trucks", "3,000", "2,377"),
        ("40 miles", "40 km", "40 miles", "40 km"),
        ("€40", "$40", "€40", "$40"),
        ("104 trucks", "10^4 trucks", "104", "10^4"),
        ("10 tonnes", "10⁴ tonnes", "10 tonnes", "10⁴ tonnes"),
        ("six weeks", "six days", "six weeks", "six days"),
        ("6 am", "18:00", "6 am", "18:00"),
        ("June 2011", "May 2011", "June 2011", "May 2011"),
        ("Friday", "Monday", "Friday", "Monday"),
        ("the 1960s", "1974", "1960s", "1974"),
        ("-4 °C", "4 °C", "-4 °C", "4 °C"),
        ("7 cranes and 12 trucks", "7 cranes and 9 trucks", "12", "9"),
        ("Monday to Thursday", "Monday to Friday", "Thursday", "Friday"),
        ("14/03/1950", "14/03/1932", "14/03/1950", "14/03/1932"),
        ("three cranes", "one crane", "three", "one"),
        ("12 trucks", "some trucks", "12", None),
    ],
)
def test_a_quantity_that_differs_is_found_with_what_the_evidence_has(ours, theirs, words, expected):
    assert numbers(ours, theirs) == [(words, expected)]


@pytest.mark.parametrize(
    ("ours", "theirs"), [("$4 million", "4 million euros"), ("5 ml", "5 mg"), ("$49 per year", "$49 per month")]
)
def test_the_right_number_in_another_unit_fails_whatever_the_classifier_says(ours, theirs):
    found = findings_in(f"The quarry survey lists {ours}.", [f"The quarry survey lists {theirs}."], SUPPORTS)
    assert found == [("number", ours, theirs)]


@pytest.mark.parametrize(
    ("name", "measure"), [("Table 2A", "2 days"), ("1080p", "$1080"), ("seat 12C", "12 hours"), ("5G", "5 years")]
)
def test_a_letter_in_a_name_is_never_a_certain_unit(name, measure):
    for ours, theirs in ((name, measure), (measure, name)):
        assert findings_in(f"The quarry survey lists {ours}.", [f"The quarry survey lists {theirs}."], SUPPORTS) == []


@pytest.mark.parametrize(
    ("ours", "theirs"), [("840 metres long", "30 metres high"), ("12 trucks", "7 trucks by day and 9 trucks by night")]
)
def test_nothing_is_expected_unless_it_is_the_same_quantity(ours, theirs):
    assert [expected for _, expected in numbers(ours, theirs)] == [None]


@pytest.mark.parametrize(
    ("measures", "expected"),
    [(["840 metres long"], "840 metres"), (["30 metres high"], None), (["840 metres long", "90 metres long"], None)],
)
def test_a_claim_that_joins_several_facts_is_given_the_one_figure_of_its_kind(measures, expected):
    documents = [*(f"It is {measure}." for measure in measures), "Nobody pays a toll."]
    found = findings_in("It is 480 metres long, and crossing it costs drivers nothing.", documents, REFUTES)
    assert ("number", "480 metres", expected) in found


def test_nothing_is_expected_in_place_of_a_figure_that_is_only_absent():
    assert ("number", "12", None) in findings_in("The quarry has 12 trucks.", ["The quarry has 9 trucks."], NEITHER)


def test_a_bound_is_set_against_the_whole_of_a_measure_in_two_units():
    assert [ours for ours, _ in numbers("under 90 minutes", "1 hour 45 minutes")] == ["90 minutes"]
    assert numbers("under 90 minutes", "1 hour 15 minutes") == []


def test_swapped_numbers_are_found():
    assert numbers("9 cranes and 7 trucks", "7 cranes and 9 trucks") == [("9", "7"), ("7", "9")]


def test_a_number_from_another_row_is_found():
    table = "| Room | Beds |\n|--|--|\n| Attic | 2 |\n| Cellar | 6 |"
    assert findings_in(
        "The Attic room has 6 beds.", [table], {"6": CONTRADICTED, "has": SUPPORTED, "The": SUPPORTED}
    ) == [("number", "6", "2")]


@given(
    st.lists(st.sampled_from([*"019 ,.:-$%", "am", "May ", "million", "two ", "km", "about ", "th", "s"])).map("".join)
)
def test_every_quantity_lies_in_its_text_and_fits_itself(text):
    for quantity in quantities_in(text):
        assert 0 <= quantity.start < quantity.end <= len(text)
        assert quantity.fits(quantity)


STORY = [
    'The curator praised the gift. "This is the finest map we own," she said. "We will not sell it."\n\n'
    "Mayor Ada Finch came late. “The roof must come first,” Finch told reporters, “and the map can wait.”"
]


@pytest.mark.parametrize(
    "claim",
    [
        "“This is the finest map we own,” the curator said.",
        'The curator said: "This is the finest map … we will not sell it."',
        '"The roof must come first, and the map can wait," said the mayor.',
        'The curator praised the "golden gift".',
    ],
)
def test_a_true_quotation_is_no_finding(claim):
    assert findings_in(claim, STORY, SUPPORTS) == []


@pytest.mark.parametrize(
    ("claim", "finding"),
    [
        ('"This is the best map we own," the curator said.', ("quote", "best", "finest")),
        ('"This is the oldest map we hold," the curator said.', ("quote", "hold", "own")),
        ("'We will sell it,' the curator said of the map.", ("quote", "will sell", "will not sell")),
        ('"We won\'t sell it," the curator said.', ("quote", "won't", "will not")),
        ('The curator said the map was "a triumph of ink".', ("quote", "a triumph of ink", None)),
    ],
)
def test_a_misquotation_fails_whatever_the_classifier_says(claim, finding):
    assert finding in findings_in(claim, STORY, SUPPORTS)
    assert not report_on(claim, STORY, verifier=scripted(SUPPORTS))["passed"]


@pytest.mark.parametrize(
    ("claim", "speaker"),
    [
        ('"We will not sell it," said **Ada Finch**.', "Ada Finch"),
        ('According to Finch, "We will not sell it."', "Finch"),
    ],
)
def test_a_speaker_whom_the_checker_marks_is_named_as_one(claim, speaker):
    says = {"Finch": CONTRADICTED, "According": SUPPORTED, "to": SUPPORTED}
    assert findings_in(claim, STORY, says) == [("speaker", speaker, None)]


@pytest.mark.parametrize(("two_sided", "label"), [(False, "not-enough-evidence"), (True, "refuted")])
def test_a_quotation_with_only_small_words_in_common_is_absent_and_not_altered(two_sided, label):
    verifier = scripted(SUPPORTS)
    verifier = replace(verifier, settings=replace(verifier.settings, calibration=Calibration(two_sided=two_sided)))
    quoted = "This is the oldest chart we display"
    (result,) = report_on(f'The curator praised the gift: "{quoted}."', STORY, verifier=verifier)["sentences"]
    assert (result["label"], [finding["expected"] for finding in result["findings"]]) == (label, [None])
    assert (result["scores"]["supported"] > result["scores"]["refuted"]) is not two_sided


def test_marks_around_a_lone_claim_make_a_quotation_only_if_the_source_has_one_like_it():
    claims = ["“The mayor wants roof repairs first.”", "“This is the best map we own.”"]
    results = scripted(SUPPORTS).verify({"claim": claim, "documents": STORY} for claim in claims)
    assert [[finding["expected"] for finding in result["findings"]] for result in results] == [[], ["finest"]]
    assert [kind for kind, _, _ in findings_in(claims[0], STORY, SUPPORTS)] == ["quote"]


@pytest.mark.parametrize(
    ("ours", "source", "is_wrong"),
    [
        ("the minister", '"We will pay for it," the finance minister said.', False),
        ("the company", '"We will pay for it," Acme said.', False),
        ("the CEO", '"We will pay for it," the chief executive said.', False),
        ("Ann Lee", 'Ann Lee spoke today. The storm destroyed the quay. "We will pay for it," she said.', False),
        ("Ann Lee", "ANN LEE: Who pays?\nBO TRAN: Do not worry. We will pay for it.", True),
        ("Lee", "[00:12] **Ann Lee:** Who pays?\n\n[00:15] **Bo Tran:** Well.\n\nWe will pay for it.", True),
        ("Bo Tran", "ANN LEE: Who pays?\nTRAN: We will pay for it.", False),
        ("Ann Lee", 'ANN LEE: I agree.\nBO TRAN: Ann Lee said, "We will pay for it."', False),
        ("Ann Lee", "Ann Lee: Who pays?\nAnn Park (treasurer):\nWe will pay for it.", True),
        ("Ann Lee", "Ann Lee: I have two points.\nFirst: We will pay for it.", False),
        ("Ann Lee", "Ann Lee: Hello.\nBo Tran: Who pays?\nAnn Lee (mayor):\nWe will pay for it.", False),
        ("Ann Lee", "Ann Lee: Hello.\nBT: Hi.\nAL: Well.\nBT: Who pays?\nAL: We will pay for it.", False),
        ("Ann Lee", "Subject: The quay\nComment: We will pay for it.", False),
    ],
)
def test_a_speaker_may_be_named_in_another_way(ours, source, is_wrong):
    found = findings_in(f'"We will pay for it," {ours} said.', [source], SUPPORTS)
    assert [kind for kind, _, _ in found if kind != "words"] == ["speaker"] * is_wrong


PASSAGES = ["The pool is heated.", "Towels cost $2. The sauna closes early.", "The pool is heated all year."]


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("The pool is heated [1]. Towels cost $2 (Source 2).", []),
        ("The pool is heated [3].", []),
        ("The pool is heated [1], and the sauna closes early [2].", []),
        ("The pool is heated. [2] Towels cost $2. [2]", [("[2]", "The pool is heated.")]),
        ("The sauna closes early [2][3].", [("[3]", "The sauna closes early.")]),
        ("According to passage 2, the pool is heated.", [("According to passage 2,", "The pool is heated.")]),
        ("Towels cost $2. According to passage 1, the pool is heated.", []),
        ("The sauna closes early [4].", [("[4]", "The sauna closes early.")]),
    ],
)
def test_a_citation_of_the_wrong_passage_fails_the_report(text, wrong):
    says = {"and": SUPPORTED}
    assert findings_in(text, PASSAGES, says) == [("citation", *pair) for pair in wrong]
    report = report_on(text, PASSAGES, verifier=scripted(says))
    assert (report["passed"], report["score"] > 0) == (not wrong, not wrong)


def test_a_repeated_passage_keeps_its_number():
    assert report_on("Towels cost $2 [3].", [PASSAGES[0], *PASSAGES[:2]])["passed"]


def test_a_citation_of_nothing_fails_a_sentence_that_makes_no_claim():
    report = report_on("See [9].", PASSAGES, verifier=scripted({"See": NO_CLAIM}))
    assert (report["passed"], report["skipped"]) == (False, [])


@pytest.mark.parametrize("marked", ["don", "t"])
def test_a_finding_holds_the_whole_of_a_word_with_an_apostrophe(marked):
    text = "Guests don't pay."
    assert findings_in(text, [text], {marked: CONTRADICTED}) == [("words", "don't", None)]


def test_the_words_that_the_checker_marks_are_found_in_the_text():
    text = "Hello! The **pool** is heated by solar panels."
    assert findings_in(text, PASSAGES, {"Hello": NO_CLAIM}) == [("words", "by solar panels", None)]


def test_marked_words_around_a_wrong_figure_do_not_overlap_its_finding():
    says = dict.fromkeys(["Heated", "pool", "is", "50", "metres", ",", "with", "slides"], CONTRADICTED)
    assert findings_in("Heated pool is 50 metres, with slides.", ["Heated pool is 25 metres."], says) == [
        ("words", "Heated pool is", None),
        ("number", "50 metres", "25 metres"),
        ("words", "with slides", None),
    ]


HELP = "Book at https://www.lido.example/book/ or https://lido.example/wiki/Pool_(heated). Write to desk@lido.example."


@pytest.mark.parametrize(
    "written",
    [
        "http://lido.example/book",
        "HTTPS://WWW.Lido.example/book/",
        "www.lido.example/book",
        "lido.example/book",
        "https://lido.example",
        "<https://lido.example/book>",
        "**https://lido.example/book**",
        "(https://lido.example/wiki/Pool_(heated))",
        "[the form](https://lido.example/book)",
        "[the form](https://lido.example/book)'s top",
        "https://lido.example/book—today",
        "[lido.example/book](https://lido.example/book)",
        "[us](mailto:Desk@lido.example)",
    ],
)
def test_a_link_that_the_documents_give_may_be_written_in_another_way(written):
    assert findings_in(f"Book at {written}.", [HELP], SUPPORTS) == []


@pytest.mark.parametrize(
    ("document", "question"),
    [
        ({}, "Is https://spa.example/rates right?"),
        ({"source": "https://spa.example/rates"}, None),
        ({"metadata": {"url": "https://spa.example/rates"}}, None),
    ],
)
def test_a_link_may_come_from_the_question_the_source_or_the_metadata(document, question):
    documents = [{"text": "Rates are listed."} | document]
    assert report_on("See https://spa.example/rates.", documents, question, scripted(SUPPORTS))["passed"]


@pytest.mark.parametrize(
    "link",
    [
        "https://lido.example/refunds",
        "https://lido.example/boo",
        "https://lido.example/book/now",
        "https://pay.lido.example/book",
        "https://lido.example.org/book",
        "WWW.ido.example",
        "lido.example/refunds",
        "help@lido.example",
        "esk@lido.example",
    ],
)
def test_an_invented_link_or_address_is_found(link):
    for text in (f"Book at {link}.", f"Book [here]({link})."):
        assert findings_in(text, [HELP], SUPPORTS) == [("link", link, None)]


def test_a_link_fails_a_sentence_that_makes_no_claim_but_not_fenced_code():
    says = dict.fromkeys(["See", "www", "spa", "example"], NO_CLAIM)
    assert findings_in("See www.spa.example", [HELP], says) == [("link", "www.spa.example", None)]
    assert findings_in("```\ncurl https://your.example/api\n```", [HELP], SUPPORTS) == []


@pytest.mark.parametrize("made", [scripted, classifier_alone])
@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("The dose is 5 ml.", "number"),
        ("The dose is on https://dose.example.", "link"),
        ("The dose is 5 mg [3].", "citation"),
        ('Bo Tran said: "We will never pay for it."', "quote"),
        ('"We will pay for it," Ann Lee said.', "speaker"),
    ],
)
def test_a_certain_finding_gives_a_score_of_zero(made, text, kind):
    documents = ["The dose is 5 mg.", "ANN LEE: Who pays?\nBO TRAN: We will pay for it."]
    report = report_on(f"The dose is 5 mg. {text}", documents, verifier=made(SUPPORTS))
    assert [finding["kind"] for finding in report["sentences"][1]["findings"]] == [kind]
    assert (report["passed"], report["score"]) == (False, 0)


def test_a_figure_that_only_the_checker_faults_leaves_a_score():
    report = report_on("The dose is 8 mg.", ["The dose is 5 mg."])
    assert (report["sentences"][0]["findings"][0]["expected"], report["score"] > 0) == ("5 mg", True)
