"""Quotations in languages other than English."""

import unicodedata

import pytest

from derec_pipeline.inference.comparison_quotations import quotation_findings
from derec_pipeline.inference.comparison_speakers import speakers_in
from derec_pipeline.inference.quotation_languages import may_be_term
from derec_pipeline.inference.quotation_marks import quotations_in

GERMAN = "Die Ministerin kam am Montag. „Wir werden die Brücke im Mai öffnen“, sagte sie, „und zwar für alle.“"
ENGLISH = 'The minister came on Monday. "We will open the bridge in May," she said.'
CHINESE = "市长周一视察了工地。他说：“我们将在五月开放这座大桥。”市民表示欢迎。"
JAPANESE = "市長は月曜日に現場を訪れ、「私たちは五月にこの橋を開通させます」と述べた。"
HINDI = "मंत्री सोमवार को आईं। उन्होंने कहा, “हम मई में यह पुल खोलेंगे और काम जारी रखेंगे।”"
THAI = "นายกเทศมนตรีกล่าวว่า “เราจะเปิดสะพานแห่งนี้ในเดือนพฤษภาคมอย่างแน่นอน” เมื่อวันจันทร์"
ARABIC = "قالَ الوزير إن العمل انتهى وسَنفتح الجسر الجديد في شهر مايو ٢٠٢٥ أمام الجميع."
SPANISH = "El alcalde dijo: «Vamos a abrir esta carretera para todos durante este verano»."
TRANSCRIPT = "Özdemir: Wir werden die Brücke im Mai öffnen.\nWeber: Das glaube ich nicht.\nÖzdemir: Doch.\nWeber: Nein."


def faults(claim, *texts, language="multilingual"):
    findings = quotation_findings(claim, texts, True, language)
    return [(claim[found["start"] : found["end"]], found["expected"]) for found in findings]


@pytest.mark.parametrize("marks", ["„“", "‚‘", "»«", ("« ", " »"), "‹›", "›‹", "””", "»»", "「」", "『』", '""', "''"])
def test_any_marks_hold_a_quotation(marks):
    claim = "Sie sagte {0}wir werden die Brücke im {month} öffnen{1} und {0}für alle{1}."
    assert len(quotations_in(claim.format(*marks, month="Mai"), "de")) == 2
    assert faults(claim.format(*marks, month="Mai"), GERMAN) == []
    assert faults(claim.format(*marks, month="Juni"), GERMAN) == [("Juni", "Mai")]


def test_english_keeps_to_its_own_marks():
    assert faults("Sie sagte: „Wir werden die Brücke im Juni öffnen“.", GERMAN, language="en") == []


def test_apostrophes_and_title_marks_hold_none():
    assert quotations_in("Negli anni '80 l'azienda era un po' in crisi.", "it") == []
    assert quotations_in("L'eau d'ici, c'est l’été. Geht's? 他写了《我们将在六月开放这座大桥》。", "fr") == []


@pytest.mark.parametrize(
    ("source", "claim", "right", "wrong"),
    [
        (CHINESE, '市长说"我们将在{}月开放这座大桥"。', "五", "六"),
        (CHINESE, "The mayor said 「我们将在五月{}这座大桥」 on Monday.", "开放", "关闭"),
        (JAPANESE, "市長は『私たちは五月にこの橋を{}させます』と述べた。", "開通", "閉鎖"),
        (HINDI, 'मंत्री ने कहा, "हम मई में यह पुल खोलेंगे और {} जारी रखेंगे।"', "काम", "कमी"),
        (THAI, 'เขากล่าวว่า "เราจะเปิด{}แห่งนี้ในเดือนพฤษภาคม"', "สะพาน", "โรงเรียน"),
        (ARABIC, "قال الوزير: «سنفتح الجسر {} في شهر مايو 2025».", "الجديد", "القديم"),
        (
            GERMAN,
            unicodedata.normalize("NFD", "Sie sagte: »Wir werden die Brücke im Mai öffnen […] zwar für {}.«"),
            "alle",
            "uns",
        ),
    ],
    ids=range(7),
)
def test_a_changed_word_is_named_in_any_script(source, claim, right, wrong):
    assert faults(claim.format(right), source) == []
    [(ours, theirs)] = faults(claim.format(wrong), source)
    assert ours in wrong
    assert theirs in right


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("Sie sagte: „Niemand hat uns je gefragt.“", GERMAN),
        ("他说：“没有人问过我们的意见。”", CHINESE),
        ("市長は「誰も私たちの意見を聞かなかった」と述べた。", JAPANESE),
    ],
    ids=range(3),
)
def test_an_invented_quotation_is_a_fault_unless_a_source_is_in_another_language(claim, source):
    assert [expected for _, expected in faults(claim, source, "Angela Merkel", "")] == [None]
    assert faults(claim, source, "The minister told the press that nobody had ever asked them.") == []


