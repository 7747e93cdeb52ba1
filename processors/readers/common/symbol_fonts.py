"""Fonts that put their own pictures in the places of ordinary characters."""

import re

_SYMBOL = dict(
    zip(
        [*map(chr, range(0x21, 0x7F)), *map(chr, range(0xA0, 0xE6))],
        "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
        "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑",
        strict=True,
    )
) | {"ñ": "〉", "ò": "∫"}
_FONTS = {
    "symbol": _SYMBOL,
    "wingdings": dict(zip("oqr¨xýþüûàèßJKL§lnvØ(*", "☐☐☐☐☒☒☑✓✗→→←☺😐☹▪●■❖➢☎✉", strict=True)),
    "wingdings 2": dict(zip("£*RSTPO", "☐☐☑☒☒✓✗", strict=True)),
}
#: Office stores such a font's characters from here on, as well as in their ordinary places.
_PRIVATE = 0xF000
_PRIVATE_RUN = re.compile("[\uf000-\uf0ff]+")


def is_symbolic(font: str) -> bool:
    return font.lower() in _FONTS


def as_shown(text: str, font: str) -> str:
    """What text looks like in a font: `m` in Symbol is `μ`."""
    if not (pictures := _FONTS.get(font.lower())):
        return text
    plain = (chr(ord(c) - _PRIVATE) if ord(c) >> 8 == _PRIVATE >> 8 else c for c in text)
    return "".join(pictures.get(c, c if c.isspace() or c > "\xff" else "\ufffd") for c in plain)


def with_private_symbols(text: str, font: str) -> str:
    """For text in an ordinary font, in which only those from the private area are symbols."""
    return _PRIVATE_RUN.sub(lambda symbols: as_shown(symbols[0], font), text)
