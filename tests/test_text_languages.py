"""What the checker is given of an answer in another language, and what code finds in it."""

import random
from itertools import pairwise

import numpy as np
import pytest
from scripted import NEITHER, NO_CLAIM, REFUTES, SUPPORTS, report_on, scripted

from derec_pipeline.inference.checker_prediction import _wrong_words
from derec_pipeline.inference.checking import as_text
from derec_pipeline.inference.token_types import Known, TokenType
from derec_pipeline.inference.words import stems, vocabulary

BRIDGE = "Die Hafenbrücke wurde im Frühling vom Bürgermeister eröffnet."


def statements(text, language="multilingual"):
    return as_text(text, scripted(language=language).settings).statements


def findings(text, documents, says=None):
    sentences = report_on(text, documents, verifier=scripted(says, language="multilingual"))["sentences"]
    return [(f["kind"], text[f["start"] : f["end"]], f["expected"]) for own in sentences for f in own["findings"]]


def test_every_word_reaches_the_checker_with_the_question():
    verifier = scripted(language="de")
    text = "# Eröffnet am 3. Oktober\nJa! Sie hat:\n- eine Sauna\n\n| Tarif | Plätze |\n|---|---|\n| Team | 15 |"
    report_on(text, [BRIDGE], "Hat sie eine Sauna?", verifier)
    ((read, given),) = verifier.checker.read
    assert read.startswith("# Eröffnet am 3. Oktober. Ja! Sie hat: - eine Sauna.")
    assert read.endswith("Tarif: Team; Plätze: 15.")
    assert given == f"{BRIDGE} Question: Hat sie eine Sauna?"


@pytest.mark.parametrize(
    ("text", "reason"), [("还有问题吗？", "question"), ("如下：", "lead-in"), ("你好。", "not-a-claim")]
)
def test_only_the_checker_says_what_is_no_claim(text, reason):
    says = {text[:-1]: NO_CLAIM}
    report = report_on(text, [BRIDGE], verifier=scripted(says, language="zh"))
    assert (report["passed"], [own["reason"] for own in report["skipped"]]) == (True, [reason])
    assert not report_on(text, [BRIDGE], verifier=scripted(NEITHER, language="zh"))["passed"]


@pytest.mark.parametrize(
    ("evidence", "sentence", "expected"),
    [
        (
            "Die Brücken kosteten 12,5 Mio. Euro.",
            "Brücke 12.500.000 € Tunnel",
            ["IN_EVIDENCE", "FIGURE_FOUND", "FIGURE_FOUND", "NEW_WORD"],
        ),
        ("लडकों ने पुल बनाया।", "लड़कों ने सुरंग", ["IN_EVIDENCE", "IN_SAME_PHRASE", "NEW_WORD"]),
        ("大桥耗资1250万元。", "大 桥 隧 1350万", ["IN_EVIDENCE", "IN_SAME_PHRASE", "NEW_WORD", "FIGURE_MISSING"]),
    ],
)
def test_the_checker_is_told_which_words_and_figures_the_evidence_has(evidence, sentence, expected):
    types = Known([evidence], "", "multilingual").types(sentence)
    last_characters = [at for at in range(len(sentence)) if sentence[at + 1 : at + 2] in ("", " ")]
    assert [types[at] for at in last_characters] == [TokenType[name] for name in expected]


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("Brücken", "die Brücke"),
        ("abrio", "ABRIÓ"),
        ("église", "l’église"),
        ("लड़कों", "लडकों ने"),
        ("大桥", "这座大桥很长"),
    ],
)
def test_a_word_is_found_in_its_other_forms(word, text):
    ours = stems(word, "multilingual")
    assert ours and ours <= vocabulary(text, "multilingual")
    assert not ours & vocabulary("Der Tunnel cerró 隧道 सुरंग", "multilingual")


@pytest.mark.parametrize(
    ("text", "token", "words"), [("这座大桥是红色的。", (5, 7), "红色"), ("यह पुलिया लाल है।", (3, 5), "पुलिया")]
)
def test_a_wrong_token_is_widened_to_its_word_and_no_further(text, token, words):
    assert [text[start:end] for start, end in _wrong_words(text, [token], [3.0])] == [words]


def test_a_wrong_figure_is_shown_with_the_right_one():
    found = findings("Der Bau kostete 21,5 Mio. Euro.", ["Der Bau kostete 12,5 Mio. Euro."])
    assert found == [("number", "21,5 Mio. Euro", "12,5 Mio. Euro")]


