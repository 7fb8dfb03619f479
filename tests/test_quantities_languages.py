"""Numbers, measures, dates and times in languages other than English."""

import random
from datetime import date
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_compact_decimal, format_decimal

from derec_pipeline.inference.quantities import quantities_by, quantities_in
from derec_pipeline.inference.quantities_cldr import vocabulary_of

LOCALES = ["de", "es", "es_MX", "fr", "hi", "zh", "ja", "ru", "ar_EG", "pt", "tr"]


def stated(text, language="multilingual"):
    return [quantity for quantity in quantities_in(text, language) if not quantity.is_implied]


def is_borne_out(claim, evidence):
    (quantity,) = stated(claim)
    return any(quantity.fits(other) for other in quantities_in(evidence, "multilingual"))


@pytest.mark.parametrize(
    ("english", "wrong", "forms"),
    [
        (
            "12.5 million euros",
            "13.5 million euros",
            "12,5 Mio. Euro|12,5 millones de euros|1250万欧元|१.२५ करोड़ यूरो|12.500.000 €|1,25,00,000|12 500 000"
            "|12'500'000|١٢٫٥ مليون يورو|１２，５００，０００ユーロ|12,5 млн евро|12,5 M€",
        ),
        ("2 trillion", "2 billion", "2 Billionen|2万亿"),
        ("2 billion", "2 trillion", "2 mil millones|deux milliards|20億|2 bilhões"),
        ("35,000", "30,000", "3万5千|三万五千|fünfunddreißigtausend|treinta y cinco mil|тридцать пять тысяч"),
        ("21 years", "21 days", "vingt et un ans|seit 21 Jahren|二十一年|21 वर्ष|21 yıl"),
        ("25%", "26%", "25 Prozent|yüzde 25|百分之二十五|٢٥٪|25 por ciento"),
        ("503 metres", "503 km", "长503米|503 метра|٥٠٣ مترًا|503 Meter"),
        ("in 1932", "in 1933", "1932年|一九三二年|в 1932 г.|عام 1932م|en 1932 ha ganado|1932 in Köln gebaut"),
        (
            "3 October 1990",
            "4 October 1990",
            "3. Oktober 1990|3 de octubre de 1990|1990年10月3日|3 अक्टूबर 1990|3 октября 1990 г.|am 3.10.1990"
            "|3 Ekim 1990'da açıldı|٣ أكتوبر ١٩٩٠",
        ),
        ("May 1", "May 2", "le 1er mai|le premier mai|五月一日"),
        ("2:30 pm", "2:45 pm", "14.30 Uhr|à 14h30|14時30分|下午2点半"),
        ("3", "3 million", "Dort leben 3 Millionäre|Там живут 3 миллионера|गांव में 3 करोड़पति रहते हैं"),
        ("12,000", "10,000", "他每月挣1万2|他每月挣一万二|1万2千"),
        ("205", "215", "二百零五|全部で二百五の橋がある"),
        ("250", "200", "这本书卖二百五|二百五十"),
        ("114", "110", "一百一十四|مائة وأربعة عشر"),
        ("80,011", "80,000", "Es sind achtzigtausendelf|Ils sont quatre-vingt mille onze"),
        ("3,500", "3,000", "ثلاثة آلاف وخمسمئة|ثلاثة آلاف وخمسمائة"),
        ("2,500,000", "2,000,000", "São 2 milhões e 500 mil pessoas|يبلغ عددهم 2 مليون و500 ألف"),
        ("30 million", "3,000", "有3000多万人|Es sind 30 Mill. Leute"),
        ("500 MW", "500 kW", "装机50万千瓦|装机500兆瓦"),
        ("2.5 million", "2 million", "Son dos millones y medio"),
        ("350,000", "300,000", "इसकी कीमत साढ़े तीन लाख है"),
        ("2.5 hours", "3 hours", "Dura dos horas y media|Cela dure deux heures et demie|2時間半かかる"),
        ("30%", "3%", "割合は3割です"),
        ("8 pm", "9 pm", "Abre a las 8 de la tarde|Il negozio apre alle 20"),
        ("8:30 pm", "8 pm", "Il ouvre à 20 heures 30"),
        ("2.5 litres", "2 litres", "Man braucht 2½ Liter|Il faut 2 1/2 litres"),
        ("80 square metres", "80 metres", "Die Wohnung hat 80 m²"),
        ("on Monday", "on Tuesday", "Es öffnet am Montag|el lunes|月曜日"),
    ],
)
def test_a_quantity_is_the_same_in_any_language(english, wrong, forms):
    (right,), (other,) = quantities_in(english), quantities_in(wrong)
    for form in forms.split("|"):
        (found,) = stated(form)
        assert found.fits(right), form
        assert right.fits(found), form
        assert not found.fits(other), form


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("Es sind 3,142 Tonnen.", "It is 3,142 tonnes."),
        ("Es sind 3,142 Tonnen.", "It is 3.142 tonnes."),
        ("It is from the 19th century.", "Es del siglo XIX."),
        ("It came in 3rd place.", "Sie kam auf den dritten Platz."),
        ("Es kostet 4 Millionen Euro.", "Cuesta entre 4 y 5 millones de euros."),
        ("Es beginnt am 3. Juni.", "Il a lieu du 3 au 5 juin."),
        ("Es ist am Mittwoch offen.", "Abre de lunes a viernes."),
        ("Der Krieg endete 1945.", "La guerre de 1939-45."),
        ("Es dauert 90 Minuten.", "Dura 1 hora y 30 minutos."),
        ("Er fährt 50 km/h.", "Va a 50 kilómetros por hora."),
        ("It opened in October 1991.", "Он открылся в октябре 1991 года."),
        ("Fue en los años 80.", "Es war in den 1980er Jahren."),
        ("It was in the 1980s.", "Das war in den 80er Jahren."),
        ("It was in the 1980s.", "Это было в 80-х годах."),
        ("これは1980年代に起きた。", "It was in 1984."),
        ("彼は15日に来た。", "He came on 15 May."),
        ("他有5年半导体经验。", "He has 5 years in chips."),
        ("It is -5°C in the town.", "Es sind minus 5 °C in der Stadt."),
        ("It is -5°C in the town.", "Hace 5 °C bajo cero."),
        ("气温是零下5摄氏度。", "It is -5°C."),
        ("Es öffnet um sechs Uhr.", "It opens at 6:00."),
        ("Il a neuf ponts et 9 tours.", "It has 9 towers."),
    ],
)
def test_another_way_to_write_it_bears_a_claim_out(claim, evidence):
    assert is_borne_out(claim, evidence)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Tem 2 milhões e dois filhos.", [2e6, 2]),
        ("Tem 2 milhões e 2 filhos.", [2e6, 2]),
        ("São entre 500 mil e 2 milhões.", [5e5, 2e6]),
        ("São entre dois mil e três mil.", [2e3, 3e3]),
        ("São cento e vinte mil.", [12e4]),
    ],
)
def test_and_joins_only_the_parts_of_one_number(text, values):
    assert [quantity.value for quantity in stated(text, "pt")] == values


