"""Pick a clause's short value: a fitted model scores each date, period or name in it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...language.dates import moments
from ...language.figures import TIME_UNITS, extent, figures
from ...language.tokens import STOP_WORDS, words
from .linear import Features, load

#: The kinds of clause that have a short value, and what it can be.
FORMS = {
    "name": ("name",),
    "parties": ("name",),
    "governing-law": ("name",),
    "agreement-date": ("date",),
    "effective-date": ("date",),
    "expiry": ("date", "period"),
    "renewal-term": ("period",),
    "renewal-notice": ("period",),
}

#: A form's gap, as in "the ___ day of 20__".
BLANK = re.compile(r"_{2,}|\d_|…{2,}|\.{5,}")

_MONEY = ("$", "€", "£", "¥")
_UNITS = {"liability-cap": _MONEY, "liquidated-damages": _MONEY, "warranty-duration": TIME_UNITS}
#: "The greater of £1,000 and the fees" is not £1,000, and nor is "£1,000 per day".
_ALTERNATIVE = re.compile(
    r"\b(?:greater|lesser|higher|lower|earlier|later|per|plus|each day)\b", re.I
)
#: No name runs on past "Ltd and".
_COMPANY_AND = re.compile(
    r"\b(?:ltd|limited|inc|llc|llp|plc|gmbh|corp|corporation)\.?,? and\b", re.I
)
_BETWEEN = re.compile(
    r"\bbetween ({name})(?:(?:, [a-z][^()]*)? \([^()]*\))?,? and ({name})".format(
        name=r"[A-Z][\w&'’-]*(?: [A-Z&][\w&'’-]*)+"
    )
)
#: The least probability of a name that shows where the parties are, and of a value that is given.
_POSSIBLE, LIKELY = 0.1, 0.5
_PLAINLY_NAMED = 0.8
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
_TURN = re.compile(r"\b(initial|commenc|begin|effective|renew|exten|thereafter|notice|expir|until)")
#: The short name that a contract gives to a party, as in `(the "Seller")`.
_ALIAS = re.compile(r"\([^()\"“]{0,40}[\"“](\w[^\"”]{0,40})[\"”]")
_ALIAS_REACH = 300
_INITIAL = re.compile(r" [A-Z]\. [A-Z]")
_LONGEST_NAME = 10
_TOKEN = re.compile(r"\w+(?:[.&'’-]\w+)*|\S")
#: The stop of `Inc.` belongs to the name.
_ABBREVIATION = re.compile(r"(?:\b(?:inc|ltd|corp|co)|\.\w)\Z", re.IGNORECASE)


class Span(NamedTuple):
    start: int
    end: int
    form: str


def pick(kind: str, text: str) -> list[tuple[float, str]]:
    """The possible values in a clause with their probabilities, likeliest first. None overlap."""
    model = load("values")
    scored = [(model.probability(features), span) for span, features in candidates(kind, text)]
    taken: dict[Span, float] = {}
    for probability, span in sorted(scored, key=lambda pair: -pair[0]):
        if probability > _POSSIBLE and all(
            span.end <= t.start or t.end <= span.start for t in taken
        ):
            taken[span] = probability
    likely = sum(odds > LIKELY for odds in taken.values())
    if kind == "parties" and likely < 2 and (plain := _BETWEEN.search(text)):
        return [(_PLAINLY_NAMED, name) for name in plain.groups()]
    least = _POSSIBLE if kind == "parties" else LIKELY
    return [(odds, _written(kind, text, span)) for span, odds in taken.items() if odds > least]


def only_figure(kind: str, text: str) -> str | None:
    """For kinds whose values CUAD does not label: the clause's one amount, or its one period."""
    found = {text[slice(*extent(text, f))] for f in figures(text) if f.unit in _UNITS.get(kind, ())}
    return found.pop() if len(found) == 1 and not _ALTERNATIVE.search(text) else None


def candidates(kind: str, text: str) -> Iterator[tuple[Span, Features]]:
    finders = {"date": dates, "period": _terms, "name": _names}
    spans = sorted(span for form in FORMS.get(kind, ()) for span in finders[form](text))
    if kind == "governing-law":
        spans = [span for span in spans if not _REGION.search(text, span.start, span.end)]
    for place, span in enumerate(spans):
        before = _TOKEN.findall(text[max(0, span.start - 70) : span.start])[::-1][:7]
        after = _TOKEN.findall(text[span.end : span.end + 70])[:7]
        inside = _TOKEN.findall(text[span.start : span.end])
        marks = _marks(span.form, [*before, "^", "^"], inside, [*after, "$", "$"])
        if span.form != "name":
            marks += [f"place {min(place, 2)} of {min(len(spans), 3)}"]
            marks += [f"near {word.lower()}" for word in before[:3]]
            marks += [f"earlier {word.lower()}" for word in before]
            marks += [f"later {word.lower()}" for word in after]
            marks += _setting(text, span, spans)
        elif kind == "governing-law":
            lead = _LAW_OF.search(text, 0, span.start)
            marks += [f"law of, then {_shape((after or ['$'])[0])}"] * bool(lead)
        elif kind == "parties":
            marks += [f"soon {word.lower()}" for word in after[:5]]
            marks += [f"near {word.lower()}" for word in before[:4]]
            marks += _party_marks(text, span)
        yield span, {f"{scope}: {mark}": 1 for mark in marks for scope in (kind, span.form)}