def test_another_figure_after_a_decimal_comma_is_not_certain():
    report = report_on("Es kostete 12,5 Mio. Euro.", ["Es kostete 12,9 Mio. Euro."], verifier=scripted(language="de"))
    assert (report["passed"], report["score"] > 0) == (False, True)


def test_a_translation_gives_the_right_figure_if_the_embedder_finds_it_near(monkeypatch):
    verifier, text = scripted(REFUTES, language="multilingual"), "海港大桥于1950年开通。"
    monkeypatch.setattr(verifier.embedder, "embed_claims", lambda texts: np.ones((len(texts), 1), "float32"))
    (result,) = report_on(text, ["Die Hafenbrücke wurde 1932 eröffnet."], verifier=verifier)["sentences"]
    assert [own["expected"] for own in result["findings"] if own["kind"] == "number"] == ["1932"]


def test_the_right_number_in_the_wrong_unit_is_certain():
    text, documents = "Die Strecke ist 12,5 Meilen lang.", ["Die Strecke ist 12,5 Kilometer lang."]
    assert findings(text, documents, SUPPORTS) == [("number", "12,5 Meilen", "12,5 Kilometer")]
    assert report_on(text, documents, verifier=scripted(SUPPORTS, language="de"))["score"] == 0


def test_a_later_figure_is_noticed_with_a_decimal_comma():
    reports = [("2024-05-01", "2,5"), ("2024-05-09", "3,5")]
    documents = [{"text": f"Der Schaden beträgt {sum} Mio. Euro.", "date": date} for date, sum in reports]
    (result,) = scripted(language="de").verify([{"claim": documents[0]["text"], "documents": documents}])
    assert [item.get("later_figure") for item in result["evidence"]] == [None, "3,5 Mio. Euro"]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("大桥位于悉尼。【2】它很长。［１、3］", [[(2,)], [(1, 3)]]),
        ("大桥位于悉尼（来源2）。", [[(2,)]]),
        ("Das Bad ist neu. (Quelle 2) Der Zug hält dort (Gleis 2).", [[(2,)], []]),
        ("El puente es de acero (fuente 1 y 2).", [[(1, 2)]]),
    ],
)
def test_a_citation_belongs_to_the_sentence_before_it(text, numbers):
    assert [[citation.numbers for citation in own.citations] for own in statements(text)] == numbers


@pytest.mark.parametrize(
    ("second", "is_idle"),
    [
        ("Der Zug nach Hamburg fährt jeden Morgen sehr früh.", True),
        ("The harbour bridge was opened in spring by the mayor.", False),
        ("海港大桥于春天由市长宣布通车。", False),
    ],
)
def test_a_cited_translation_is_not_taken_for_an_idle_document(second, is_idle):
    found = findings(f"{BRIDGE[:-1]} [1, 2].", [BRIDGE, second], SUPPORTS)
    assert [kind for kind, *_ in found] == ["citation"] * is_idle


def test_a_wrapped_sentence_goes_on_in_a_script_without_capitals():
    text = "यह पुल नदी के दोनों किनारों को जोड़ता है और इसे\nपिछले साल खोला गया था।"
    assert [own.reading for own in statements(text)] == [text.replace("\n", " ")]


def test_sentences_cover_every_letter_once_in_any_script():
    words = "Bru\u0308cke Ja Nein Quellen the पुल संग्रहालय الجِسر متحف 大桥 抱歉 不是 は ガイド สะพาน ที่นี่ 👩‍🔬 🌉 1932 ３"
    marks = " ¦ ¦ ¦ ¦ ¦ ¦. ¦。¦।¦؟ ¦? ¦¿¦，¦, ¦：\n¦:\n¦\n¦\n\n¦\r\n¦「¦」¦**¦\n1、¦\n・¦\n- ¦\n2. ¦\n# ¦\n```\n"
    marks += "¦。【2】¦. (Quelle 1) ¦［1］¦ | ¦\f¦\u3000"
    rng = random.Random(7)
    for _ in range(150):
        text = "".join(rng.choice(words.split(" ")) + rng.choice(marks.split("¦")) for _ in range(rng.randint(1, 20)))
        found = statements(text, rng.choice(["multilingual", "zh", "hi"]))
        assert all(first.end <= second.start for first, second in pairwise(found)), text
        covered = {offset for own in found for offset in range(own.start, own.end)}
        assert all(offset in covered for offset, letter in enumerate(text) if letter.isalpha()), text
