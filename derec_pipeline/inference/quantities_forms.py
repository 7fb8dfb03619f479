"""How a language writes what stands around the names of its numbers, units and months."""

from dataclasses import dataclass
from functools import cache

import regex

from .scripts import UNSPACED_SCRIPTS

# Korean has spaces, but joins a number to its counter, and that to a particle.
UNSPACED = UNSPACED_SCRIPTS + r"\p{Hangul}"
# Arabic joins "and" and its prepositions to the next word.
WORD_START = rf"[{UNSPACED}]|(?:(?<!(?![{UNSPACED}])[\p{{L}}\p{{M}}])|(?<=\b[وبل]))\p{{L}}"
NEVER = "(*FAIL)"
# Other pairs with a slash are more often dates, scores or ratios.
COMMON_FRACTION = r"(?:[¼-¾⅐-⅞]|(?<!\d)(?:1/2|[12]/3|[13]/4|(?<=\d[ -])[1357]/8|\d+⁄[1-9]\d?)(?![/\d]|\.\d))"

_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}]"
_OF = r"(?:del? |d'|of |من |năm )"
_ORDINAL = r"\d\d?(?:\. \p{L}|\.?[\p{Latin}\p{Devanagari}]|-\p{L}{1,3}\b|°(?! ?[cf]))"
_CHINESE_NUMBER = "[二两兩三四五六七八九十][一二三四五六七八九十百千万萬亿億]|一[百千万萬亿億]"
_SHORT_WORD = rf"\.?(?: ?[-–—~〜/] ?| [\p{{L}}\p{{M}}]{{1,5}} (?:\p{{L}}{{2,3}} )?|[{UNSPACED}]{{1,2}})"
# A noun's first letters, which inflection leaves alone. Shorter words are mostly prepositions.
_NOUN = r"(?P<noun>[\p{Han}\p{Hangul}\p{Katakana}]|[^\P{L}\p{Hiragana}][\p{L}\p{M}]{3}|\p{Devanagari}{3}(?<=\p{L}))"


@dataclass(frozen=True)
class Forms:
    """Patterns for a folded text, in either case. The defaults serve every language that has no table of its own."""

    # Anywhere in the text. After a letter, a digit or two belong to a name such as CO2, and more may be "Rp12,5".
    number_start: str = rf"(?<![\d_\[^]|\d[.,])(?:(?<!{_LETTER})|(?=\d[.,]?\d[.,]?\d))[\d¼-¾⅐-⅞]|{WORD_START}"
    no_quantity: str = NEVER

    # Where a number starts.
    digits: str = (
        r"(?P<whole>[1-9]\d{0,2}(?P<mark>[., '])\d{3}(?:(?P=mark)\d{3}){0,5}|[1-9]\d?(?:,\d\d){1,6},\d{3})"
        r"(?:(?!(?P=mark))[.,](?P<decimals>\d{1,12}))?(?!\d)|(?P<whole>\d{1,18})(?:[.,](?P<decimals>\d{1,12}))?(?!\d)"
    )
    fraction: str = rf"(?:(?P<whole>\d{{1,3}}) ?)?(?P<part>{COMMON_FRACTION})"
    no_count: str = rf"(?<=[/第제])(?!\d{{4}})|(?<={_LETTER})\d|{_ORDINAL}|(?!{_CHINESE_NUMBER})[{UNSPACED}]"
    possible_time: str = r"(?P<hour>[01]?\d|2[0-3])\.(?P<minute>[0-5]\d)(?!\d)|(?<=\b(?:las|alle|às) )"
    possible_date: str = r"(?P<day>[0-3]?\d)(?:[日일]|\.(?P<month>0?[1-9]|1[0-2])\.(?!\d))"
    hedge: str = NEVER
    field: str = rf"(?<=\b{_NOUN}\w{{0,30}} ?: ?)"  # what is counted, as in "Sitze: 15"
    minus: str = NEVER
    below_zero: str = (  # "al menos 5" is not, so both readings are kept
        r"(?<=(?:minus|moins|menos|meno|минус|माइनस|零下|点下|マイナス) ?)"
        r"|.{1,25}(?:bajo cero|unter null|sotto (?:lo )?zero|abaixo de zero|sous zéro|ниже нуля|мороза|تحت الصفر)"
    )

    # Where a scale, a number or its unit ends.
    no_scale: str = r"n?[aäæ]i?r|er|ер|पति|富翁|長者|ير|(?-i:(?<=M))[.\p{L}]"  # "Millionär", "M. Roux"
    suffix: str = NEVER
    doubtful_after_year: str = r" ?[^\W\da-zA-Z]| (?-i:[ACFV])"  # no unit in "1990م" and "in 1990 A was"
    before_unit: str = r"(?<=\p{L})\.? ?(?:de |d'|di |من )?|[ -]?"  # "Mio. Euro", "millones de euros"
    and_a_half: str = r"半| (?:y medi[oa]|e mei[oa]|e mezz[oa]|et demie?|с половиной|و ?نصف)\b"
    per: str = " ?"
    unit_goes_on: str = r"[a-z\d^·⋅]|-[a-z]| ?/"
    nouns: str = rf"(?:(?<!\d)\.)?[ -]?(?:de |d'|di |[个個])?{_NOUN}"
    plural: str = NEVER

    # Where the name of a month starts, and where it ends.
    before_month: str = (
        rf"(?<=(?P<all>(?:(?<![\d.,:])(?P<day>\d\d?)(?:\.|°|\.?-?\p{{L}}{{1,2}})? ?|\b(?P<word>\p{{L}}{{1,20}}) ){_OF}?"
        r"|(?<![\d.,])(?P<year>[12]\d{3})\. ))"  # Hungarian starts with the year
    )
    sure_month: str = NEVER
    day_after_month: str = r" (?P<day>\d\d?)(?!\d)(?:(?=,? [12]\d{3})|(?<=\d{4}\. \p{L}+ \d+))"
    year_after_month: str = rf"\.?,? (?:{_OF}|[พค]\.ศ\. ?)?(?P<year>[12]\d{{3}})(?![.,]?\d)"

    # All that lies between two quantities.
    pair: str = " ?[-–] ?"  # they share a unit, a scale or a month
    possible_pair: str = _SHORT_WORD
    span: str = _SHORT_WORD  # the days or months between them are meant too


@cache
def compiled(form: str) -> regex.Pattern[str]:
    return regex.compile(form, regex.IGNORECASE)


def form_at(form: str, text: str, offset: int) -> regex.Match[str] | None:
    return compiled(form).match(text, offset)


def end_of(form: str, text: str, offset: int) -> int:
    """Where the form ends, or the offset itself if the form is not there."""
    found = form_at(form, text, offset)
    return found.end() if found else offset


def part_of(found: regex.Match[str] | None, name: str) -> str:
    """A group of a match, which a language's form need not have."""
    return (found and found.groupdict().get(name)) or ""
