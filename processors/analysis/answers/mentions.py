"""The runs of words that could be a name, and what surrounds a run, as marks for a fitted model."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...language.tokens import STOP_WORDS

#: No name runs on past "Ltd and".
_COMPANY_AND = re.compile(
    r"\b(?:ltd|limited|inc|llc|llp|plc|gmbh|corp|corporation)\.?,? and\b", re.I
)
_INITIAL = re.compile(r" [A-Z]\. [A-Z]")
_LONGEST_NAME = 10
_TOKEN = re.compile(r"\w+(?:[.&'’-]\w+)*|\S")
#: The stop of `Inc.` belongs to the name.
_ABBREVIATION = re.compile(r"(?:\b(?:inc|ltd|corp|co)|\.\w)\Z", re.IGNORECASE)


class Span(NamedTuple):
    start: int
    end: int
    form: str


def names(text: str) -> Iterator[Span]:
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


def around(text: str, span: Span) -> tuple[list[str], list[str]]:
    """Up to seven tokens before a span and after it, nearest first."""
    before = _TOKEN.findall(text[max(0, span.start - 70) : span.start])[::-1]
    return before[:7], _TOKEN.findall(text[span.end : span.end + 70])[:7]


def edges(text: str, span: Span) -> list[str]:
    """The words and shapes with which a span begins and ends."""
    before, after = around(text, span)
    before, after = [*before, "^", "^"], [*after, "$", "$"]
    form, inside = span.form, _TOKEN.findall(text[span.start : span.end])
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
        f"opens {shape(before[1])} {shape(before[0])} {shape(inside[0])}",
        f"closes {shape(inside[-1])} {shape(after[0])} {shape(after[1])}",
        f"cases {' '.join(sorted(set(map(shape, inside))))}",
    ]


def shape(token: str) -> str:
    if not token[0].isalnum() or token in ("and", "of"):
        return token
    if len(token) == 1 and token.isupper():
        return "I"
    return (
        "0" if token[0].isdigit() else "a" if token.islower() else "A" if token.isupper() else "Aa"
    )


def written(text: str, span: Span) -> str:
    name = text[span.start : span.end]
    return name + "." if text.startswith(".", span.end) and _ABBREVIATION.search(name) else name
