"""What the checker reads of a text and of its documents."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import Marker, report_on, scripted
from tiny import DOCUMENTS, approximately

from derec_pipeline import load
from derec_pipeline.inference.checker_input import retrieved_passes
from derec_pipeline.inference.passages import passages_of, sentences_of
from derec_pipeline.inference.token_types import Known, TokenType

PIECES = [
    *["Oak", "elm grows", "7", "12.", "10²", "é", "[SEP]", "😀", "✅", "[ ] ", "~~", "**", "`", "<!--", "-->", '"'],
    *[". ", "? ", ": ", " ", " ", "\n", "\r\n", "\n\n", "\t", "\u2028", "# ", "- ", "1. ", "> ", " | ", "\n```\n"],
    *["\n~~~py\n", "```", "\n| Tree | Age |\n|--|--|\n| ash | 40 |\n"],
]
FILLER = " ".join(f"Stall {number} sells apples." for number in range(60))


def read(text, documents=("Oaks grow.",), window=1_024, **options):
    """The text and the evidence of the first pass."""
    verifier = scripted(window=window).with_options(**options)
    report_on(text, list(documents), verifier=verifier)
    return verifier.checker.read[0]


def sentences(text):
    return [text[start:end] for start, end in sentences_of(text)]


def assert_judged_once(text, checker):
    spans = sentences_of(text)
    starts, judged = (start for start, _ in spans), []
    for passage in passages_of(text, spans, None):
        for found in retrieved_passes(passage, [[] for _ in passage.sentences], [], checker):
            words = checker.words(found.input)
            for sentence in found.sentences.values():
                start = next(starts)
                for position, (first, last) in zip(sentence.positions, sentence.spans, strict=True):
                    written = text[start + first : start + last]
                    if any(map(str.isalnum, written)):
                        assert words[position][0].strip() == written
                        judged += range(start + first, start + last)
    assert [at for at in judged if text[at].isalnum()] == [at for at, own in enumerate(text) if own.isalnum()]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_every_word_is_judged_once_at_its_own_offsets(text):
    assert_judged_once(text, Marker(window=64))


@pytest.mark.parametrize("text", ["12.", "~~~\nrows[2] = 5\n~~~", "```\nopen\n\nIt is free.", "Ash | 40\nElm | 9"])
def test_odd_layouts_hide_no_word(text):
    assert_judged_once(text, Marker())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Free parking\nBreakfast costs extra", ["Free parking", "Breakfast costs extra"]),
        ("pets allowed\nno smoking", ["pets allowed", "no smoking"]),
        ("The fee is\ndue in May.", ["The fee is\ndue in May."]),
        ("Ask Ann.Lee@oak.example. It is free.", ["Ask Ann.Lee@oak.example.", "It is free."]),
        ("It is free. [1] It is new [2].", ["It is free. [1]", "It is new [2]."]),
        ("It is free. According to source 2, it is new.", ["It is free.", "According to source 2, it is new."]),
    ],
)
def test_where_a_sentence_ends(text, expected):
    assert sentences(text) == expected


def test_a_wrapped_text_goes_on_before_a_capital_too():
    first = "The orchard on the hill was planted in the\nspring by a family that had come over from\nKent."
    assert sentences(f"{first}\nOpen daily\nFree entry") == [first, "Open daily", "Free entry"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Sauna ✅\nPool ❌", "Sauna (yes). Pool (no)."),
        ("- [x] Paint\n- [ ] Roof", "- (done) Paint. - (not done) Roof."),
        ("Entry is ~~free~~ $4.", "Entry is (no longer: free) $4."),
        ("Entry is <del>free</del> $4.", "Entry is (no longer: free) $4."),
        ("It holds 10² jars of 1½ kg.", "It holds 10^² jars of 1 ½ kg."),
        ("Sauna | ✓\nPool | ✗", "Sauna: (yes). Pool: (no)."),
    ],
)
def test_signs_keep_their_meaning_in_answers_and_in_documents(written, expected):
    assert read(written, [written]) == (expected, expected)


@pytest.mark.parametrize(
    "hidden", ["It is free.", "\n✅ It is free.\n", "\nSauna | free\nPool | free\n", "\n```\nfree\n```\n", "~~free~~"]
)
def test_a_comment_is_judged_in_an_answer_and_is_no_evidence(hidden):
    written = f"Entry costs $4. <!-- {hidden} --> Dogs are welcome."
    text, evidence = read(written, [written])
    assert ("free" in text, evidence) == (True, "Entry costs $4. Dogs are welcome.")


def test_a_comment_in_code_is_evidence():
    assert "footer" in read("It is.", ["```\n<!-- footer -->\n```"])[1]


@pytest.mark.parametrize(
    ("opening", "closing", "expected"), [("~~", "~~", "(no longer: Swimming is free.)"), ("<!--\n", "\n-->", "")]
)
def test_a_sentence_from_the_middle_of_what_is_struck_out_or_hidden_stays_so(opening, closing, expected):
    document = f"{opening}Gates open early. Dogs may enter. Bring towels. Swimming is free. Hats help.{closing}"
    verifier = scripted().with_options(top_k=1, explain=True)
    assert not report_on("Swimming is free.", [document], verifier=verifier)["passed"]
    assert verifier.checker.read[-1][1] == expected


def test_what_only_another_document_has_is_told_from_what_the_sentences_own_has():
    documents = [
        "The east pier has a red lighthouse and 40 berths.",
        "The west pier was rebuilt in stone after a storm.",
    ]
    sentence = "west pier rebuilt in stone after a storm has red lighthouse 40 cranes"
    types = Known(documents, "", "en").types(sentence)
    found = [types[sentence.index(word)].name for word in ("rebuilt", "stone", "red", "lighthouse", "40", "cranes")]
    assert found == [
        "IN_EVIDENCE",
        "IN_SAME_PHRASE",
        "WORD_ELSEWHERE",
        "PHRASE_ELSEWHERE",
        "FIGURE_ELSEWHERE",
        "NEW_WORD",
    ]


def test_struck_out_words_are_not_in_the_evidence():
    assert set(Known(["(no longer: sauna (yes) free) $4"], "", "en").types("free")) == {TokenType.NEW_WORD}


def test_evidence_is_read_under_its_title_date_and_headings():
    text = f"# Fees\n\n## Adults\n\n{FILLER}\n\n## Children\n\nOn Sundays:\n- Swimming is free"
    document = {"text": text, "title": "Lido", "date": "2024-05-01"}
    expected = "Lido (dated 2024-05-01): # Fees. ## Children. On Sundays: - Swimming is free."
    assert read("Swimming is free.", [document], top_k=1)[1] == expected


@pytest.mark.parametrize("when", ["in 2017", "in June 2017", "on 12 June", "in June", "in the 2010s", "on 2017-06-12"])
def test_a_documents_date_is_no_evidence_for_a_date_in_the_text(when):
    document = {"text": "The lido was built.", "title": "Lido", "date": "2017-06-12"}
    assert read(f"The lido was built {when}.", [document])[1] == "Lido: The lido was built."


def test_a_title_that_is_the_first_line_is_read_once():
    document = {"title": "Lido", "text": "Lido\n\nGates open.\n\nSwimming is free."}
    assert read("Swimming is free.", [document])[1] == "Lido. Gates open. Swimming is free."
    assert read("Swimming is free.", [document], top_k=1)[1] == "Lido: Swimming is free."


@pytest.mark.parametrize(("window", "is_whole"), [(1_024, True), (128, False)])
def test_documents_are_read_whole_if_they_fit_and_else_by_retrieval(window, is_whole):
    _, evidence = read("Swimming is free.", [FILLER, "Swimming is free."], window)
    assert (FILLER in evidence, evidence.endswith("[2] Swimming is free.")) == (is_whole, True)


@pytest.mark.parametrize("window", [64, 300])
@pytest.mark.parametrize("document", [FILLER, "pears " * 900, "✅ figs\n" * 200], ids=["prose", "unbroken", "ticks"])
def test_no_input_passes_the_window(window, document):
    verifier = scripted(window=window)
    text = f"# {'Market ' * 40}\n\nStall 7 sells pears and figs. {FILLER[:300]}"
    report_on(text, [{"text": document, "title": "Long " * 90}], "Which stall? " * 90, verifier)
    assert max(len(item.input_ids) for item in verifier.checker.inputs) <= window


def test_a_long_draft_costs_in_proportion_to_its_length():
    def tokens(copies):
        verifier = scripted()
        report_on("Stall 7 sells apples and other fruit from the orchard. " * copies, [FILLER[:400]], verifier=verifier)
        return sum(len(item.input_ids) for item in verifier.checker.inputs)

    assert tokens(200) < 4.5 * tokens(50)


@pytest.fixture(scope="module")
def tiny_checker(checker, embedder):
    return load(checker, embedder=embedder, corpus=DOCUMENTS)


def test_a_special_token_in_a_text_is_read_as_its_letters(tiny_checker):
    checker = tiny_checker.verifier.checker
    (passage,) = passages_of("It is [SEP] grey.", [(0, 17)], None)
    (found,) = retrieved_passes(passage, [[]], [], checker)
    assert found.input.input_ids.count(checker.tokenizer.sep_token_id) == 2
    assert {7, 8, 9} <= {at for span in found.sentences[0].spans for at in range(*span)}


def test_what_passes_the_window_only_when_written_out_is_refused(tiny_checker):
    assert "too long" in tiny_checker("It is " + "✅" * 400, on_error="report")["error"]
    report = tiny_checker.check(f"It is [grey](a{'/b' * 480}).", documents=["It is grey."])
    assert (report["passed"], "too long" in report["sentences"][0]["error"]) == (False, True)


def test_a_real_checkers_results_do_not_depend_on_the_batch(tiny_checker):
    texts = ["The bridge opened in 1932. It is grey.", "It sank."]
    assert tiny_checker.check(texts) == approximately(tiny_checker.check(texts, batch_size=1))
