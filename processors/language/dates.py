"""Read the dates, times of day and relative deadlines in a text, however they are written."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .figures import figures
from .numerals import CARDINALS, HAN, ORDINALS


@dataclass(frozen=True, slots=True)
class When:
    """One reading of a moment. What was not said is None."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    minute: int | None = None
    """Of the day."""
    name: str | None = None
    """A weekday, or a relative deadline such as `tomorrow`."""


#: What was written, and each way to read it: 03/04/2025 has two.
Moment = tuple[str, list[When]]

_MONTH_NAMES = [
    "january jan januar janvier enero gennaio janeiro januari",
    "february feb februar février febrero febbraio fevereiro februari",
    "march mar märz mars marzo março maart",
    "april apr avril abril aprile",
    "may mai mayo maggio maio mei",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet julio luglio julho",
    "august aug août agosto augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember décembre diciembre dicembre dezembro",
]
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_NAMES = {
    "monday": "mondays?|(?-i:Mon)|montags?|lundi|lunes|月曜|[周期]一",
    "tuesday": "tuesdays?|(?-i:Tues?)|dienstags?|mardi|martes|火曜|[周期]二",
    "wednesday": "wednesdays?|(?-i:Wed)|mittwochs?|mercredi|miércoles|水曜|[周期]三",
    "thursday": "thursdays?|(?-i:Thu|Thurs)|donnerstags?|jeudi|jueves|木曜|[周期]四",
    "friday": "fridays?|(?-i:Fri)|freitags?|vendredi|viernes|金曜|[周期]五",
    "saturday": "saturdays?|samstags?|samedi|sábado|土曜|[周期]六",
    "sunday": "sundays?|sonntags?|dimanche|domingo|日曜|星期[日天]|周日",
    "tomorrow": "tomorrow|(?-i:morgen)|demain|(?<!la )mañana|明[天日]",
    "next week": "(?:next|coming) week|nächsten? woche|semaine prochaine|próxima semana|下周|来週",
    "next month": "(?:next|coming) month|nächsten monat|mois prochain|próximo mes|下个月|来月",
}

#: In English, and in full.
MONTHS = [names.split()[0] for names in _MONTH_NAMES]
WEEKDAYS = list(_NAMES)[:7]

YEAR = re.compile(
    r"(?:\bFY ?|(?<![\w$€£.])(?<!\d,))((?:19|20)\d\d)(?!\d|[.,]\d|%)|\bFY? ?['’]?(\d\d)\b"
)

_SMALL = "|".join(sorted([*ORDINALS, *CARDINALS], key=len, reverse=True))
_DAY = (
    rf"(?P<day>[0-3]?\d(?!\d|[.:]\d\d?\b|,\d{{1,3}}\b)|(?:twenty[ -]|thirty[ -])?(?:{_SMALL}))"
    r"(?:st|nd|rd|th|er|º)?\b"
)
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b"
_YEAR = r"(?:\.?,?(?: of| de)?[ -](?P<year>[12]\d{3})\b|-(?P<short>\d\d)\b)"
_HAN = rf"[\d{''.join(HAN)}]"
_HOUR = rf"(?P<hour>[012]?\d|{'|'.join(list(CARDINALS)[1:13])})"


def _number(written: str | None) -> int | None:
    return next((int(figure.value) for figure in figures(written or "")), None)


def _date(match: re.Match[str]) -> list[When]:
    parts = match.groupdict()
    written = parts["month"]
    month = _MONTHS.get(written.lower()) or _number(written)
    day, year = _number(parts.get("day")), _number(parts.get("year"))
    # "Section 5 may be amended" names no date.
    if written in ("may", "march", "mar") and not year and not re.search(r"th|of", match[0]):
        return []
    return _valid([(y, month, day) for y in _years(parts.get("short")) or [year]])


def _numeric(match: re.Match[str]) -> list[When]:
    first, second, year = int(match[1]), int(match[3]), match[4]
    years = _years(year) if len(year) == 2 else [int(year)]
    orders = [(second, first)] if match[2] == "." else [(second, first), (first, second)]
    return _valid([(year, month, day) for year in years for month, day in orders])


def _years(short: str | None) -> list[int]:
    return [2000 + int(short), 1900 + int(short)] if short else []


