"""Pick a clause's short value: a fitted model scores each date, period or name in it."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ...language.dates import moments
from ...language.figures import TIME_UNITS, extent, figures
from ...language.tokens import words
from .linear import Features, load
from .mentions import Span, around, edges, names, shape, written

#: The kinds of clause that have one short value, and what it can be.
FORMS = {
    "name": ("name",),
    "governing-law": ("name",),
    "agreement-date": ("date",),
    "effective-date": ("date",),
    "expiry": ("date", "period"),
    "renewal-term": ("period",),
    "renewal-notice": ("period",),
}

#: A form's gap, as in "the ___ day of 20__".
BLANK = re.compile(r"_{2,}|\d_|…{2,}|\.{5,}")

_WITHHELD = re.compile(rf"\*|\[\W*\]|{BLANK.pattern}")
_MONEY = ("$", "€", "£", "¥")
_UNITS = {"liability-cap": _MONEY, "liquidated-damages": _MONEY, "warranty-duration": TIME_UNITS}
#: "The greater of £1,000 and the fees" is not £1,000, and nor is "£1,000 per day".
_ALTERNATIVE = re.compile(
    r"\b(?:greater|lesser|higher|lower|earlier|later|longer of|shorter|per|plus|each day)\b", re.I
)
#: A value is given from this probability.
_LIKELY = 0.8
#: Periods that have no figure.
_UNCOUNTED = re.compile(
    r"\b(?:(year|month)[- ]to[- ]\1|[\w-]+(?:st|nd|rd|th)(?: \([\w ]+\))? anniversary"
    r"|perpetu(?:al|ity)|indefinite(?:ly)?|until (?:it is )?terminated"
    r"|(?:annual|yearly|monthly)(?= renewal| basis| term| period)"
    r"|(?:another|an additional|a further) (?:year|month))\b",
    re.IGNORECASE,
)
#: As in "England and Wales".
_AND_PLACE = re.compile(r" (?:and|AND|&) [A-Z]\w+(?=[.,;]| [a-z]|$)")
_LAW_OF = re.compile(r"\blaws? of (?:the )?(?:(?:state|commonwealth|province) of )?\Z", re.I)
_REGION = re.compile(r"\b(?:state|commonwealth|province) of\b", re.IGNORECASE)
#: A period that comes before any word of renewal is the first term, or a notice.
_RENEWING = re.compile(
    r"renew|exten|successive|additional|further|another|subsequent|thereafter|consecutive",
    re.IGNORECASE,
)
#: But the word may follow within so many characters, as in "one-year renewal".
_CLOSE = 16
_TURN = re.compile(r"\b(initial|commenc|begin|effective|renew|exten|thereafter|notice|expir|until)")


def pick(kind: str, text: str) -> str | None:
    """The clause's dates, periods or names compete with each other, and with having no value."""
    found = list(candidates(kind, text))
    logits = np.array([load("values").logits(features)[0] for _, features in found])
    shares: dict[str | None, float] = {}
    for (span, _), share in zip(found, np.exp(logits - np.logaddexp.reduce(logits)), strict=True):
        value = span and _written(kind, text, span)
        shares[value] = shares.get(value, 0) + share
    return next((value for value, share in shares.items() if share > _LIKELY), None)


def only_figure(kind: str, text: str) -> str | None:
    """For kinds whose values CUAD does not label: the clause's one amount, or its one period."""
    found = {text[slice(*extent(text, f))] for f in figures(text) if f.unit in _UNITS.get(kind, ())}
    return found.pop() if len(found) == 1 and not _ALTERNATIVE.search(text) else None


def agree(one: str, other: str) -> bool:
    """Whether two values may be one: the same figures, or else one's words among the other's."""
    ours, theirs = ({(f.value, f.unit) for f in figures(text)} for text in (one, other))
    days = [set(readings) for text in (one, other) for _, readings in moments(text)[0][:1]]
    if len(days) == 2:
        return not days[0].isdisjoint(days[1])
    if not (ours and theirs):
        ours, theirs = set(words(one)), set(words(other))
    return ours <= theirs or theirs <= ours


def candidates(kind: str, text: str) -> Iterator[tuple[Span | None, Features]]:
    """The last is None, for a clause that has no value."""
    finders = {"date": dates, "period": _terms, "name": names}
    spans = sorted(span for form in FORMS[kind] for span in finders[form](text))
    if kind == "governing-law":
        spans = [span for span in spans if not _REGION.search(text, span.start, span.end)]
    elif kind == "renewal-term":
        spans = [span for span in spans if _RENEWING.search(text, 0, span.end + _CLOSE)]
    for place, span in enumerate(spans):
        before, after = around(text, span)
        marks = edges(text, span)
        if span.form != "name":
            marks += [f"place {min(place, 2)} of {min(len(spans), 3)}"]
            marks += [f"near {word.lower()}" for word in before[:3]]
            marks += [f"soon {word.lower()}" for word in after[:3]]
            marks += [f"earlier {word.lower()}" for word in before]
            marks += [f"later {word.lower()}" for word in after]
            marks += _setting(text, span, spans)
        elif kind == "governing-law":
            lead = _LAW_OF.search(text, 0, span.start)
            marks += ["law of", f"law of, then {shape((after or ['$'])[0])}"] * bool(lead)
            marks += ["cut from a place"] * (before[:1] == ["of"] and not lead)
        yield span, {f"{scope}: {mark}": 1 for mark in marks for scope in (kind, span.form)}
    marks = ["none", *["withheld"] * bool(_WITHHELD.search(text))]
    marks += [f"none, of the {word.lower()}" for word in _ALTERNATIVE.findall(text)]
    yield None, {f"{scope}: {mark}": 1 for mark in marks for scope in (kind, "any")}


def _setting(text: str, span: Span, spans: Sequence[Span]) -> list[str]:
    """Whether the sentence has spoken of a start, a renewal or an end by here, and does later."""
    others = {other.form for other in spans if other != span}
    is_counted = not _UNCOUNTED.fullmatch(text, span.start, span.end)
    has_figure = any(not figure.loose for figure in figures(text))
    earlier, later = (_TURN.findall(one.lower()) for one in (text[: span.start], text[span.end :]))
    return [
        *(f"{span.form} beside a {form}" for form in others),
        *["uncounted beside a figure"] * (has_figure and not is_counted),
        *(f"{span.form} last after {stem}" for stem in earlier[-1:]),
        *(f"{span.form} next before {stem}" for stem in later[:1]),
        *(f"after a {stem}" for stem in earlier),
        *(f"before a {stem}" for stem in later),
    ]


def dates(text: str) -> Iterator[Span]:
    for said, readings in moments(text)[0]:
        if readings[0].month and (start := text.find(said)) >= 0:
            yield Span(start, start + len(said), "date")


def periods(text: str) -> Iterator[Span]:
    for figure in figures(text):
        if figure.unit in TIME_UNITS:
            yield Span(*extent(text, figure), "period")


def _terms(text: str) -> list[Span]:
    uncounted = (Span(*found.span(), "period") for found in _UNCOUNTED.finditer(text))
    return [*periods(text), *uncounted]


def _written(kind: str, text: str, span: Span) -> str:
    more = _AND_PLACE.match(text, span.end) if kind == "governing-law" else None
    return text[span.start : more.end()] if more else written(text, span)
