"""The tests that decide a rule without judgement: `required`, `forbidden` and `bound`."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, chain, pairwise

from rapidfuzz import fuzz

from ....schemas.request import Bound, Rule, alternatives
from ...language.dates import moments
from ...language.figures import Figure, figures
from ...language.markers import MARKER
from ...language.tokens import MARKS, UNSPACED, terms
from ..extractive.excerpts import Excerpt
from .verdict import RuleResult, RuleVerdict

_TOKEN = re.compile(
    rf"[{UNSPACED}]|\d+(?:[.,]\d+)+|(?:(?![{UNSPACED}])[\w{MARKS}])+|[^\s,\"'‘’“”()\xad-]"
)
_DASH = re.compile("[-‐‑–—]")
_REFERENCE = re.compile(
    r"(?:\b(?:clause|section|article|paragraph|schedule|annex|exhibit)s?|§)\s*\(?$", re.IGNORECASE
)
_STRICT = re.compile(
    r"\b(?P<not>not? (?:be )?)?"
    r"(?:(?P<more>(?:more|longer|greater) than|over|above|in excess of)"
    r"|(?:less|fewer|shorter) than|under|below) \W?$",
    re.IGNORECASE,
)
#: Words that leave a term or an amount open, whatever figure stands beside them.
_OPEN_ABOVE = re.compile(
    r"\b(?:indefinite(?:ly)?|perpetu(?:al|ally|ity)|for ?ever|evergreen|unlimited|uncapped"
    r"|without (?:any )?(?:limit|limitation) (?:in|of|as to) (?:time|amount)|no (?:time )?limit"
    r"|thereafter|successive|renew(?:s|ed)?|(?:for )?(?:as|so) long as|until terminated"
    r"|extend(?:s|ed)?|continu\w+ (?:\w+ ){0,5}(?:until|unless)|(?:year|month) to (?:year|month)"
    r"|plus|(?:above|over) (?:the )?(?:\w+ ){0,5}rate"
    r"|or (?:more|longer)|at least|(?:not?|nor) (?:less|fewer) than|minimum of"
    r"|whichever is (?:the )?(?:later|longer|greater|higher)|(?:later|longer|greater|higher) of)\b",
    re.IGNORECASE,
)
_OPEN_BELOW = re.compile(
    r"\b(?:up to|or (?:less|fewer|sooner)|with immediate effect|immediately"
    r"|whichever is (?:the )?(?:earlier|shorter|less|lower)|(?:earlier|shorter|lesser|lower) of)\b",
    re.IGNORECASE,
)
#: How a sentence opens that goes on about the same term.
_GOES_ON = re.compile(r"(?:It|Then|Thereafter|After(?:wards| that| this)|However)\b")
_AND = re.compile(r"\)? ?[^\W\d]*,? and (?:[^\W\d]+ \()?")
_BUSINESS_DAYS = re.compile(r"(?:business|working) day", re.IGNORECASE)
_HAIR = Decimal("1e-6")
_CURRENCIES = set("$€£¥")
#: The least and the most days in each span of time.
_DAYS = {
    "minute": (Decimal(1) / 1440,) * 2,
    "hour": (Decimal(1) / 24,) * 2,
    "day": (1, 1),
    "week": (7, 7),
    "month": (28, 31),
    "year": (365, 366),
}


class Examination:
    """The text under review."""

    def __init__(self, excerpts: Sequence[Excerpt]) -> None:
        self.excerpts = excerpts

    def decide(self, rule: Rule) -> RuleVerdict | None:
        """The worst verdict of the rule's tests, or None if it has none."""
        order = "violation", "missing", "needs-review", "passed"
        return min(self._verdicts(rule), key=lambda one: order.index(one.result), default=None)

    def bearing(self, rule: Rule) -> list[Sequence[Excerpt]]:
        """Each kind of sentence that could sway `decide`, were there more text. It cites one."""
        kinds = [verdict.evidence for verdict in self._verdicts(rule)]
        if bound := rule.bound:
            found = self._holding(bound.near)
            kinds.append([excerpt for excerpt in found if _measures(excerpt, bound)])
            kinds.append([e for e in self._with_those_under(found) if _casts_doubt(e, bound)])
        return kinds

    def _verdicts(self, rule: Rule) -> list[RuleVerdict]:
        return [
            *([self._required(alternatives(rule.required))] if rule.required else []),
            *([self._forbidden(alternatives(rule.forbidden))] if rule.forbidden else []),
            *([self._bounded(rule.bound)] if rule.bound else []),
        ]

    def _required(self, phrases: list[str]) -> RuleVerdict:
        return self._present(phrases, "passed") or self._absent(phrases, "missing")

    def _forbidden(self, phrases: list[str]) -> RuleVerdict:
        return self._present(phrases, "violation") or self._absent(phrases, "passed")

    def _present(self, phrases: list[str], result: RuleResult) -> RuleVerdict | None:
        found = {phrase: held for phrase in phrases if (held := self._holding(phrase))}
        said = " ".join(f"“{phrase}” appears." for phrase in found)
        return (
            RuleVerdict(result, said, [*dict.fromkeys(chain(*found.values()))]) if found else None
        )

    def _absent(self, phrases: list[str], result: RuleResult) -> RuleVerdict:
        for phrase in phrases:
            if alike := self._resembling(phrase):
                said = f"“{phrase}” does not appear, but like words do."
                return RuleVerdict("needs-review", said, alike)
        listed = ", ".join(f"“{phrase}”" for phrase in phrases)
        if len(phrases) > 1:
            return RuleVerdict(result, f"None of {listed} appears in the text.")
        return RuleVerdict(result, f"{listed} appears nowhere in the text.")

    def _bounded(self, bound: Bound) -> RuleVerdict:
        found = self._holding(bound.near)
        if not found:
            return self._absent([bound.near], "missing")
        around = self._with_those_under(found)
        if not any(_measures(excerpt, bound) for excerpt in found):
            found = around
        measured = {e: measures for e in found if (measures := _measures(e, bound))}
        limits = _limits(bound)
        if not measured:
            what = f"in {bound.unit} " if bound.unit else ""
            return RuleVerdict(
                "needs-review", f"No figure {what}stands near “{bound.near}”.", found
            )
        within = {e: {inside for _, inside in measures} for e, measures in measured.items()}
        if broken := [e for e in measured if within[e] == {False}]:
            said = measured[broken[0]][0][0]
            return RuleVerdict(
                "violation", f"The text says {said}; the rule asks {limits}.", broken
            )
        unclear = [excerpt for excerpt in around if _casts_doubt(excerpt, bound)]
        unclear += [
            then
            for first, then in pairwise(self.excerpts)
            if first in measured and then not in unclear and _GOES_ON.match(then.text)
            if _leaves_open(then, bound)
        ]
        if unclear:
            explanation = f"Not every figure near “{bound.near}” is clearly {limits}."
            return RuleVerdict("needs-review", explanation, unclear)
        said = next(iter(measured.values()))[0][0]
        return RuleVerdict("passed", f"The text says {said}, which is {limits}.", list(measured))

    def _with_those_under(self, found: list[Excerpt]) -> list[Excerpt]:
        own = set(found)
        return found + [e for e in self.excerpts if e not in own and {e.heading, e.lead} & own]

    @cached_property
    def _spellings(self) -> list[tuple[str, list[int]]]:
        """The whole text with dashes as spaces, then without them; and where excerpts start."""
        spellings: list[tuple[str, list[int]]] = []
        for dash in (" ", ""):
            texts = [_plain(excerpt.text, dash) for excerpt in self.excerpts]
            starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
            spellings.append((f" {' '.join(texts)} ", starts))
        return spellings

    def _holding(self, phrase: str) -> list[Excerpt]:
        """The excerpts with these words in this order, in any case and across any line break."""
        numbers: set[int] = set()
        for dash, (whole, starts) in zip((" ", ""), self._spellings, strict=True):
            wanted = _plain(phrase, dash).rstrip(" .。")
            for match in re.finditer(f" {re.escape(wanted)}(?= )", whole) if wanted else ():
                first, last = (bisect_right(starts, at) for at in (match.start(), match.end() - 2))
                numbers.update(range(first - 1, last))
        return [self.excerpts[n] for n in sorted(numbers)]

    @cached_property
    def _terms(self) -> list[set[str]]:
        return [set(terms(excerpt.text)) for excerpt in self.excerpts]

    def _resembling(self, phrase: str) -> list[Excerpt]:
        """The same words inflected or reordered, or misspelt as OCR would."""
        wanted, folded = set(terms(phrase)), phrase.casefold()
        return [
            excerpt
            for excerpt, held in zip(self.excerpts, self._terms, strict=True)
            if (wanted and wanted <= held)
            or (
                8 <= len(folded) <= len(excerpt.text)
                and fuzz.partial_ratio(folded, excerpt.text.casefold(), score_cutoff=90)
            )
        ]