def _valid(dates: list[tuple[int | None, int | None, int | None]]) -> list[When]:
    return [When(y, m, d) for y, m, d in dates if m and m <= 12 and (d is None or 0 < d <= 31)]


def _time(match: re.Match[str]) -> list[When]:
    parts = match.groupdict()
    hour, minute = _number(parts["hour"]) or 0, int(parts["minute"] or 0)
    if half := parts.get("half"):
        hours = [hour % 12 + (12 if half in "pP" else 0)]
    else:
        hours = [hour] if hour > 12 or parts["hour"][0] == "0" else [hour % 12, hour % 12 + 12]
    return [When(minute=h * 60 + minute) for h in hours if hour <= 24]


def _noon(match: re.Match[str]) -> list[When]:
    return [When(minute=720 if match[1] else 0)]


def _named(match: re.Match[str]) -> list[When]:
    return [When(name=list(_NAMES)[(match.lastindex or 1) - 1])]


_FORMS: list[tuple[re.Pattern[str], Callable[[re.Match[str]], list[When]]]] = [
    (re.compile(pattern, re.IGNORECASE), read)
    for pattern, read in (
        (r"(?<!\d)(?P<year>[12]\d{3})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)T?", _date),
        (r"(?<![\d.])(\d\d?)([-/.])(\d\d?)\2([12]\d{3}|(?<!\b\d\.)\d\d)(?!\.?\d)", _numeric),
        (rf"(?:(?P<year>{_HAN}{{4}})年)?(?P<month>{_HAN}{{1,2}})月"
         rf"(?:(?P<day>{_HAN}{{1,3}})[日号])?", _date),
        (rf"\b{_MONTH}\.? (?:the )?{_DAY}(?=,? [12]\d{{3}}\b){_YEAR}", _date),
        (rf"(?<![\w.,$€£]){_DAY}\.?(?: day)?(?: of| de)?[ -]{_MONTH}{_YEAR}?", _date),
        (rf"\b{_MONTH}\.? (?:the )?{_DAY}(?![ -](?:day|week|month|year|percent)|%){_YEAR}?", _date),
        (rf"\b{_MONTH}{_YEAR}", _date),
        (r"\b(?P<year>[12]\d{3})-(?P<month>0\d|1[012])\b", _date),
        (rf"\b{_HOUR}(?:[:.](?P<minute>[0-5]\d))?(?::00)? ?(?P<half>[ap])\.?m\b", _time),
        (r"(?<![\d:])(?P<hour>[012]?\d)[:h](?P<minute>[0-5]\d)(?::00)?(?!\d)", _time),
        (rf"\b{_HOUR}(?:\.(?P<minute>[0-5]\d))? (?:o['’]clock|uhr)\b", _time),
        (r"\b(?:(noon|midday)|midnight)\b", _noon),
        # Alone, a month must be written in full, and May is a month only after a preposition.
        (r"\b(?P<month>(?:jan|febr)uary?|(?-i:March)|april|ju(?:ne|ly)|august|o[ck]tober"
         r"|(?:sept|nov|de[cz])ember|märz|juni|juli)\b", _date),
        (r"\b(?:in|by|of|until|from|since|before|after|to|mid|early|late)[ -](?P<month>"
         rf"(?-i:May)|{'|'.join(m for m in _MONTHS if len(m) > 4 and m != 'march')})\b", _date),
        (rf"(?<![a-z])(?:{'|'.join(f'({names})' for names in _NAMES.values())})(?![a-z])", _named),
    )
]  # fmt: skip


def moments(text: str) -> tuple[list[Moment], str]:
    """The moments in `text`, and the text that is left without them."""
    found: list[Moment] = []
    for form, read in _FORMS:
        text = "".join(_take(text, form, read, found))
    return found, text


def years(text: str) -> list[int]:
    """The years that a text names, in order: 2019, FY2019 and FY19 alike."""
    return [int(found[1] or f"20{found[2]}") for found in YEAR.finditer(text)]


def _take(
    text: str,
    form: re.Pattern[str],
    read: Callable[[re.Match[str]], list[When]],
    found: list[Moment],
) -> Iterator[str]:
    position = 0
    for match in form.finditer(text):
        if readings := read(match):
            found.append((match[0], readings))
            yield text[position : match.start()] + " ; "
            position = match.end()
    yield text[position:]
