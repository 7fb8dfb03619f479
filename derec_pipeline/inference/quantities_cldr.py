"""What a language calls its numbers, units, currencies, months and weekdays, according to Unicode's CLDR."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple, TypeVar

import regex
from babel import Locale, localedata
from babel.core import get_global
from babel.numbers import get_currency_name, get_decimal_symbol
from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from .languages import ENGLISH
from .measures import CENTURY, CURRENCY_SIGNS, UNITS, Unit
from .quantities_folding import folded
from .quantities_forms import UNSPACED, Forms
from .quantities_vocabulary import Names, Vocabulary

T = TypeVar("T")

_UNITS = """length-millimeter length-centimeter length-meter length-kilometer length-inch length-foot length-yard
    length-mile mass-microgram mass-milligram mass-gram mass-kilogram mass-ton mass-tonne mass-ounce mass-pound
    volume-milliliter volume-liter volume-gallon duration-millisecond duration-second duration-minute duration-hour
    duration-day duration-week duration-month duration-year duration-decade digital-kilobyte digital-megabyte
    digital-gigabyte digital-terabyte area-acre area-hectare power-watt power-kilowatt power-megawatt power-gigawatt
    temperature-celsius temperature-fahrenheit concentr-percent"""
_UNIT_KEYS = {key: UNITS[key.partition("-")[2]] for key in _UNITS.split()} | {
    "duration-century": CENTURY,
    "energy-kilowatt-hour": UNITS["kwh"],
    "speed-kilometer-per-hour": UNITS["km/h"],
    "speed-mile-per-hour": UNITS["mph"],
}
_BRIEF_UNITS = {UNITS[name] for name in ("mm", "cm", "m", "km", "mg", "g", "kg", "ml", "l", "h", "ha", "%", "°c")}
_PERIODS = ("hour", "day", "week", "month", "year")
# CLDR has "US dollar" and no plain "dollar", which is the word that its name shares with those of its namesakes.
_CURRENCIES = {"$": ("USD", "CAD", "AUD"), "€": ("EUR",), "£": ("GBP", "EGP"), "¥": ("JPY",)}
# Regions that have names of their own, and languages that a short text in Chinese characters is mistaken for.
_RELATED = {
    "ar": ("ar_SY", "ar_DZ", "ar_MA"), "de": ("de_AT",), "fr": ("fr_CH",), "pt": ("pt_PT",), "sr": ("sr_Latn",),
    "ja": ("zh", "zh_Hant"), "zh": ("zh_Hant", "ja"), "yue": ("zh", "zh_Hant", "ja"), "wuu": ("zh", "zh_Hant", "ja"),
}  # fmt: skip
# Common in print, and missing from CLDR.
_MORE_SCALES = {
    "M": 10**6, "k": 1_000, "Mill": 10**6, "Mds": 10**9, "मिलियन": 10**6, "बिलियन": 10**9, "بليون": 10**9,
    "تريليون": 10**12, "مئة": 100, "ألفان": 2_000, "ألفين": 2_000,
}  # fmt: skip
_MORE_UNITS = {
    "साल": UNITS["yr"], "महीने": UNITS["month"], "عاما": UNITS["yr"], "أعوام": UNITS["yr"], "世纪": CENTURY,
    "割": Unit("share", "割", 10),
}  # fmt: skip
_MORE_HOUR_WORDS = ("点", "點", "बजे")
_ALSO_OTHER_WORDS = {"neuf", "sei", "yüz", "altı", "семью", "दो", "năm", "ha", "ton", "分", "天", "日", "周"}
_ONLY_ENGLISH = ("w", "mi", "cent", "cents", "cup", "bit", "pence")
_ROMAN_DIGITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_ROMAN = [("X" * (n // 10) + _ROMAN_DIGITS[n % 10] + ending, n) for n in range(1, 40) for ending in ("", "e", "ème")]
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_SCRIPTS = {"zh": r"\p{Han}", "ko": r"\p{Hangul}", "hi": r"\p{Devanagari}", "ar": r"\p{Arabic}", "ru": r"\p{Cyrillic}"}


class _Inflected(Names[T]):
    longest_ending = 3  # CLDR has "Jahre", and not "Jahren"


def with_scripts(codes: tuple[str, ...], text: str) -> tuple[str, ...]:
    """Adds the languages of the text's scripts, since the identifier makes little of "3万5千"."""
    by_script = [code for code, script in _SCRIPTS.items() if regex.search(script, text)]
    is_mistaken = _script_of(codes[0]) == "Latn" and not regex.search(r"\p{Latin}{3}", text)
    return tuple(dict.fromkeys([*by_script, *codes] if is_mistaken else [*codes, *by_script]))


