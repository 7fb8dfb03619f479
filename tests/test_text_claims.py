"""From a text to its claims: what is skipped, and how the rest is worded for the classifier."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from derec_pipeline.inference.text_claims import statements_in
from derec_pipeline.inference.text_layout import sentences_as_written


def readings(text, question=None):
    return [statement.readings[0] for statement in statements_in(text, question) if not statement.skipped]


def skipped(text):
    return [(text[s.start : s.end], s.skipped) for s in statements_in(text) if s.skipped]


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("Hello Maria!", "greeting"),
        ("Great question.", "greeting"),
        ("Thank you for getting in touch about your parcel.", "greeting"),
        ("Let me know if you would like more detail.", "greeting"),
        ("Have a great weekend!", "greeting"),
        ("Good morning, Sarah!", "greeting"),
        ("Apologies for the delay.", "greeting"),
        ("Please reach out if you have any other questions.", "greeting"),
        ("Below is a summary of the article.", "lead-in"),
        ("There's nothing in the documents about Malta.", "refusal"),
        ("No, I can't find that.", "refusal"),
        ("Would you like me to book it?", "question"),
        ("If so, which date suits you?", "question"),
        ("Unfortunately, I cannot answer that from the given passages.", "refusal"),
        ("The documents do not mention parking, bicycles or pets.", "refusal"),
        ("There is no information about the fee in the context.", "refusal"),
        ("The opening date is not stated in the documents.", "refusal"),
        ("Passage 2 provides instructions for baking.", "reference"),
        ("Sources: [1], [2]", "reference"),
    ],
)
def test_a_sentence_that_claims_nothing_is_skipped_with_its_reason(sentence, reason):
    assert skipped(sentence) == [(sentence, reason)]


@pytest.mark.parametrize(
    ("sentence", "claim"),
    [
        ("Thanks for asking, delivery is free.", "Delivery is free."),
        ("Sorry, we don't deliver to Malta.", "We don't deliver to Malta."),
        ("I can't find the fee, but the pool opens at noon.", "The pool opens at noon."),
        ("I don't know who built it; the roof was replaced in 1990.", "The roof was replaced in 1990."),
        ("Did you know that the tower leans?", "The tower leans."),
        ("The fee is $3, would you like to pay now?", "The fee is $3"),
        ("According to the provided documents, the lake freezes.", "The lake freezes."),
        ("It is important to note that the lake freezes.", "The lake freezes."),
        ("The service is excellent.", "The service is excellent."),
        ("The contract does not cover floods.", "The contract does not cover floods."),
        ("I'm happy to confirm your refund has been approved.", "Your refund has been approved."),
        ("Here's the answer: Malta.", "Malta."),
        ("We cannot offer refunds.", "We cannot offer refunds."),
    ],
)
def test_a_claim_beside_chatter_is_still_checked(sentence, claim):
    assert readings(sentence) == [claim]


@pytest.mark.parametrize(
    "sentence",
    [
        '"I don\'t know who lit it," the mayor said.',
        'The mayor said: "Thank you for your patience."',
        "No customer information was stolen.",
        "There is no information desk at the airport.",
        "Without further funding the mill will close.",
        "The data did not contain card numbers.",
        "If you have any problems the warranty lasts two years.",
    ],
)
def test_a_claim_that_sounds_like_chatter_is_checked_whole(sentence):
    assert readings(sentence) == [sentence]


def test_a_line_of_many_links_is_read():
    text = "Sources: " + "https://example.org/docs/, " * 60 + "and the handbook."
    assert statements_in(text)[-1].end == len(text)


def test_headings_and_code_are_skipped_however_they_are_marked():
    text = "# Trains\n\nTimes and fares\n\n**Sleepers**\nThe train leaves at dusk.\n\n  ~~~\nbook(1)\n  ~~~\n"
    assert [reason for _, reason in skipped(text)] == ["heading", "heading", "heading", "code"]
    assert readings(text) == ["The train leaves at dusk."]


@pytest.mark.parametrize("line", ["The dam burst in spring", "Minister resigns over dam", "Entry: $12", "Dams are old"])
def test_a_line_without_a_stop_that_says_something_is_no_heading(line):
    assert readings(f"{line}\n\nThe river rose.") == [line, "The river rose."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The suite has:\n* two beds\n* A balcony", ["The suite has two beds", "The suite has a balcony"]),
        ("## Night bus\n- runs hourly", ["Night bus: runs hourly"]),
        ("- **Gold**:\n  - 9 visits\n- **Silver**:\n  - 4 visits", ["Gold: 9 visits", "Silver: 4 visits"]),
        ("To reset it, follow these steps:\n1. Hold the key.\n2. Wait.", ["Hold the key.", "Wait."]),
        ("The suite has the following:\n- a price of $49 per night", ["The suite has a price of $49 per night"]),
        ("### Garden suite\n- The price is $49.", ["Garden suite: The price is $49."]),
        ("1. **Refunds**\n   - Five days", ["Refunds: Five days"]),
        (
            "The suite has:\n\nTwo beds\n\nBlackout blinds\n\nThanks!",
            ["The suite has Two beds", "The suite has Blackout blinds"],
        ),
        (
            "The mill closed for the following reasons:\n- The roof had failed.",
            ["The mill closed.", "The roof had failed."],
        ),
        ("| Room | Beds |\n|---|---|\n| Attic | 2 |", ["Room: Attic; Beds: 2"]),
        (
            "The board sold the mill for two reasons:\n- The roof had failed.",
            ["The board sold the mill for two reasons:", "The roof had failed."],
        ),
    ],
)
def test_an_item_is_read_with_its_lead_in_and_a_lead_in_that_claims_something_is_checked(text, expected):
    assert readings(text) == expected


@pytest.mark.parametrize(
    ("question", "answer", "claim", "denies"),
    [
        ("Is the pool heated in winter?", "Yes.", "The pool is heated in winter.", False),
        ("Hi. Can I bring a dog?", "No, you can't.", "I can bring a dog.", True),
        ("Are towels free?", "Absolutely!", "Towels are free.", False),
        ("Are towels free?", "I'm afraid not.", "Towels are free.", True),
        ("When is it open?", "In the morning.", "When is it open? In the morning.", False),
        ("Are towels free?", "Yes, of course!", "Towels are free.", False),
        ("Is the pool heated?", "No, the pool is cold.", "The pool is cold.", False),
        ("When was the pool built?", "In 1974.", "When was the pool built? In 1974.", False),
        ("When did the old mill close?", "It closed in 1974.", "The old mill closed in 1974.", False),
    ],
)
def test_a_short_answer_is_read_with_its_question(question, answer, claim, denies):
    (statement,) = statements_in(answer, question)
    assert (statement.readings, statement.denies) == ([claim], denies)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The mill stands by the weir. It is old. Its wheel turns.", ["The mill's wheel turns."]),
        ("In 1901, Ada Finch bought the mill. She's a baker.", ["Ada Finch is a baker."]),
        ("The board hired Ada Finch. She left.", ["Ada Finch left."]),
        ("The town built a dam. It leaks.", ["The town leaks.", "The dam leaks."]),
        ("The mill is old. The workers left. It burned.", ["The mill burned."]),
        ("The mill is old. It is best to book.", ["It is best to book."]),
    ],
)
def test_a_pronoun_is_read_as_what_it_may_stand_for(text, expected):
    assert statements_in(text)[-1].readings == expected


def test_markup_and_citations_do_not_reach_the_classifier():
    text = (
        "> The **[old mill](https://example.org/a_(b))** sells `flour` [1, 3]. It is _red_. [2] Use `a[1]` (Source 4)."
    )
    assert readings(text) == ["The old mill sells flour.", "The old mill is red.", "Use a[1]."]
    assert [[c.numbers for c in s.citations] for s in statements_in(text)] == [[(1, 3)], [(2,)], [(4,)]]


PIECES = [
    "It",
    "The mill",
    " is",
    " old",
    ".",
    "?",
    ":",
    ",",
    " ",
    "\n",
    "\n\n",
    "\r\n",
    "- ",
    "1. ",
    "# ",
    "```\n",
    "**",
]
PIECES += ["|", "|--|\n", " [1]", "Yes", "Thanks", "“", '"', " 12", "\f", "I can't find it", " but"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from([None, "", "Is it?", "Is", "?"]))
def test_every_word_is_in_one_statement_and_none_that_had_a_result_loses_it(text, question):
    statements = statements_in(text, question)
    covered = [offset for s in statements for offset in range(s.start, s.end)]
    assert covered == sorted(set(covered))
    with_result = {offset for s in statements if s.is_sentence for offset in range(s.start, s.end)}
    assert {
        n for start, end in sentences_as_written(text) for n in range(start, end) if text[n].isalpha()
    } <= with_result
    assert all(len(s.own_words) == s.end - s.start and s.readings[0].strip() for s in statements if not s.skipped)
