"""What the characters of the Symbol font mean. In it, "m" is µ and "³" is ≥."""

from functools import cache, lru_cache

PRIVATE_START = 0xF000  # Windows also offers a symbol font's characters from here on


@lru_cache(maxsize=100)
def is_symbol_font(name: str) -> bool:
    return name.casefold().replace(" ", "") in ("symbol", "symbolmt", "standardsymbolsl", "standardsymbolsps")


def from_symbol_font(text: str) -> str:
    """Characters that the font has no code for are already what they seem, and stay."""
    return text.translate(_characters())


@cache
def _characters() -> dict[int, str]:
    from reportlab.pdfbase.rl_codecs import RL_Codecs

    RL_Codecs.register()
    decoded = {code: bytes([code]).decode("symbol", "ignore") for code in range(0x20, 0x100)}
    # Adobe gives these private code points: the font's two sets of legal marks, and its dash.
    decoded |= dict(zip(b"\xd2\xd3\xd4\xe2\xe3\xe4\xbe", "®©™®©™—", strict=True))
    decoded |= {ord("D"): "Δ", ord("W"): "Ω"}  # as Greek letters, which is how they are typed in a claim
    known = {code: character for code, character in decoded.items() if character}
    private = {PRIVATE_START + code: character for code, character in known.items()}
    # Programs write these as they are even in this font, far more often than anyone means "€", "∝" or "⋅" by them.
    return {code: character for code, character in known.items() if chr(code) not in "\xa0µ×"} | private
