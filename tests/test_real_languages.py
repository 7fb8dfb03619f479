import pytest
import torch

from derec_pipeline import load
from derec_pipeline.inference.fast_deberta import FastDeberta

pytestmark = pytest.mark.real

DOCUMENTS = {
    "de": "Die Hafenbrücke wurde am 3. Oktober 1932 eröffnet. Ihr Bau kostete 12,5 Mio. Euro. Sie besteht aus Stahl.",
    "es": "La biblioteca del Sr. Ruiz abrió en 1985. Guarda 40.000 libros. Los domingos permanece cerrada.",
    "zh": "这家医院建于2006年。医院共有850张病床。急诊室全天开放。",
}
# For each document: a true, a false and an unrelated claim, in its language and then in English.
CLAIMS = {
    "de": [
        *["Die Hafenbrücke ist aus Stahl.", "Die Hafenbrücke wurde 1950 eröffnet.", "Bienen sammeln Nektar."],
        *["The harbour bridge is made of steel.", "The harbour bridge opened in 1950.", "Bees collect nectar."],
    ],
    "es": [
        *["La biblioteca cierra los domingos.", "La biblioteca abrió en 2011.", "Marte tiene dos lunas."],
        *["The library is closed on Sundays.", "The library opened in 2011.", "Mars has two moons."],
    ],
    "zh": [
        *["医院有850张病床。", "这家医院建于1970年。", "大象是陆地上最大的动物。"],
        *["The hospital has 850 beds.", "The hospital was built in 1970.", "Elephants are the largest land animals."],
    ],
}
LABELS = ["supported", "refuted", "not-enough-evidence"] * 2


@pytest.fixture(scope="module")
def verify():
    return load(language="multilingual", corpus=list(DOCUMENTS.values()), device="cpu")


@pytest.mark.parametrize("language", DOCUMENTS)
def test_true_false_and_unrelated_claims_in_the_language_and_in_english(verify, language):
    results = verify([{"claim": claim, "documents": [DOCUMENTS[language]]} for claim in CLAIMS[language]])
    assert [result["label"] for result in results] == LABELS
    assert ["no-relevant-evidence" in result["doubts"] for result in results] == [False, False, True] * 2


def test_a_corpus_may_mix_languages(verify):
    results = verify(["El puente del puerto es de acero.", "Das Krankenhaus hat 850 Betten.", "图书馆有4万本书。"])
    assert [(result["label"], result["evidence"][0]["text"]) for result in results[1:]] == [
        ("supported", "医院共有850张病床。"),
        ("supported", "Guarda 40.000 libros."),
    ]
    assert results[0]["label"] == "supported"


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Hallo! Der Bau der Hafenbrücke kostete 12.500.000 Euro. Haben Sie weitere Fragen?", []),
        ("Der Bau der Hafenbrücke kostete 21,5 Mio. Euro.", [("21,5 Mio. Euro", "12,5 Mio. Euro")]),
        ("The harbour bridge cost €12.5 million to build.", []),
        pytest.param(
            "海港大桥于1950年开通。",
            [("1950", "3. Oktober 1932")],
            marks=pytest.mark.xfail(strict=True, reason="the checker fails it as absent, so no other figure is given"),
        ),
    ],
)
def test_an_answer_is_checked_with_its_figures(verify, text, found):
    report = verify.check(text, [DOCUMENTS["de"]])
    (result,) = report["sentences"]
    assert [(text[own["start"] : own["end"]], own["expected"]) for own in result["findings"]] == found
    assert report["passed"] is (not found)


def test_an_invention_in_a_long_translated_answer_does_not_pass(verify):
    museum = "Das Stadtmuseum wurde 1974 eröffnet. Es liegt am Fluss und zeigt Gemälde einheimischer Künstler."
    true = ["The town museum opened in 1974.", "The museum stands by the river.", "The museum shows paintings."] * 3
    report = verify.check(" ".join([*true, "The museum has a café on its roof."]), [museum])
    assert [result["label"] == "supported" for result in report["sentences"]] == [True] * 9 + [False]


def test_the_fast_path_gives_the_stock_logits(verify):
    inputs = verify.tokenizer(list(DOCUMENTS.values()), padding=True, return_tensors="pt")
    assert isinstance(verify.verifier.classifier.fast, FastDeberta)
    with torch.inference_mode():
        differences = verify.verifier.classifier(**inputs) - verify.model(**inputs).logits
    assert differences[inputs["attention_mask"].bool()].abs().max() < 1e-4
