"""Sentences in languages other than English. In the cases, ¦ marks each cut that should be made."""

import pytest

from derec_pipeline.inference.sentences import split_evenly, split_sentences

CASES = [
    "Im 19. Jahrhundert wuchs die Stadt zum 2. Mal.¦ Der 1. FC Köln gewann 2:1.¦ Das war 1990.¦ Dann kam die Wende.",
    "Am 3. Oktober kostete es 12,5 Mio. Euro.¦ Der Weg misst 15 km.¦ Viele gehen ihn.",
    "Sie sagte: „Das ist gut.“¦ Er rief: »Nein!«¦ »Doch«, sagte sie.¦ „Wirklich?“, fragte er.",
    "Der Film ist in Kinos und in Läden frei ab 16.¦ In Österreich gilt das nicht.",
    "Costó 12,5 mill. de euros, aprox. la mitad del total.¦ ¿Por qué?¦ Lo dice la pág. 12 del informe.",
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
