"""The table for English. It is written out, since CLDR takes a quarter of a second to load and lacks much of it."""

from .measures import CURRENCY_SIGNS, UNITS, english_units
from .quantities_forms import COMMON_FRACTION, NEVER, Forms
from .quantities_vocabulary import Names, Vocabulary

_listed = str.split
_MONTHS = _listed("january february march april may june july august september october november december")
_WEEKDAYS = _listed("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
_SMALL = _listed(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen"""
)
_TENS = dict(zip(_listed("twenty thirty forty fifty sixty seventy eighty ninety"), range(20, 100, 10), strict=True))
_NUMBERS = {word: value for value, word in enumerate(_SMALL)} | _TENS | {"a": 1, "an": 1}
_NUMBERS |= {ten + gap + _SMALL[n]: tens + n for ten, tens in _TENS.items() for gap in " -" for n in range(1, 10)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9, "tn": 10**12}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_RATES = {"night": UNITS["day"], "annum": UNITS["year"], "d": UNITS["day"], "mo": UNITS["month"]}

_NUMBER = rf"(?:{'|'.join([*_TENS, *_SMALL])})\b"
_PART = rf"(?:{'|'.join(_PARTS)})s?\b"
_DAY = r"(?P<day>[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?\b"
_NOUNS = r"(?P<noun>\p{L}+)(?: (?P<noun>\p{L}+))?"
_SLASHED = r"(?:[1-4]/5|[15]/6|[1357]/8|1/10|[12]?[13579]/(?:16|32|64))(?![/\d]|\.\d)"

_FORMS = Forms(
    number_start=rf"(?:(?<![\w.\[^/])|(?<=\b(?:usd|eur|gbp)))(?:[\d¼-¾⅐-⅞]|(?<![)\]%\"”])\.\d|{_NUMBER}|half\b"
    rf"|an? (?=(?:{'|'.join(_SCALES)})\b|{_PART}|\w+ and a half))",
    no_quantity=r"(?=\d)(?<=\b(?:passages?|steps?|option|method|question|tip) (?:\d+(?:,| and) ){0,9})\d+"
    r"|24/7|\b(?:(?:seven|7) days a week|one day\b|(?<=out of )(?:5|five|10|ten) stars"
    r"|(?-i:may|march|mar)\b(?! ?,? (?:of )?\d{4}))",
    digits=r"(?=\.?\d)(?P<whole>\d{1,3}(?:[, ]\d{3}){1,6}(?!\d)|\d{0,18})(?:\.(?P<decimals>\d{1,12}))?(?<=\d)(?!\d)",
    fraction=rf"(?:(?P<whole>\d{{1,3}}|{_NUMBER}(?:[ -]{_NUMBER})?)(?:[ -]and[ -]|(?<=\d)[ -]?))?"
    rf"(?P<part>(?<!\b(?:on|until|since|ratio of) ){COMMON_FRACTION}(?! ratio)"
    rf"|(?<!\d)(?:{_SLASHED}(?= of\b)|(?P<doubtful>{_SLASHED}))|(?(whole)(?<=and[ -])(?:a|one|two|three)[ -]{_PART}"
    r"|(?<!\b(?:the|first|second|last|past|other|latter) )"  # not "the first three quarters of 2020"
    rf"(?:(?:one|two|three|four|five|seven|nine)(?:-{_PART}| (?:third|fifth|tenth)s?\b)"
    rf"|(?:(?:a|{_NUMBER}) {_PART}|half)(?= of (?!\d{{4}}))"
    r"|(?P<doubtful>(?:a|one) (?:half|quarter)|half)\b)))",
    no_count=NEVER,
    possible_time=NEVER,
    possible_date=NEVER,
    hedge=r"(?<=(?:\b(?P<about>about|around|approximately|approx\.|roughly|nearly|almost|some|circa|close to|estimated"
    r"|just (?:over|under))|(?P<about>~)|\b(?P<below>no more than)|\b(?P<above>no (?:less|fewer) than|over|above"
    r"|(?:more|greater|longer|higher|older) than|at least|exceed\w*)|\b(?P<after>after)|\b(?P<before>before|prior to)"
    r"|\b(?P<below>under|below|(?:less|fewer|shorter|lower|younger) than|at most)) ?(?:the |an? )?)",
    field=rf"(?<=\b{_NOUNS}: )",
    minus="(?<=(?<!or )minus )",
    below_zero=NEVER,
    no_scale=r"\w|(?<=[ -](?:[kmb]|mn|tn))(?<![$€£¥] ?[\d.,]+ (?:k|mn?|tn))",  # "$5 m" has a scale, and "5 m" has none
    suffix=r"(?<=\d)(?:st|nd|rd|th|'?s)\b|[ -]?degrees\b",
    doubtful_after_year=rf"{Forms.doubtful_after_year}| (?-i:[A-Z][a-z]{{2,}})",  # a name, as in "the 1954 Mile"
    before_unit=r"(?!s\b| has\b)[ -]?"  # "the 80s", "no one has"
    r"(?:(?:working|business|calendar|degrees?|(?P<square>square|sq\.?)|(?P<cubic>cubic|cu\b\.?))[ -]?)?",
    and_a_half=r" and a half\b",
    per=r"(?:[ -](?:per|an?|each|every)[ -]| ?/ ?)(?!\w+ (?:ago|earlier|later|more))",
    unit_goes_on=rf"{Forms.unit_goes_on}| (?:per|in an?|hourly|squared?|cubed)\b",
    nouns=rf"[ -]{_NOUNS}",
    plural=r" (?:people|(?!across|is|was|as)(?-i:[a-z]+s))\b",
    before_month=rf"(?<=\b(?P<all>{_DAY}(?: of)? ))",
    sure_month=r"(?<=\b(?:in|of|since|until|by|from|to|last|next|early|late) )"
    r"|(?-i:January|February|July|September|October|November|December)",
    day_after_month=rf" {_DAY}(?![:,.]\d)",
    year_after_month=r" ?,? (?:of )?(?P<year>\d{4})\b",
    pair=" ?(?:[-–]|to|and|or) ?",
    possible_pair=NEVER,
    span=" ?(?:[-–]|to|through|until) ?",
)

ENGLISH_VOCABULARY = Vocabulary(
    _FORMS,
    decimal_mark=".",
    numbers=Names(_NUMBERS.items()),
    scales=Names((_SCALES | _SHORT_SCALES).items()),
    joiners=Names([("and", True)]),
    units=Names(english_units()),
    units_before=Names(CURRENCY_SIGNS.items()),
    rates=Names([*_RATES.items(), *((name, units[0]) for name, units in english_units())]),
    months=Names(
        (name, number)
        for number, month in enumerate(_MONTHS, 1)
        for short in (month[:3], month[:4] if month == "september" else month[:3])
        for name in (month, short, short + "." * (short != month))
    ),
    weekdays=Names((name + plural, number) for number, name in enumerate(_WEEKDAYS) for plural in ("", "s")),
    parts=Names((name + plural, size) for name, size in _PARTS.items() for plural in ("", "s")),
)