@pytest.mark.parametrize(
    ("claim", "texts"),
    [
        ('The minister said: "We will open the bridge in May."', [GERMAN]),
        ('The mayor said, "We will open this bridge in May."', [CHINESE]),
        ("市长说：“我们将在五月开通这座桥。”", [JAPANESE]),
        ("他說：「我們將在五月開放這座大橋。」", [CHINESE]),
        ("O prefeito disse: «Vamos abrir esta estrada para todos durante este verão».", [SPANISH]),
        ("Sie sagte: „Wir werden die Brücke im Mai eröffnen.“", [GERMAN, ENGLISH]),
        (
            "Sie sagte: „Wir werden die Brücke im Mai öffnen.“",
            ["Die Ministerin kam am Montag in die Stadt und sagte zu den Bürgern: „We will open the bridge in May.“"],
        ),
    ],
    ids=range(7),
)
def test_a_translation_is_no_misquotation(claim, texts):
    assert faults(claim, *texts) == []


@pytest.mark.parametrize(
    ("quoted", "source", "is_right"),
    [
        ("Wir werden die Bruecke fuer alle oeffnen", "Wir werden die Brücke für alle öffnen", True),
        ("Wir werden die Hafenbrücke für alle öffnen", "Wir werden die Hafen-\nbrücke[3] für alle öffnen", True),
        ("[W]ir werden die Brücke für alle öffnen", "Aber wir werden die Brücke für alle öffnen", True),
        ("Wir bauen 10.000 neue Wohnungen", "Wir bauen 10000 neue Wohnungen", True),
        ("Wir bauen 1,5 Millionen neue Wohnungen", "Wir bauen 15 Millionen neue Wohnungen", False),
        ("Wir werden die Brücke für alle öffnen", "Wir werden, wenn Geld da ist, die Brücke für alle öffnen", False),
        ("Nous serons au cœur de la ville", "Nous serons, a déclaré le maire, au coeur de la ville", True),
        ("Мы откроем мост для всех жителей", "Мы откроем мост, — сказал мэр, — для всех жителей", True),
        ("Мы откроем мост для всех гостей", "Мы откроем мост, — сказал мэр, — для всех жителей", False),
        ("我们将在5月开放这座大桥", "我们将在五月开放这座大桥", True),
        ("हम आप के लिये हिन्दी में नई किताब लिखेंगे", "हम आपके लिए हिंदी में नयी किताब लिखेंगे", True),
        ("سنفتح المدرسه و المكتبة الى جميع الطلاب", "سنفتح المدرسة والمكتبة إلى جميع الطلاب", True),
    ],
    ids=range(12),
)
def test_the_same_words_may_be_set_down_in_another_way(quoted, source, is_right):
    assert (faults(f"A: «{quoted}.»", f"«{source}.»") == []) == is_right


