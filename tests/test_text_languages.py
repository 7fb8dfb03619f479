"""From an answer in another language than English to its claims."""

import random
import zlib
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scripted import SUPPORTS, scripted

from derec_pipeline.inference.checking import as_report, as_text, verify_in_text
from derec_pipeline.inference.citations import citation_findings
from derec_pipeline.inference.embedder import Embedder
from derec_pipeline.inference.presets import MULTILINGUAL_EMBEDDER
from derec_pipeline.inference.text_examples import TRANSLATIONS

ENGLISH_FOR = {
    **{other: english for english, other in TRANSLATIONS},
    "Vielen Dank": "Thank you very much",
    "Let me know if you need more": "Let me know if you need anything else",
    "Ich kann den Preis nicht finden": "I don't know",
    "抱歉": "Sorry",
    "我无法回答这个问题": "I can't answer this question",
    "根据提供的资料": "Based on the information provided",
    "Hier ist eine Zusammenfassung": "Here is a summary",
    "Wussten Sie": "Did you know",
    "Ja": "Yes",
    "Nein": "No",
    "不是": "No",
    "Natürlich": "Of course",
    "Hat das Bad eine Sauna?": "Does the hotel have a pool",
    "Hat das Bad keine Sauna": "Does the hotel have no pool",
    "Wann wurde die Brücke eröffnet?": "When was the church built",
    "Quellen": "sources",
    "fuente": "source",
    "Geschichte": "History",
}
SAUNA = "Hat das Bad eine Sauna?"


class Dictionary:
    """Puts a text where its translation is, and any other text far from all."""

    def __init__(self, english_for=ENGLISH_FOR):
        self.english_for = english_for
        self.embedded = []

    def embed_claims(self, claims):
        self.embedded += claims
        seeds = [zlib.crc32(self.english_for.get(claim, claim).encode()) for claim in claims]
        vectors = np.array([np.random.default_rng(seed).normal(size=256) for seed in seeds])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def parsed(text, question=None, language="multilingual", embedder=None, documents=None):
    record = {"text": text, "question": question, "documents": documents}
    return as_text(record, replace(scripted().settings, language=language), embedder=embedder or Dictionary())


def read(text, question=None, **options):
    """Each statement's reading, or why it is skipped."""
    return [s.skipped or s.readings[0] for s in parsed(text, question, **options).statements]


def test_english_is_read_like_any_other_language():
    text = "Thank you very much!\n\nThe plan includes:\n- 15 seats\n\nIt costs $49."
    assert read(text) == ["greeting", "lead-in", "The plan includes: 15 seats", "It costs $49."]


def test_a_row_is_read_with_its_headers():
    assert read("| Tarif | Plätze |\n|---|---|\n| **Team** | 15 |") == ["heading", "Tarif: Team; Plätze: 15"]


def test_the_examples_are_embedded_once_for_all_stand_ins_of_an_embedder():
    read("Vielen Dank!")
    stand_in = Dictionary()
    assert read("Vielen Dank!", embedder=stand_in) == ["greeting"]
    assert len(stand_in.embedded) < 10


def test_an_embedder_that_knows_no_translations_skips_nothing():
    assert read("Vielen Dank!", embedder=Dictionary({"Vielen Dank": "Thanks"})) == ["Vielen Dank!"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Der Eintritt ist frei\n\n博物馆周一闭馆\n\nDas Bad ist neu.", None),
        ("Geschichte\n\nDas Bad ist neu.", ["heading", "Das Bad ist neu."]),
        ("**Geschichte**\nDas Bad ist neu.", ["heading", "Das Bad ist neu."]),
        ("Geschichte\n===\nDas Bad ist neu.", ["heading", "Das Bad ist neu."]),
        ("**Das Bad ist neu**\nEs ist warm.", ["Das Bad ist neu", "Es ist warm."]),
        ("1. Tarif Team:\n   - 15 Plätze\n2. Tarif Solo", ["lead-in", "Tarif Team: 15 Plätze", "Tarif Solo"]),
        ("3. Oktober ist ein Feiertag.", None),
        ("抱歉，我无法回答这个问题。", ["refusal"]),
        ("根据提供的资料，大桥位于悉尼。", ["大桥位于悉尼。"]),
        ("Laut den Dokumenten wurde die Brücke 1932 eröffnet.", ["Wurde die Brücke 1932 eröffnet."]),
        ("Ich kann den Preis nicht finden, aber das Bad hat eine Sauna.", ["Aber das Bad hat eine Sauna."]),
        ("Am Ende sagte der Bürgermeister: Ich kann den Preis nicht finden.", None),
        ("„Vielen Dank“, sagte der Bürgermeister.", None),
        ("¿Quieres más detalles?\n\n还有问题吗？\n\nهل تريد المزيد؟", ["question"] * 3),
        ("La entrada cuesta 5 euros, ¿quieres reservar?", ["La entrada cuesta 5 euros"]),
        ("Wussten Sie, dass die Brücke 1932 eröffnet wurde?", ["Wussten Sie, dass die Brücke 1932 eröffnet wurde."]),
        (
            "Hier ist eine Zusammenfassung:\n1. Das Bad ist neu.\n2. Es ist warm.",
            ["lead-in", "Das Bad ist neu.", "Es ist warm."],
        ),
        ("Das Bad ist neu.\n\nQuellen:\n- Stadtarchiv Bonn", ["Das Bad ist neu.", "lead-in", "reference"]),
        ("Das Bad ist neu.\n\nQuellen: [1], [2]", ["Das Bad ist neu.", "reference"]),
        (
            "Das Bad ist neu.\n\n```\nx = 1\n```\n\nLet me know if you need more.",
            ["Das Bad ist neu.", "code", "greeting"],
        ),
    ],
)
def test_only_what_claims_nothing_is_left_out(text, expected):
    assert read(text) == (expected or text.split("\n\n"))