def _setting(text: str, span: Span, spans: Sequence[Span]) -> list[str]:
    """Whether the sentence has spoken of a start, a renewal or an end by here, and does later."""
    others = {other.form for other in spans if other != span}
    earlier, later = (_TURN.findall(one.lower()) for one in (text[: span.start], text[span.end :]))
    return [
        *(f"{span.form} beside a {form}" for form in others),
        *(f"{span.form} last after {stem}" for stem in earlier[-1:]),
        *(f"{span.form} next before {stem}" for stem in later[:1]),
        *(f"after a {stem}" for stem in earlier),
        *(f"before a {stem}" for stem in later),
    ]


def _party_marks(text: str, span: Span) -> list[str]:
    """A party is introduced in the sentence that binds it, and is then given a short name."""
    name, before = words(text[span.start : span.end]), text[: span.start]
    marks = ["after between"] * ("between" in before.lower())
    marks += ["in a recital"] * ("whereas" in before.lower())
    marks += ["in brackets"] * (before.rfind("(") > before.rfind(")"))
    if alias := _ALIAS.search(text, span.end, span.end + _ALIAS_REACH):
        short, between = words(alias[1]), words(text[span.end : alias.start()])
        marks += [f"alias after {min(len(between), 16).bit_length()}"]
        marks += ["opens as its alias"] * (short[:1] == name[:1])
        marks += ["holds its alias"] * (not set(short).isdisjoint(name[1:]))
        marks += ["spells its alias"] * "".join(w[0] for w in name).startswith("".join(short))
        marks += ["alias is another's"] * (not set(short[:1]).isdisjoint(between))
        marks += ["alias is of what precedes"] * (
            not set(short[:1]).isdisjoint(words(before[-40:]))
        )
    return marks


def dates(text: str) -> Iterator[Span]:
    for written, readings in moments(text)[0]:
        if readings[0].month and (start := text.find(written)) >= 0:
            yield Span(start, start + len(written), "date")


def periods(text: str) -> Iterator[Span]:
    for figure in figures(text):
        if figure.unit in TIME_UNITS:
            yield Span(*extent(text, figure), "period")


def _terms(text: str) -> list[Span]:
    uncounted = (Span(*found.span(), "period") for found in _UNCOUNTED.finditer(text))
    return [*periods(text), *uncounted]


def _names(text: str) -> Iterator[Span]:
    """Every short run of words that begins and ends with a capital."""
    tokens = list(_TOKEN.finditer(text))
    for first, token in enumerate(tokens):
        if token[0][0].isalpha() and not (token[0].islower() and token[0].isalpha()):
            lower = 0
            for last in tokens[first : first + _LONGEST_NAME]:
                lower += last[0].islower()
                if (
                    lower > 2
                    or last[0] in '"“”:;'
                    or _COMPANY_AND.search(text, token.start(), last.end())
                ):
                    break
                if last[0][0].isalpha() and (not last[0].islower() or len(last[0]) == 3):
                    span = Span(token.start(), last.end(), "name")
                    if _is_whole(text, span):
                        yield span


def _is_whole(text: str, span: Span) -> bool:
    """A name is not cut inside brackets, nor at the initials of "J. K. Marsh Ltd"."""
    name = text[span.start : span.end]
    return not (
        name.count("(") != name.count(")")
        or name.lower() in STOP_WORDS
        or _INITIAL.match(text, max(0, span.end - 2))
        or (span.start > 3 and _INITIAL.match(text, span.start - 4))
    )


def _marks(form: str, before: list[str], inside: list[str], after: list[str]) -> list[str]:
    lowered = {
        "before": before[0],
        "before two": f"{before[1]} {before[0]}",
        "after": after[0],
        "after two": f"{after[0]} {after[1]}",
        "first": inside[0],
        "last": inside[-1],
    }
    return [
        form,
        *(f"{name} {word.lower()}" for name, word in lowered.items()),
        *(f"holds {word.lower()}" for word in inside if form == "name"),
        f"length {len(inside)}",
        f"opens {_shape(before[1])} {_shape(before[0])} {_shape(inside[0])}",
        f"closes {_shape(inside[-1])} {_shape(after[0])} {_shape(after[1])}",
        f"cases {' '.join(sorted(set(map(_shape, inside))))}",
    ]


def _shape(token: str) -> str:
    if not token[0].isalnum() or token in ("and", "of"):
        return token
    if len(token) == 1 and token.isupper():
        return "I"
    return (
        "0" if token[0].isdigit() else "a" if token.islower() else "A" if token.isupper() else "Aa"
    )


def _written(kind: str, text: str, span: Span) -> str:
    name = text[span.start : span.end]
    if kind == "governing-law" and (more := _AND_PLACE.match(text, span.end)):
        return name + more[0]
    return name + "." if text.startswith(".", span.end) and _ABBREVIATION.search(name) else name