def test_a_round_number_with_a_grouping_mark_is_no_fraction():
    assert not is_borne_out("Es kamen 2.000 Gäste.", "Es kamen 2 Gäste.")


@pytest.mark.parametrize(
    "text",
    [
        "C'est un bâtiment neuf, vu de Mars par des millions de gens.",
        "一些人十分高兴，千万不要去四川。",
        "Im 19. Jahrhundert gab es keine Achtung vor CO2.",
        "A casa dos pais fica perto do mar.",
        "Ten most jest stary.",
    ],
)
def test_words_that_only_look_like_quantities_are_not_held_against_a_claim(text):
    assert stated(text) == []


@pytest.mark.parametrize("text", ["Davon liegen 400 in Bayern.", "पंजाब में 400 से अधिक स्कूल हैं।", "Fue en el 400 aC."])
def test_a_short_word_is_not_taken_for_a_unit(text):
    assert [(quantity.value, quantity.unit) for quantity in stated(text)] == [(400, None)]


@pytest.mark.parametrize(
    ("first", "second", "differs"),
    [
        ("Die Brücke ist 503 Kilometer lang.", "这座桥长503米。", True),
        ("Die Strecke ist 50 Kilometer lang.", "The car goes 50 km/h.", True),
        ("Es kostet 49 Euro pro Monat.", "It costs €49 a night.", True),
        ("Der Computer kostet 500 Pfund.", "The price is $500.", True),
        ("Das Auto fährt 50 Kilometer in der Stunde.", "The car goes 50 km/h.", False),
        ("这辆车时速50公里。", "The car goes 50 km/h.", False),
        ("El coche va a 50 millas por hora.", "The car goes 50 miles an hour.", False),
        ("Es verbraucht 50 Kilowattstunden.", "It uses 50 kilowatt hours.", False),
        ("Es kostet 49 Euro pro Tag.", "It costs €49 a night.", False),
        ("El ordenador cuesta 500 libras.", "The price is £500.", False),
        ("这台电脑卖500元。", "The price is ¥500.", False),
        ("Das Schiff wiegt 500 Tonnen.", "The ship weighs 500 tons.", False),
    ],
)
def test_only_a_unit_that_differs_is_a_certain_fault(first, second, differs):
    (ours,), (theirs,) = stated(first), stated(second)
    assert ours.differs_in_unit(theirs) == theirs.differs_in_unit(ours) == differs


