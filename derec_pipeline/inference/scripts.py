"""What the rules for sentences, words, numbers and quotations all need to know of a script."""

import regex

# For use inside a character class.
IDEOGRAPHS_AND_KANA = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
UNSPACED_ALPHABETS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
UNSPACED_SCRIPTS = IDEOGRAPHS_AND_KANA + UNSPACED_ALPHABETS
OPTIONAL_MARKS = r"\u0640\u064b-\u0655\u093c"  # Arabic's stretching, vowels and hamza, and Devanagari's nukta

KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_NASAL = regex.compile("[ङञणनम]्(?=.)|ँ")


def with_one_nasal(letters: str) -> str:
    """Hindi writes a nasal as half a letter or as a dot: हिन्दी and हिंदी are one word."""
    return _NASAL.sub("ं", letters)