@pytest.mark.parametrize(
    "marks", [("1、", "2、"), ("１．", "２．"), ("（1）", "（2）"), ("・", "・"), ("1.", "2."), ("一、", "二、")]
)
def test_items_are_read_with_their_lead_in(marks):
    text = "团队套餐包括：\n{}十五个席位\n{}电话支持".format(*marks)
    assert read(text) == ["lead-in", "团队套餐包括： 十五个席位", "团队套餐包括： 电话支持"]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("大桥位于悉尼。【2】它很长。［１、3］", [[(2,)], [(1, 3)]]),
        ("Das Bad ist neu. (Quelle 2) Der Zug hält dort (Gleis 2).", [[(2,)], []]),
        ("El puente es de acero (fuente 1 y 2).", [[(1, 2)]]),
    ],
)
def test_a_citation_belongs_to_the_sentence_before_it(text, numbers):
    assert [[citation.numbers for citation in s.citations] for s in parsed(text).statements] == numbers


def test_a_yes_or_no_stands_for_its_question():
    for answer, denies in [("Ja.", False), ("Natürlich!", False), ("Nein.", True), ("不是。", True), ("No.", True)]:
        (claim,) = parsed(answer, SAUNA).claims()
        assert (claim.reading, claim.denies, claim.question) == ("Hat das Bad eine Sauna.", denies, None)


def test_a_no_before_a_reason_is_a_claim_of_its_own():
    no, reason = parsed("Nein, es hat nur ein Becken [2].", SAUNA).claims()
    assert (no.text, no.reading, no.denies) == ("Nein,", "Hat das Bad eine Sauna.", True)
    assert (reason.text, reason.reading, reason.denies) == (
        "es hat nur ein Becken [2].",
        "Es hat nur ein Becken.",
        False,
    )
    assert [reason.text[own.start : own.end] for own in reason.citations] == ["[2]"]


@pytest.mark.parametrize(("about_the_question", "passes"), [("not-enough-evidence", True), ("refuted", False)])
def test_a_yes_before_a_supported_reason_fails_only_if_it_is_refuted(about_the_question, passes):
    text = parsed("Ja, es hat ein Becken.", SAUNA)
    labels = about_the_question, "supported"
    results = [{"label": own, "scores": {own: 1.0}, "evidence": [], "doubts": [], "findings": []} for own in labels]
    assert as_report(text, verify_in_text(text.claims(), lambda _: results))["passed"] == passes


def test_a_bare_answer_is_read_after_its_question():
    assert read("1932.", "Wann wurde die Brücke eröffnet?") == ["Wann wurde die Brücke eröffnet? 1932."]


@pytest.mark.parametrize(
    ("question", "passes"),
    [(SAUNA, True), (None, False), ("Hat das Bad keine Sauna?", False), ("Wann wurde die Brücke eröffnet?", False)],
)
def test_a_yes_that_cannot_be_checked_fails(question, passes):
    text = parsed("Ja.", question, "de", documents=["Ja. Das Bad hat eine Sauna.", f"{question}"])
    verifier = scripted(SUPPORTS)
    verifier = replace(verifier, settings=replace(verifier.settings, language="de", weighing=None))
    assert as_report(*next(verifier.check([text])))["passed"] == passes


