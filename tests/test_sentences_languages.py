"""Sentences in languages other than English. In the cases, ¦ marks each cut that should be made."""

from itertools import pairwise
from random import Random

import pytest
import regex

from derec_pipeline.inference.documents import CheckedDocument
from derec_pipeline.inference.extraction import split_document
from derec_pipeline.inference.sentences import split_evenly, split_sentences

CASES = [
    "Im 19. Jahrhundert wuchs die Stadt zum 2. Mal.¦ Der 1. FC Köln gewann 2:1.¦ Das war 1990.¦ Dann kam die Wende.",
    "Am 3. Oktober kostete es 12,5 Mio. Euro.¦ Der Weg misst 15 km.¦ Viele gehen ihn.",
    "Sie sagte: „Das ist gut.“¦ Er rief: »Nein!«¦ »Doch«, sagte sie.¦ „Wirklich?“, fragte er.",
    "Er ist erst 25.¦ Sie ist schon 30.¦ Die zwei leben hier.",
    "公司成立于1990年。¦iPhone很贵。¦（这是真的。）¦面积为16410.54平方公里。",
    "Der Film ist für Kinos und für Läden frei ab 16.¦ Für Österreich gilt das nicht.",
    "Costó 12,5 mill. de euros, aprox. la mitad del total.¦ ¿Por qué?¦ Lo dice la pág. 12 de la 27.ª edición.",
    "M. Dupont est né en 52 av. J.-C. à Rome.¦ Il dit : « C'est vrai. »¦ Mme. Durand et le Dr. Petit le nient.",
    "O Sr. Silva mora na Av. Paulista.¦ Ele trabalha muito.",
    "Urodził się 3. maja 1990 r. w Warszawie.¦ Potem wyjechał.",
    "Doç. Dr. Ali Kaya 2. Dünya Savaşı hakkında yazdı.¦ Kitap çok satıldı.",
    "Завод им. Кирова получил 5 млн. руб. от А. С. Иванова.¦ Это много.",
    "डॉ. शर्मा दिल्ली आए।¦ वे ९७.५ प्रतिशत लाए हैं |¦ यह सच है.¦ सब खुश हैं।",
    "قال د. أحمد إن المشروع انتهى.¦ هل هذا صحيح؟¦ نعم.",
    "「良い。」と彼は言った。¦値は３．５です。¦彼は帰った。",
    "他说：“好。我来。”¦然后他走了。¦“不行。”她说。¦“为什么？”",
    "กรุงเทพมหานครเป็นเมืองหลวงของประเทศไทย¦ เมืองนี้มีประชากรประมาณ 10 ล้านคนในปี พ.ศ. 2563 ตามรายงานของรัฐบาล",
    "ეს პირველი წინადადებაა.¦ ეს მეორე წინადადებაა.",
    "todo esto va en minúsculas.¦ y el texto sigue igual.",
    # Short blocks, and paragraphs that mix languages
    "Die Geschichte des Vereins ist lang und wechselvoll:¦\n- 1. FC Union¦\n- Start in 2. Division¦\n- Top 3. Team",
    "The town lies on the river and has a long history, which the museum shows in twelve rooms.¦ Its guide was printed "
    "in 1990 and is still on sale at the door.¦ Im 19. Jahrhundert wuchs die Stadt sehr schnell und wurde reich.¦ "
    "That is how the first of its chapters begins, and the rest of them are much the same.",
    "Die Stadt liegt am Fluss und hat eine lange Geschichte, die das Museum zeigt.¦ Mrs. Smith met Gov. Brown.",
    # Wraps, and paragraphs on single lines
    "北京是中华人民共和国的首\n都，也是文化中心。¦他说：“\n这座城市的历史非常悠久。\n”¦上海是最大的城市。",
    "北京简介¦\n北京是中华人民共和国的首都，也是全国的文化中心。¦\n人口¦\n全市常住人口约两千一百万人，居全国第二。",
    "กรุงเทพมหานครเป็นเมืองหลวงและนครที่มี\nประชากรมากที่สุดของประเทศไทยในปัจจุบัน",
]