@pytest.mark.parametrize(
    ("first", "same", "other"),
    [
        ("Sie hat 15 Sitze.", "Mit 12 Sitzen.", "Sie hat 12 Türen."),
        ("Там 15 мостов.", "Там 2 моста.", "Там 12 школ."),
        ("有15个国家", "有12个国家", "有12个孩子"),
    ],
)
def test_counts_compare_by_their_noun(first, same, other):
    assert stated(first)[0].is_comparable(stated(same)[0])
    assert not stated(first)[0].is_comparable(stated(other)[0])


def test_english_is_read_as_english_whatever_was_chosen():
    text = "About twenty of the 1,250 ships cost more than $2 billion in May."
    assert quantities_in(text, "de") == quantities_in(text, "multilingual") == quantities_in(text)


def test_digits_are_read_in_a_language_that_cldr_lacks():
    assert [quantity.value for quantity in quantities_by(vocabulary_of(("eml",)), "12,5 % 1.250.000")] == [
        12.5,
        1_250_000,
    ]


@pytest.mark.parametrize("locale", LOCALES)
def test_what_babel_writes_is_read_back_at_its_place(locale):
    generator = random.Random(locale)
    for _ in range(25):
        number = Decimal(generator.randrange(10**4, 10**11)) / generator.choice([1, 100])
        rounded = generator.randrange(11, 999) * 10 ** generator.randrange(5, 10)
        day = date.fromordinal(generator.randrange(690_000, 740_000))
        compact = format_compact_decimal(rounded, format_type="long", fraction_digits=2, locale=locale)
        for written, value in [
            (format_decimal(number, locale=locale, numbering_system="default"), float(number)),
            (compact, rounded),
            (format_date(day, "long", locale=locale), day.year),
        ]:
            before = "".join(generator.choices(["ﬁ", "İ", "e\u0301", "\u200f", "\n ", "क्षि", "ﷺ", "橋", "👩‍🔬"], k=5))
            text = f"{before} ({written})"
            found = [own for own in quantities_by(vocabulary_of((locale[:2],)), text) if not own.is_implied]
            assert [own.value for own in found] == [pytest.approx(value, rel=1e-12)], text
            assert text[found[0].start : found[0].end] == written.removesuffix("\u202fг.").removesuffix(" г."), text
            assert found[0].date[1:] in [(None, None), (day.month, day.day)]
