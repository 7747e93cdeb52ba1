"""Read the figures in a text, however they are written."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from .numerals import EVERYDAY, HAN, ORDINALS, SCALES, han, spelled


@dataclass(frozen=True, slots=True)
class Figure:
    value: Decimal
    unit: str
    """A key of `UNITS`, or empty."""
    start: int
    end: int
    others: tuple[Decimal, ...] = ()
    """What else it may mean: `1.500` is 1500 in German, and `5m` may be five million."""
    loose: bool = False
    """A word that is often no figure at all, as in "one party" or "third party"."""


UNITS = {
    "minute": r"minutes?|mins?|minuten|minutos?|分钟|分間",
    "hour": r"hours?|hrs?|stunden?|heures?|horas?|个?小时|時間",
    "day": r"days?|(?:werk|arbeits|kalender)?tag(?:e|en|es)?|jours?|días?|个?(?:工作)?[日天]",
    "week": r"weeks?|wochen?|semaines?|semanas?|周|週",
    "month": r"months?|monat(?:e|en|s)?|mois|mes(?:es)?|[个個ヶか]月",
    "year": r"years?|jahr(?:e|en|es)?|ans|(?<=un )an|années?|años?|年",
    "%": r"[%％]|per ?cent|pct|prozent|pour ?cent|por ciento",
    "$": r"\$|usd|(?:us |u\.s\. )?dollars?|dólares|美元",
    "€": r"€|eur|euros?|欧元",
    "£": r"£|gbp|pounds? sterling",
    "¥": r"[¥￥円元]|jpy|cny|rmb|yen|yuan",
}
TIME_UNITS = ("minute", "hour", "day", "week", "month", "year")
_UNIT = re.compile(
    r"\)?[ \xa0\u202f\n-]?"
    r"(?:(?:business|working|calendar|consecutive|full|additional|more|further)[ -]){0,2}"
    rf"(?:{'|'.join(f'({pattern})' for pattern in UNITS.values())})(?![a-zà-ÿ])",
    re.IGNORECASE,
)
_CURRENCY = re.compile(r"(?:(\$|\bUSD)|(€|\bEUR)|(£|\bGBP)|([¥￥]|\bJPY|\bCNY))[ \xa0]?\Z")
_MINUS = re.compile(r"(?:(?<![\w)%.,\-–])(?<!\d )-|−|\bminus )[$€£¥]?\Z")

_DIGITS = re.compile(
    r"""(?P<grouped>[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}(?:,\d{3})*(?:\.\d+)?
                               | (?:['’ \xa0\u202f\u2009]\d{3})+(?:[.,]\d+)?
                               | (?:\.\d{3})+,\d+ | (?:\.\d{3}){2,}))(?!\d)
      | (?P<dotted>\d+(?:\.\d+){2,})
      | (?P<whole>\d+[ ]?)?(?P<vulgar>[¼½¾])
      | (?P<plain>(?:\d+\.\d+ | (?<!\d,)\d+,\d+(?![,\d]\d|\d) | \d+ | (?<![\w.)])\.\d+)
                  (?:[eE][-+]\d\d?\b)?)
      | (?P<percent>百分之)?(?P<han>["""
    + "".join(HAN)
    + "]{1,20})",
    re.VERBOSE,
)
_SHORT_SCALES = {"k": 3, "m": 6, "mm": 6, "mn": 6, "mio": 6, "b": 9, "bn": 9, "mrd": 9}
_SCALE = re.compile(
    rf"\)?[ \xa0\n-]?(?:({'|'.join(word for word in SCALES if word not in EVERYDAY)})\b"
    rf"|({'|'.join(_SHORT_SCALES)})\b(?!\))|([百千]?[万萬亿億]|千))",
    re.IGNORECASE,
)
_RANGE = re.compile(r"\)? ?(?:[-–,]|,? ?(?:to|and|or|bis|à)) ?[$€£]?", re.IGNORECASE)
_BRACKET = re.compile(r"[^\d(]{0,20}\([$€£]?")


def figures(text: str) -> list[Figure]:
    """Every number in `text`, in order. "Thirty (30) days" is one."""
    found: list[Figure] = []
    for figure in sorted([*_in_digits(text), *_in_words(text)], key=lambda figure: figure.start):
        last = found[-1] if found else None
        if last and figure.start < last.end:
            continue
        figure = _with_unit(text, _with_scale(text, figure))
        if not figure.unit and text[figure.start : figure.end].lower() in EVERYDAY:
            continue
        if last and last.value == figure.value and _BRACKET.fullmatch(text, last.end, figure.start):
            found[-1] = replace(figure, start=last.start, unit=figure.unit or last.unit)
            continue
        found.append(figure)
    # In "30, 60 or 90 days" and "5 to 10 million", the last figure speaks for them all.
    for at in reversed(range(len(found) - 1)):
        first, then = found[at : at + 2]
        if _RANGE.fullmatch(text, first.end, then.start):
            bare = next(iter(_in_digits(text[then.start : then.end])), None)
            scale = then.value / bare.value if bare and bare.value else 1
            others = (*first.others, first.value * scale) if scale > 1 else first.others
            shared = then.unit if first.value < then.value else ""
            found[at] = replace(first, unit=first.unit or shared, others=others)
    return found


def extent(text: str, figure: Figure) -> tuple[int, int]:
    """Where a figure starts and ends, with its currency sign or its unit."""
    sign = _CURRENCY.search(text, max(0, figure.start - 8), figure.start)
    unit = _UNIT.match(text, figure.end) if figure.unit else None
    start, end = sign.start() if sign else figure.start, unit.end() if unit else figure.end
    unclosed = text.count("(", start, end) - text.count(")", start, end)
    start -= unclosed < 0 and text.endswith("(", 0, start)
    return start, end + (unclosed > 0 and text.startswith(")", end))


def _in_digits(text: str) -> Iterator[Figure]:
    for match in _DIGITS.finditer(text):
        written, (start, end) = match[0], match.span()
        if match["han"]:
            unit = "%" if match["percent"] else ""
            loose = len(written) == 1
            yield Figure(Decimal(han(match["han"])), unit, start, end, loose=loose)
        elif match["vulgar"]:
            part = Decimal(unicodedata.numeric(match["vulgar"]))
            yield Figure(Decimal(match["whole"] or 0) + part, "", start, end)
        elif match["dotted"]:
            # Clause 3.1.2 has no value; this one is equal only to the same numbering.
            first, *rest = written.split(".")
            yield Figure(Decimal(f"{first}.{''.join(n.zfill(4) for n in rest)}"), "", start, end)
        elif match["grouped"]:
            point = "," if re.search(r"[^\d,].*,|\..*\.", written) else "."
            digits = re.sub(rf"[^\d{point}]", "", written).replace(",", ".")
            yield Figure(Decimal(digits), "", start, end)
        else:
            value = Decimal(written.replace(",", "."))
            german = re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", written)
            yield Figure(value, "", start, end, (value * 1000,) if german else ())


def _in_words(text: str) -> Iterator[Figure]:
    for value, start, end in spelled(text):
        words = text[start:end].lower()
        if words in SCALES and words.endswith(("s", "en")):
            continue
        firm = value > 3 if words in ORDINALS else value > 1 and words not in SCALES
        yield Figure(value, "", start, end, loose=not firm)


def _with_scale(text: str, figure: Figure) -> Figure:
    scale = _SCALE.match(text, figure.end)
    if not scale:
        return figure
    word, short, ideographs = scale.groups()
    if short:
        factor = 10 ** _SHORT_SCALES.get(short.casefold(), 0)
        money = _CURRENCY.search(text, max(0, figure.start - 4), figure.start)
        if not (money or _UNIT.match(text, scale.end()) or short.lower() in ("bn", "mio", "mrd")):
            return replace(figure, others=(*figure.others, figure.value * factor))
    else:
        factor = SCALES.get(word.casefold(), 1) if word else han(ideographs)
    others = tuple(other * factor for other in figure.others)
    return replace(figure, value=figure.value * factor, others=others, end=scale.end(), loose=False)


def _with_unit(text: str, figure: Figure) -> Figure:
    before = max(0, figure.start - 8), figure.start
    if _MINUS.search(text, *before):
        figure = replace(figure, value=-figure.value, others=tuple(-x for x in figure.others))
    if sign := _CURRENCY.search(text, *before):
        return replace(figure, unit="$€£¥"[(sign.lastindex or 1) - 1], loose=False)
    if unit := _UNIT.match(text, figure.end):
        # "The first year" names a year; it does not count them.
        if text[figure.start : figure.end].lower() in ORDINALS:
            return figure
        return replace(figure, unit=list(UNITS)[(unit.lastindex or 1) - 1], loose=False)
    return figure