@pytest.mark.parametrize(
    ("second", "is_idle"),
    [
        ("Der Zug nach Hamburg fährt jeden Morgen sehr früh.", True),
        ("The harbour bridge was opened in spring by the mayor.", False),
        ("海港大桥于春天由市长宣布通车。", False),
    ],
)
def test_a_cited_translation_is_not_taken_for_an_idle_document(second, is_idle):
    first = "Die Hafenbrücke wurde im Frühling vom Bürgermeister eröffnet."
    (claim,) = parsed(f"{first[:-1]} [1, 2].", documents=[first, second]).claims()
    result = {"evidence": [{"text": first}]}
    assert bool(citation_findings(claim, result, is_supported=True, cited_suffice=True)) == is_idle


def test_statements_cover_every_letter_once_in_any_script():
    words = "Bru\u0308cke Ja Nein Quellen the पुल संग्रहालय الجِسر متحف 大桥 抱歉 不是 は ガイド สะพาน ที่นี่ 👩‍🔬 🌉 1932 ３"
    marks = [" "] * 6 + [
        ". ",
        "。",
        "।",
        "؟ ",
        "? ",
        "¿",
        "，",
        ", ",
        "：\n",
        ":\n",
        "\n",
        "\n\n",
        "\r\n",
        "「",
        "」",
        "**",
    ]
    marks += [
        "\n1、",
        "\n・",
        "\n- ",
        "\n2. ",
        "\n# ",
        "\n```\n",
        "。【2】",
        ". (Quelle 1) ",
        "［1］",
        " | ",
        "\f",
        "\u3000",
    ]
    rng = random.Random(7)
    for _ in range(150):
        text = "".join(rng.choice(words.split(" ")) + rng.choice(marks) for _ in range(rng.randint(1, 20)))
        statements = parsed(text, rng.choice([None, SAUNA]), rng.choice(["multilingual", "zh", "hi"])).statements
        assert all(first.end <= second.start for first, second in pairwise(statements)), text
        covered = {offset for statement in statements for offset in range(statement.start, statement.end)}
        assert all(offset in covered for offset, letter in enumerate(text) if letter.isalpha()), text
        for statement in statements:
            written = text[statement.start : statement.end]
            if not statement.skipped:
                assert all(own in (letter, " ") for own, letter in zip(statement.own_words, written, strict=True)), text


@pytest.mark.real
def test_the_multilingual_embedder_tells_chatter_from_claims():
    refusals = [
        "Die Dokumente enthalten keine Angaben zum Parken.",
        "抱歉，我无法回答这个问题。",
        "Es gibt keine Informationen über die Öffnungszeiten des Hallenbads.",
        "Die Frage lässt sich anhand der Passagen nicht beantworten, da keine Angaben zur Zahl der Besucher "
        "enthalten sind.",
        "Die Dokumente sagen nicht, ob das Hotel einen Pool hat.",
        "No se menciona el precio de la entrada en los textos.",
        "Aucun chiffre n'est fourni concernant le nombre de visiteurs.",
        "दिए गए अंशों में पुल की लंबाई के बारे में कोई जानकारी नहीं है।",
        "文档中没有提到图书馆的停车费。",
    ]
    courtesies = ["Gracias por tu pregunta.", "Ich hoffe, das hilft."]
    claims = [
        "Das Museum bietet keine Führungen an.",
        "Es gibt keine Parkplätze am Bahnhof.",
        "Die Polizei machte keine Angaben zum Täter.",
        "Der Vertrag enthält keine Kündigungsfrist.",
        "No hay diferencias entre los dos planes.",
        "Причина пожара неизвестна.",
        "Gracias a la presa, la ciudad tiene agua.",
        "这些文件已被销毁。",
        "Je ne trouve pas le tarif mais la piscine a un sauna.",
        "文档没有提到费用但游泳池有桑拿房。",
    ]
    expected = {
        **dict.fromkeys(refusals, "refusal"),
        **dict.fromkeys(courtesies, "greeting"),
        **{claim: claim for claim in claims},
        "Ich finde die Gebühr nicht, aber das Frühstück ist nicht inbegriffen.": (
            "Aber das Frühstück ist nicht inbegriffen."
        ),
        "El museo abre los lunes, pero no hay información sobre el precio de la entrada.": "El museo abre los lunes",
    }
    assert read("\n\n".join(expected), embedder=Embedder(MULTILINGUAL_EMBEDDER)) == list(expected.values())


def test_a_lead_in_does_not_reach_past_an_item_that_is_less_deep():
    text = "Im Preis sind enthalten:\n  - ein Frühstück\n- Gegen Aufpreis gibt es mehr.\n  - eine Sauna"
    assert read(text)[1:] == ["Im Preis sind enthalten: Ein Frühstück", "Gegen Aufpreis gibt es mehr.", "Eine Sauna"]


def test_a_wrapped_sentence_goes_on_in_a_script_without_capitals():
    text = "यह पुल नदी के दोनों किनारों को जोड़ता है और इसे\nपिछले साल खोला गया था।"
    assert read(text) == [text.replace("\n", " ")]