@lru_cache(maxsize=64)
def vocabulary_of(codes: tuple[str, ...]) -> Vocabulary:
    """For a text in one of these languages, likeliest first. English symbols and names turn up in any."""
    known = list(dict.fromkeys(name for code in codes for name in _locales_for(code)))
    locales = [Locale.parse(name) for name in dict.fromkeys([*known, ENGLISH])]
    spelled = [_spelled(name) for name in _locales_for(codes[0])]
    # The Spanish "dos" is no number in Portuguese, so a runner-up's number words are only possible ones.
    possible = [pair for name in known for pair in (*_spelled(name).ordinals, *_spelled(name).numbers)]
    # A "billion" in what may be English is seldom the German one.
    scales = [
        pair for locale in (*([Locale(ENGLISH)] if ENGLISH in codes else []), *locales) for pair in _scales(locale)
    ]
    scales += [pair for name in known for pair in _spelled(name).scales]
    hour_words = [regex.sub("^H+|'", "", locale.datetime_skeletons["H"].pattern) for locale in locales]
    patterns = [pair for locale in locales for pair in _unit_patterns(locale)]
    units = [(after, unit) for (before, after), unit in patterns if not before]
    units += [(_name(name), unit) for name, unit in (UNITS | _MORE_UNITS).items() if name not in _ONLY_ENGLISH]
    units_before = [(before, unit) for (before, after), unit in patterns if not after]
    months = [pair for locale in locales for pair in _calendar(locale.months, ("wide", "abbreviated"))]
    numbers = [pair for words in spelled for pair in words.numbers]
    return Vocabulary(
        Forms(),
        decimal_mark=get_decimal_symbol(locales[0]),
        numbers=_Inflected(numbers),
        scales=_Inflected([*scales, *((folded(name)[0], size) for name, size in _MORE_SCALES.items())]),
        joiners=_Inflected((joiner, True) for words in spelled for joiner in words.joiners),
        units=_Inflected((name, [unit]) for name, unit in units),
        units_before=_Inflected([*units_before, *CURRENCY_SIGNS.items(), ("百分之", UNITS["%"])]),
        rates=_Inflected(pair for locale in locales for pair in _rates(locale)),
        months=_Inflected([*months, *((name[:-1], month) for name, month in months if name[4:])]),  # "в октябре"
        weekdays=_Inflected(pair for locale in locales for pair in _calendar(locale.days, ("wide",))),
        possible_numbers=_Inflected([*possible, *_ROMAN]),
        hour_words=_Inflected((_name(word), True) for word in (*hour_words, *_MORE_HOUR_WORDS)),
        hours={"时", "時", *(name for name, unit in units if unit == UNITS["h"] and name[2:])},
        articles={name for name, number in numbers if number == 1},
        other_words=_ALSO_OTHER_WORDS,
    )


def _script_of(code: str) -> str:
    return str(get_global("likely_subtags").get(code, "und_Latn").split("_")[1])


def _locales_for(code: str) -> list[str]:
    """With the main language of its script, since short Hindi is taken for Marathi. CLDR lacks some of the codes."""
    main = get_global("likely_subtags").get(f"und_{_script_of(code)}", code).split("_")[0]
    names = [name for language in (code, main) for name in (language, *_RELATED.get(language, ()))]
    return [name for name in names if localedata.exists(name) and (name != ENGLISH or code == ENGLISH)]


@cache
def _name(written: str) -> str:
    return folded(written)[0].lower().strip().rstrip(".")


def _scales(locale: Locale) -> Iterator[tuple[str, int]]:
    for by_plural in locale.compact_decimal_formats.values():
        for patterns in by_plural.values():
            for size, pattern in patterns.items():
                name = _name(pattern.pattern.replace("0", "").replace("'", ""))
                if "0" in pattern.pattern and (len(name) > 1 or _UNSPACED.match(name)):
                    yield name, int(size) // 10 ** (pattern.pattern.count("0") - 1)