def _plain(text: str, dash: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold().replace("\xad", "")
    return " ".join(_TOKEN.findall(_DASH.sub(dash, folded)))


def _limits(bound: Bound) -> str:
    named = (("at least", bound.min), ("at most", bound.max))
    limits = (f"{name} {_exact(limit):f}" for name, limit in named if limit is not None)
    return " and ".join(limits) + (f" {bound.unit}" if bound.unit else "")


def _exact(limit: float) -> Decimal:
    return Decimal(str(limit)).normalize()


def _casts_doubt(excerpt: Excerpt, bound: Bound) -> bool:
    """Whether it has a figure out of bounds or in another currency, leaves it open or waives it."""
    unit = _unit(bound.unit)
    waived = rf"\b(?:without|no|unlimited) (?:\w+ ){{0,2}}{re.escape(_plain(bound.near, ' '))}\b"
    return (
        not all(inside for _, inside in _measures(excerpt, bound))
        or _leaves_open(excerpt, bound)
        or bool(re.search(waived, _plain(excerpt.text, " ")))
        or (
            unit in _CURRENCIES
            and any(figure.unit in _CURRENCIES - {unit} for figure in figures(excerpt.text))
        )
    )


def _leaves_open(excerpt: Excerpt, bound: Bound) -> bool:
    sides = (bound.max, _OPEN_ABOVE), (bound.min, _OPEN_BELOW)
    return any(limit is not None and words.search(excerpt.text) for limit, words in sides)


def _measures(excerpt: Excerpt, bound: Bound) -> list[tuple[str, bool | None]]:
    """Each figure that could be the one meant, and whether it is within bounds, if that is sure."""
    marker = MARKER.match(excerpt.text)
    numbering = marker and (marker[0].strip()[-1] in ".)" or excerpt.text[marker.end()].isupper())
    _, text = moments(excerpt.text[marker.end() :] if marker and numbering else excerpt.text)
    measures: list[tuple[str, bool | None]] = []
    found = figures(text)
    for figure, then in zip(found, [*found[1:], None], strict=False):
        if figure.loose or _REFERENCE.search(text, max(0, figure.start - 14), figure.start):
            continue
        if values := list(_in_unit(figure, text, bound.unit)):
            # "Two years and six months" is one span.
            if then and figure.unit in _DAYS and _AND.fullmatch(text, figure.end, then.start):
                values += [
                    value + more for value in values for more in _in_unit(then, text, bound.unit)
                ]
            # Five business days may be seven days.
            theirs = bool(_BUSINESS_DAYS.search(text, figure.start, figure.end + 16))
            if figure.unit in _DAYS and theirs != bool(_BUSINESS_DAYS.search(bound.unit or "")):
                values += [value * 7 / 5 if theirs else value * 5 / 7 for value in values]
            # "Less than 30 days" does not reach 30.
            if strict := _STRICT.search(text, max(0, figure.start - 24), figure.start):
                step = 0 if strict["not"] else _HAIR if strict["more"] else -_HAIR
                values += [value + step for value in values]
            inside = {
                (bound.min is None or value >= _exact(bound.min))
                and (bound.max is None or value <= _exact(bound.max))
                for value in values
            }
            measures.append((_spoken(figure), inside.pop() if len(inside) == 1 else None))
    return measures


def _unit(name: str | None) -> str:
    return next((known.unit for known in figures(f"2 {name}")), "") if name else ""


def _in_unit(figure: Figure, text: str, name: str | None) -> Iterator[Decimal]:
    """All that the figure may come to in the rule's unit. Nothing, if it is in another."""
    unit = _unit(name)
    for value in (figure.value, *figure.others):
        if not name or (unit and unit == figure.unit):
            yield value
        elif {unit, figure.unit} == {"month", "year"}:
            yield value * 12 if unit == "month" else value / 12
        elif unit in _DAYS and figure.unit in _DAYS:
            for theirs, ours in zip(_DAYS[figure.unit], reversed(_DAYS[unit]), strict=True):
                yield round(value * theirs / ours, 9)
        elif not unit:
            beside = (
                f"{text[: figure.start][-len(name) - 1 :]} {text[figure.end :][: len(name) + 4]}"
            )
            if set(terms(name)) & set(terms(beside)):
                yield value


def _spoken(figure: Figure) -> str:
    value = f"{figure.value:,f}"
    if figure.unit in _DAYS:
        return f"{value} {figure.unit}{'' if figure.value == 1 else 's'}"
    return value + "%" if figure.unit == "%" else figure.unit + value
