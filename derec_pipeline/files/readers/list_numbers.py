"""How the automatic number of a clause or a list's item is written in plain text, whatever format it comes from."""

from string import ascii_lowercase

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_LAST_ROMAN, _LAST_LETTERED = 3_999, 780  # Word's
_ITEM_DIGITS = 3  # so many digits and a stop, at the start of a paragraph, are no sentence to the splitter


def numeral(number: int, form: str) -> str:
    """In one of Word's number formats. A format or a number that cannot be written gives digits."""
    written = str(number)
    if form.endswith("Roman") and 0 < number <= _LAST_ROMAN:
        written = ""
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            written += letters * times
    elif form in ("lowerLetter", "upperLetter") and 0 < number <= _LAST_LETTERED:
        rounds, position = divmod(number - 1, len(ascii_lowercase))
        written = ascii_lowercase[position] * (rounds + 1)
    elif form.startswith("ordinal"):
        written += "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    elif form == "decimalZero":
        written = written.zfill(2)
    elif form == "none":
        written = ""
    return written.upper() if form.startswith("upper") else written


def with_number(label: str, text: str, in_cell: bool = False) -> str:
    """The text after its label. Where the label's stop would end a sentence, "iv." becomes "iv)" and "1.2." "1.2:"."""
    if not label:
        return text
    text, stem = text.lstrip(), label.removesuffix(".")
    if stem != label and (in_cell or not stem.isdecimal() or len(stem) > _ITEM_DIGITS):
        label = stem + (")" if stem.isalnum() else ":")
    elif label[-1].isdigit() and text[:1].isdigit():  # or they would read as one number
        label += ":"
    return f"{label} {text}".rstrip()