def _patterns(locale: Locale, key: str, width: str) -> Mapping[str, str]:
    """Babel's public calls format one count at a time, and have no way to ask for "per"."""
    return dict(locale._data["unit_patterns"].get(key, {}).get(width, {}))  # noqa: SLF001


@cache
def _unit_patterns(locale: Locale) -> list[tuple[tuple[str, str], Unit]]:
    """What stands before the number, and what after it."""
    patterns = []
    for width, (key, unit) in product(("long", "short"), _UNIT_KEYS.items()):
        for form, pattern in _patterns(locale, key, width).items():
            before, number, after = map(_name, pattern.partition("{0}"))
            # Most short forms of a letter or two are more often words: the "in" of inches, the "a" of años.
            is_telling = width == "long" or len(before + after) > 2 or unit in _BRIEF_UNITS or _UNSPACED.match(after)
            if number and form != "per" and is_telling:
                patterns.append(((before, after), unit))
    for symbol, codes in _CURRENCIES.items():
        names = [{_name(get_currency_name(code, count, locale)) for count in (None, 1, 2, 5)} for code in codes]
        words = Counter(word for forms in names for word in set(regex.findall(r"\w{2,}", " ".join(forms))))
        shared = [word for word, count in words.items() if count > 1]
        shared += [word[:-1] for word in shared if len(word) > 5]  # Turkish lists only the form that follows a country
        patterns += [(("", name), UNITS[symbol]) for name in (*sorted(names[0]), *shared)]
    return patterns


def _rates(locale: Locale) -> Iterator[tuple[str, Unit]]:
    for period, width in product(_PERIODS, ("long", "short")):
        pattern = _patterns(locale, f"duration-{period}", width).get("per", "")
        if pattern.startswith("{0}"):
            yield _name(pattern.removeprefix("{0}")), UNITS[period]


def _calendar(
    names: Mapping[str, Mapping[str, Mapping[int, str]]], widths: tuple[str, ...]
) -> Iterator[tuple[str, int]]:
    for context in ("format", "stand-alone"):
        for width in widths:
            yield from ((_name(name), number) for number, name in names[context][width].items())


class _Spelled(NamedTuple):
    numbers: list[tuple[str, int]]
    ordinals: list[tuple[str, int]]
    scales: list[tuple[str, int]]
    joiners: list[str]


@cache
def _spelled(name: str) -> _Spelled:
    """Larger numbers are put together from these."""
    if name not in RbnfEngine.get_supported_languages():
        return _Spelled([], [], [], [])
    engine, is_arabic = RbnfEngine.for_language(name), name == "ar"

    def forms(number: int, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> list[str]:
        with suppress(RbnfError, ValueError):  # some languages have no ordinals
            written = engine.format_number(number, purpose).text_by_ruleset.values()
            names = {_name(form) for form in written if not regex.search(r"\d", form)}
            names |= {name.replace("-et-", " et ") for name in names}  # as most French still has it
            # Forms that larger numbers have: "خمسمائة", "quatre-vingt mille" and "一百一十四".
            names |= {name.removesuffix("ه") for name in names if is_arabic and 3 <= number <= 10}
            return sorted(names | {regex.sub("^十", "一十", name.replace("vingts", "vingt")) for name in names})
        return []

    one = "|".join(map(regex.escape, sorted(forms(1), key=len, reverse=True)))
    around_one = [regex.sub(rf"^(?:{one}) ?|[ 零]?(?:{one})$", "", form).split() for form in forms(101)]
    hundreds = [(words[0], 100) for words in around_one if words]
    scales = [(regex.sub(rf"^(?:{one}) ?", "", form), size) for size in (100, 1_000) for form in forms(size)]
    scales += [(form.split()[1], 100) for form in forms(300) if len(form.split()) == 2]  # "quatorze cents"
    return _Spelled(
        numbers=[(form, number) for number in (*range(100), *range(200, 1_000, 100)) for form in forms(number)],
        ordinals=[(form, number) for number in range(1, 32) for form in forms(number, FormatPurpose.ORDINAL)],
        scales=[*scales, *hundreds],
        joiners=[word for words in around_one for word in words[1:]],
    )
