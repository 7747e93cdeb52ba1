"""A spreadsheet's stored number as its cell shows it: 0.125 as `12.5%`, 45720 as `2025-03-04`.

Dates alone are not written in the cell's own style, since `03/04/25` can be read three ways.
"""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache, partial

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|e[+-]|.', re.IGNORECASE | re.DOTALL)
_DIGITS = {"0", "#", "?"}
_DATE = set("ymdhs")
#: Excel keeps 15 digits, which hides the noise in 0.1 + 0.2, and rounds halves away from zero.
_EXCEL = Context(prec=15, rounding=ROUND_HALF_UP)
_WIDE = Context(prec=400, rounding=ROUND_HALF_UP)

Formatter = Callable[[Decimal], str]


def shown(stored: str, code: str, from_1904: bool = False) -> str:
    """What a cell with this format code shows. What is no number is returned as it is."""
    try:
        if code == "General" and len(stored) < 15 and stored.isdigit():
            return stored
        value = _EXCEL.create_decimal(stored)
        sections = _sections(code, from_1904)
        if value < 0 and len(sections) > 1:
            # A minus shown by colour alone would be lost in text.
            text = sections[1](-value)
            return text if not text or text != sections[0](-value) else f"-{text}"
        if value < 0:
            text = sections[0](-value)
            return text if text == sections[0](Decimal(0)) else f"-{text}"
        return sections[2 if value == 0 and len(sections) > 2 else 0](value)
    except (ArithmeticError, ValueError):
        return stored


@lru_cache(maxsize=1024)
def hides_text(code: str) -> bool:
    """Whether a code, such as `;;;`, has an empty fourth part, which is the one for text."""
    tokens = _TOKEN.findall(code)
    return tokens.count(";") == 3 and tokens[-1] in (";", '""')


@lru_cache(maxsize=1024)
def _sections(code: str, from_1904: bool) -> list[Formatter]:
    """A code has up to three parts: for positive numbers, negative numbers and zero."""
    if re.search(r"\[[<>=]", code):
        return [_general]
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    formatters = [_formatter(tokens, from_1904) for tokens in sections[:3] if "@" not in tokens]
    return formatters or [_general]


def _formatter(tokens: list[str], from_1904: bool) -> Formatter:
    marks = {token.lower() for token in tokens}
    if any(re.fullmatch(r"\[(h+|m+|s+)\]", mark) for mark in marks):
        return partial(_duration, with_seconds=bool(marks & {"s", "[s]", "[ss]"}))
    if next((token for token in tokens if token.lower() in _DIGITS | _DATE), "").lower() in _DATE:
        return partial(_date, pattern=_date_pattern(marks), from_1904=from_1904)
    places = [i for i, token in enumerate(tokens) if token in _DIGITS or token.lower() == "general"]
    if not places:
        return lambda _: _literal(tokens).strip()
    start, end = places[0], places[-1] + 1
    while start and tokens[start - 1] == ".":
        start -= 1
    # A fraction's denominator may be written out, as in `# ?/8`.
    if end < len(tokens) and tokens[end] == "/" and "".join(tokens[end + 1 : end + 2]).isdigit():
        end += 1
    while "/" in tokens[start:end] and end < len(tokens) and tokens[end].isdigit():
        end += 1
    digits = _digits(tokens[start:end])
    # Each comma after the digits divides by a thousand.
    scale = 2 * tokens.count("%")
    while end < len(tokens) and tokens[end] == ",":
        end, scale = end + 1, scale - 3
    before, after = _literal(tokens[:start]), _literal(tokens[end:])
    return lambda value: f"{before}{digits(value.scaleb(scale))}{after}".strip()


def _digits(tokens: list[str]) -> Formatter:
    mask = "".join(tokens)
    if {"general", "/", "e+", "e-"} & {token.lower() for token in tokens}:
        return _general  # Fractions and exponents are given in full.
    # Some people type the space between thousands into the code.
    grouped = re.sub(r"(?<=#)\\?[ \xa0](?=#)", ",", mask)
    whole, _, fraction = grouped.partition(".")
    if not set(whole + fraction) <= _DIGITS | {","}:
        # Marks of one's own beside a decimal point would read as another number.
        is_plain = "." not in tokens or any(map(str.isalpha, mask))
        return partial(_template, tokens=tokens) if is_plain else _general
    width, least = whole.count("0"), fraction.count("0")
    step = Decimal(1).scaleb(-sum(map(fraction.count, _DIGITS)))
    style = ",f" if "," in whole else "f"

    def digits(value: Decimal) -> str:
        left, _, right = format(value.quantize(step, context=_WIDE), style).partition(".")
        if not value and set(mask) == {"?"}:
            return ""  # Accounting formats pad their dash for zero with these.
        right = right.rstrip("0").ljust(least, "0")
        left = left if grouped == mask else left.replace(",", " ")
        return left.zfill(width) + (f".{right}" if right else "")

    return digits


def _template(value: Decimal, tokens: list[str]) -> str:
    """Digits set among other characters, as in a telephone number or `0 "dollars and" .00`."""
    point = tokens.index(".") if "." in tokens else len(tokens)
    whole, fraction = tokens[:point], tokens[point:]
    rounded = value.quantize(Decimal(1).scaleb(-sum(map(fraction.count, _DIGITS))), context=_WIDE)
    left, _, right = format(rounded, ",f" if "," in whole else "f").partition(".")
    digits, decimals = re.findall(r"\d,?", left), iter(right)
    filled = [
        _literal([token]) if token not in _DIGITS else digits.pop() if digits else token.strip("#?")
        for token in reversed(whole)
        if token != ","
    ]
    rest = (next(decimals) if token in _DIGITS else _literal([token]) for token in fraction)
    return "".join([*digits, *reversed(filled), *rest]).lstrip(", ")


def _literal(tokens: list[str]) -> str:
    def text(token: str) -> str:
        if token.startswith("[$"):
            return token[2:-1].partition("-")[0]
        return "" if token[0] in "[_*" else token[1:] if token[0] == "\\" else token.strip('"')

    return "".join(map(text, tokens))


def _general(value: Decimal) -> str:
    return format(value.normalize(), "f" if -20 < value.adjusted() < 21 else "E")


def _date_pattern(marks: set[str]) -> str:
    time = "%H:%M:%S" if "s" in marks else "%H:%M" if "h" in marks else ""
    date = "%Y-%m-%d" if "d" in marks else "%Y-%m" if "y" in marks or not time else ""
    return "%Y" if marks & _DATE == {"y"} else f"{date} {time}".strip()


def _date(value: Decimal, pattern: str, from_1904: bool) -> str:
    # Excel counts a 29 February 1900 that never was.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if value < 60 else 30)
    return (epoch + timedelta(seconds=round(value * 86_400))).strftime(pattern)


def _duration(value: Decimal, with_seconds: bool) -> str:
    minutes, seconds = divmod(round(value * 86_400), 60)
    return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if with_seconds else "")
