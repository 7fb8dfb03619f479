"""A number that is written as a power: 10^6, 10⁶, 12^3 or 2.5 x 10^-3."""

import re
import unicodedata

_EXPONENT = r"\^[-−+]?\d{1,2}(?!\d)"
# Small digits after any other number than ten are more often a footnote's mark.
POWER = rf"(?:\d{{1,6}}(?:\.\d{{1,12}})? ?[×x*·] ?)?10(?:{_EXPONENT}|⁻?[⁰¹²³⁴-⁹]{{1,2}})|[1-9]\d{{0,2}}{_EXPONENT}"
_PARTS = re.compile(r"(?:([\d.]+) ?[×x*·] ?)?(\d+)\^?(.+)", re.IGNORECASE)


def value_of_power(written: str) -> float:
    factor, base, exponent = _PARTS.findall(written)[0]
    plain = unicodedata.normalize("NFKC", exponent).replace("−", "-")
    return float(f"{float(factor or 1) * float(base) ** int(plain):.12g}")