def sentences(text, language="multilingual"):
    return [text[start:end] for start, end in split_sentences(text, language)]


@pytest.mark.parametrize("marked", CASES, ids=range(len(CASES)))
def test_a_text_is_cut_where_its_sentences_end(marked):
    assert sentences(marked.replace("¦", "")) == [sentence.strip() for sentence in marked.split("¦")]


SAMPLES = [marked.replace("¦", "") for marked in CASES]
ODDITIES = [
    *" \t\n\r\f\v\x1c\x85\xa0\u2009\u2028\u2029\u3000\u200b\u200d\u200f\ufeff\u0301\u093e\u0e48\ufe0f",
    *"😀𠮷𝟑.。।|؟„“”«»「」()\"'",
    "\r\n",
    "\n\n",
    "\n- ",
    ":\n1. ",
    "👩\u200d👩\u200d👧",
]


def scrambled(seed):
    """Scraps of the cases with odd characters between them. Every tenth text is one line of several windows."""
    random = Random(seed)
    is_long = seed % 10 == 0
    pieces = []
    for sample in random.choices(SAMPLES, k=250 if is_long else 12):
        start = random.randrange(len(sample))
        pieces += [sample[start : start + random.randint(1, 80)], *random.choices(ODDITIES, k=random.randint(0, 3))]
    return " ".join("".join(pieces).split()) if is_long else "".join(pieces)


def assert_covers(text, spans):
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    assert edges == sorted(edges)
    assert all(text[start:end] == text[start:end].strip() != "" for start, end in spans)
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())


@pytest.mark.parametrize("language", ["multilingual", "de", "th"])
def test_spans_are_in_order_and_cover_every_visible_character_once(language):
    for seed in range(40):
        text = scrambled(seed)
        assert_covers(text, list(split_sentences(text, language)))
        assert_covers(text, list(split_evenly(text, 1 + seed, language)))


def test_a_document_s_sentences_slice_back_exactly():
    class Narrow:
        def heading(self, title):
            return ""

        def fit(self, texts, heading, language):
            return [list(split_evenly(text, 40, "multilingual")) for text in texts]

    for seed in range(40, 60):
        text = scrambled(seed)
        found = [sentence for sentence, _ in split_document(CheckedDocument("a", None, text), Narrow(), "multilingual")]
        assert all(text[sentence.start : sentence.end] == sentence.text for sentence in found)
        assert all(first.end <= second.start for first, second in pairwise(found))
        assert [*filter(str.isalnum, "".join(sentence.text for sentence in found))] == [*filter(str.isalnum, text)]


def test_thai_without_spaces_is_cut_into_short_pieces_between_graphemes():
    for padding in range(8):
        text = "ก" * padding + "ที่นี่มีน้ำเพื่อผู้ใช้" * 60
        pieces = sentences(text)
        assert max(map(len, pieces)) <= 200
        assert not any(regex.match(r"[\p{M}ำ]", piece) or piece.endswith(("เ", "ใ")) for piece in pieces)


@pytest.mark.parametrize("stop", "।؟۔")
def test_a_long_text_is_cut_at_the_stops_of_its_script(stop):
    text = f"aa bb cc dd ee ff gg{stop} hh ii jj kk ll mm nn oo pp qq rr ss"
    assert text[slice(*next(split_evenly(text, 40, "multilingual")))].endswith(stop)
    assert not text[slice(*next(split_evenly(text, 40)))].endswith(stop)


def test_english_is_cut_as_it_is_by_default():
    text = (
        "Results\n\nShe got a B. He got 3. Then Dr. Lee left.\n- Plan A. Go on.\n- Vol. 2. Rome\n\nDe Soto, p. 4. End"
    )
    assert sentences(text) == sentences(text, "de") == sentences(text, "en")