def test_an_unrelated_source_in_another_language_does_not_excuse_a_changed_word():
    claim = "Sie sagte: „Wir werden die Brücke im Juni öffnen.“"
    assert faults(claim, "The river is the longest in the country.", GERMAN) == [("Juni", "Mai")]
    assert faults(claim, f'{GERMAN} Danach sang der Chor der Schule "We Are the World".') == [("Juni", "Mai")]


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("Das Vorhaben gilt als „Tor zur neuen Welt“ der Stadt.", GERMAN),
        ("Er ist der Maler des „Mädchens mit dem roten Hut“.", "Er malte das Bild „Mädchen mit dem roten Hut“."),
        ("Das Bild heißt „Der Flug des Ikarus“.", "Niemand beachtet den Sturz des Ikarus."),
        ("市长提出了“开放大道”。", CHINESE),
        ("彼は『色彩を持たない多崎つくると、彼の巡礼の年』を書いた。", "彼は多崎つくるについての小説を書いた。"),
        ("Er sprach von einer „großen Chance für die ganze Stadt“.", "Das ist eine große Chance für die ganze Stadt."),
        ("Die Antwort auf „Wann wird die neue Brücke geöffnet?“ ist Mai.", "Wann wird die Brücke geöffnet?"),
    ],
    ids=range(7),
)
def test_titles_terms_and_the_question_are_no_misquotations(claim, source):
    assert faults(claim, source) == []


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        (
            'Frau Weber erklärte: "Wir werden die Brücke im Mai öffnen."',
            'Sie sagte: "Wir werden die Brücke im Mai öffnen."',
        ),
        ('Die Ministerin sagte dazu: "We will open the bridge in May."', '"We will open the bridge in May," Lee said.'),
        ('Ann Lee said, "We will open the bridge in May."', 'Die Ministerin sagte: "We will open the bridge in May."'),
        ("Weber widersprach dem Satz: „Wir werden die Brücke im Mai öffnen.“", TRANSCRIPT),
    ],
    ids=range(4),
)
def test_a_speaker_is_not_faulted_unless_it_is_plain_who_spoke(claim, source):
    assert faults(claim, source) == []


@pytest.mark.parametrize(
    "claim", ["{} sagte: „Wir werden die Brücke öffnen.“", "„Wir werden die Brücke öffnen“, sagte {}."]
)
def test_a_transcript_shows_who_spoke(claim):
    transcript = TRANSCRIPT.replace(" im Mai", "")
    assert faults(claim.format("Özdemir"), transcript) == []
    assert faults(claim.format("Anna Weber"), transcript) == [("Anna Weber", "Özdemir")]


@pytest.mark.parametrize("language", ["en", "multilingual"])
def test_in_english_only_a_transcript_shows_who_spoke(language):
    claim = 'Tom Park told the council, "We will open the bridge in May."'
    transcript = "Ann Lee: We will open the bridge in May.\nTom Park: I do not believe that."
    assert faults(claim, transcript, language=language) == [("Tom Park", "Ann Lee")]
    assert faults(claim, '"We will open the bridge in May," Ann Lee said.', language=language) == []


@pytest.mark.parametrize(
    ("sentence", "speakers"),
    [
        ('"We will open it," said Ann Lee, "and for everyone."', ["Ann Lee"]),
        ('Ann Lee said, "It is open", and "It is not," Tom Park replied.', ["Ann Lee", "Tom Park"]),
        ('"Is it open?" asked city planner Ann Lee.', ["Ann Lee"]),
        ('"It is open," the mayor said.', ["the mayor said"]),
        ('She starred in "The Long Bridge," directed by Tom Park.', []),
        ('The bridge is known as "the Coathanger".', []),
    ],
)
def test_the_speakers_of_an_english_sentence_are_found(sentence, speakers):
    assert [sentence[start:end] for start, end in speakers_in(sentence)] == speakers


@pytest.mark.parametrize(
    ("claim", "is_wrong"),
    [
        ('"We will pay for it," the customer said.', True),
        ('The customer promised, "We will pay for it."', True),
        ('"We will pay for it," the agent said.', False),
        ('"We will pay for it," she told the customer.', False),
        ('Unlike Customer, "We will pay for it."', False),
        ('After hearing "We will pay for it," Customer left.', False),
    ],
)
def test_a_speaker_is_told_by_punctuation_and_the_labels_of_a_transcript(claim, is_wrong):
    transcript = "Customer: Who pays?\nAgent: We will pay for it.\nCustomer: Good.\nAgent: Goodbye."
    assert [expected for _, expected in faults(claim, transcript, language="en")] == ["Agent"] * is_wrong


def test_a_chinese_transcript_shows_who_spoke():
    transcript = "张伟：我们将在五月开放这座大桥。\n李娜：我不相信。\n张伟：这是真的。"
    assert faults("张伟说：“我们将在五月开放这座大桥。”", transcript) == []
    assert faults("李娜说：“我们将在五月开放这座大桥。”", transcript) == [("李娜", "张伟")]


def test_a_long_quotation_in_hiragana_is_speech_and_no_term():
    claim = "彼は「これからもずっとがんばっていきたいです」の一言を残した。"
    assert not may_be_term(claim, *quotations_in(claim, "ja"))
