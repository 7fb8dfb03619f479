import numpy as np
import pytest
import tiny
from scripted import NEITHER, SUPPORTS, weighed

from derec_pipeline.inference.claims import as_claim
from derec_pipeline.inference.embedder import Embedder
from derec_pipeline.inference.prediction import likeliest
from derec_pipeline.inference.weighing import SHIPPED_MULTILINGUAL
from derec_pipeline.inference.words_multilingual import stems, vocabulary

GERMAN = "Die Hafenbrücke wurde im Jahr 1932 nach langer Bauzeit eröffnet."
SPANISH = "El puente del puerto se inauguró en 1932 después de muchos años."


def predicted(claim, says=SUPPORTS, **given):
    verifier = weighed(says)
    return verifier.predict(verifier.retrieve([as_claim({"claim": claim, **given}, in_rows=True)]))[0]


def test_every_signal_has_a_weight():
    assert set(predicted(GERMAN, evidence=[GERMAN]).signals) == set(SHIPPED_MULTILINGUAL.weights)


@pytest.mark.parametrize(
    ("word", "text"), [("Brücken", "die Hafenbrücke"), ("abrio", "ABRIÓ"), ("लड़कों", "लडकों ने"), ("大桥", "这座大桥很长")]
)
def test_a_word_is_found_in_its_other_forms(word, text):
    assert stems(word) and stems(word) <= vocabulary(text)
    assert not stems(word) & vocabulary("Der Tunnel cerró 隧道 सुरंग")


@pytest.mark.parametrize(
    ("claim", "evidence", "absent"),
    [
        ("Die Hafenbrücke wurde mit einem Feuerwerk eröffnet.", GERMAN, "Feuerwerk"),
        ("这座大桥是红色的。", "这座大桥是在冬天建成的。", "是红色的"),
    ],
)
def test_absent_words_are_pointed_at(claim, evidence, absent):
    found = predicted(claim, NEITHER, evidence=[evidence])
    assert [claim[own["start"] : own["end"]] for own in found.findings] == [absent]


@pytest.mark.parametrize("evidence", [[SPANISH], ["Die Stadt liegt am Meer und hat viele Einwohner.", SPANISH]])
def test_the_words_of_a_translation_are_not_held_against_it(evidence):
    found = predicted(GERMAN, NEITHER, evidence=evidence)
    assert (found.signals["translated"], found.findings) == (True, [])


@pytest.mark.parametrize(("figure", "counts"), [("1.100", False), ("1.101", True), ("2.000", True)])
def test_a_round_figure_may_be_a_rounding(figure, counts):
    found = predicted(f"Die Firma hat rund {figure} Mitarbeiter.", evidence=["Die Firma hat 1.096 Mitarbeiter."])
    assert found.signals["other number"] == counts


def test_a_claim_is_covered_by_one_document_and_not_by_pieces_of_several():
    claim, halves = "Kran Schiff Hafen Zug", ["Kran Schiff", "Hafen Zug"]
    assert predicted(claim, documents=["\n\n".join(halves)]).signals["covered"] == pytest.approx(1)
    assert predicted(claim, documents=halves).signals["covered"] == pytest.approx(1 - 0.5**0.5, abs=0.01)


def test_what_is_not_covered_fails_a_claim_unless_the_classifier_is_sure():
    covered, reworded = "Kran Schiff Hafen Zug", "Kran Schiff Hafen Zug Wolke Regen"
    leaning, sure = [1.0, -3, 0], [6.0, -3, -1]

    def passes(claim, says):
        return likeliest(predicted(claim, says, documents=[covered]).scores)["label"] == "supported"

    assert [passes(covered, leaning), passes(reworded, leaning), passes(reworded, sure)] == [True, False, True]


def test_chinese_is_read_up_to_a_length_though_it_has_no_spaces():
    sentences = [f"大桥 第{number}段由工人在冬天用钢材建成并且通过了严格的安全检查。" for number in range(10)]
    assert 2 <= len(predicted("大桥", documents=["".join(sentences)]).seen) <= 4


def test_a_later_figure_is_noticed_with_a_decimal_comma():
    reports = [("2024-05-01", "2,5"), ("2024-05-09", "3,5")]
    documents = [{"text": f"Der Schaden beträgt {sum} Mio. Euro.", "date": date} for date, sum in reports]
    (result,) = weighed().verify([{"claim": documents[0]["text"], "documents": documents}])
    assert [item.get("later_figure") for item in result["evidence"]] == [None, "3,5 Mio. Euro"]


@pytest.mark.parametrize("architecture", ["bert", "mpnet", "qwen2"])
def test_a_text_longer_than_the_window_has_a_vector_for_each_token(architecture, tmp_path):
    model = Embedder(tiny.save_embedder(tmp_path, architecture=architecture, num_key_value_heads=1))
    texts = ["the bridge opened " * model.window, "the bridge", "\u200b"]
    tokens = model.embed_tokens(texts)
    assert [len(rows) for rows in tokens[:2]] == [count - 2 for count in model.token_counts(texts[:2])]
    assert len(tokens[2]) > 0
    np.testing.assert_allclose(tokens[1], model.embed_tokens(texts[1:2])[0], atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(tokens[0], axis=1), 1, atol=1e-5)


@pytest.mark.parametrize(("claim", "read"), [("Kran Schiff", 1), ("Kran Schiff Hafen Zug", 2)])
def test_more_is_read_only_for_a_part_of_the_claim_that_is_not_yet_covered(claim, read):
    filler = " und" * 45
    documents = [f"Kran Schiff{filler} so.", f"Kran Hafen Zug{filler} so.", f"Kran Wolke{filler} so."]
    assert sorted(predicted(claim, documents=documents).seen) == list(range(read))
