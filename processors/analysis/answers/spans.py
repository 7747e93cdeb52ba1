"""Make a whole value of the words that a reader marked in a sentence, with a fitted model.

A reader often stops short: it marks "fees" in "fees for end-user software".
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...inference.reader import Span
from ...language.dates import years
from ...language.figures import extent, figures
from ...language.tokens import STOP_WORDS, terms, words
from .linear import Features, load
from .question import Question

#: Without these, "up to 12 hours" would say something else.
_HEDGE = re.compile(
    r"\b(?:approximately|about|around|nearly|up to|at least|(?:no |not )?(?:more|less) than) \Z",
    re.IGNORECASE,
)
_CAUSE = re.compile(
    r"\b(?:(?:primarily|mainly|largely|principally) )?"
    r"(?:due (?:\w+ly )?to|because(?: of)?|as a result of|(?:driven|caused) by|attributable to"
    r"|by|to|in|on|as) (?:the |an? )?\Z"
)
_MOVED = re.compile(r"\b(?:[id]\w?creas|chang|r[io]se|f[ae]ll|gr[eo]w|declin|drop)", re.IGNORECASE)
_PAUSE = re.compile(r"[,;:](?= )| \(| [–—] ")
_MORE_ITEMS = re.compile(r"(?:, [^,.;]{1,60}){0,20},? (?:and|or) ")
_TOKEN = re.compile(r"\w+|\S")
#: These are answered by a few words, never by the rest of a sentence.
_SHORT = ("date", "amount", "period", "party")
#: A value that is e times as long as the reader's must be this much likelier to be chosen.
_BREVITY = 0.1


class Form(NamedTuple):
    value: str | None
    """None for the whole sentence."""
    signs: Features


def likeliest(found: Sequence[Form]) -> tuple[str | None, float]:
    """The best value, and the probability that it is whole if its sentence answers."""
    scored = [(load("spans").probability(form.signs), form) for form in found]
    odds, best = max(scored, key=lambda pair: pair[0] - _BREVITY * pair[1].signs["growth"])
    return best.value, odds


def forms(question: Question, sentence: str, marked: Sequence[Span]) -> list[Form]:
    """The values that the reader may mean by its spans of a sentence, given likeliest first."""
    first = _whole(question, sentence, marked[0])
    size = len(words(sentence[slice(*first)]))
    places = {first: "marked"}
    if first[0] < marked[0].end and marked[0].start < first[1]:
        for place, kind in _longer(question, sentence, first, marked):
            places.setdefault(place, kind)
    found: dict[str | None, Form] = {}
    for (start, end), kind in places.items():
        text = _tidy(sentence[start:end])
        value = None if kind == "sentence" else text
        if words(text) and value not in found:
            signs = _signs(question, kind, sentence[:start], text, sentence[end:])
            signs["growth"] = math.log(len(words(text)) / max(1, size))
            signs["held"] = _held(sentence, start, end, marked)
            signs[f"{kind} after {min(size // 2, 4)} pairs of words"] = 1
            found[value] = Form(value, signs)
    return list(found.values())


def _whole(question: Question, sentence: str, span: Span) -> tuple[int, int]:
    """With the whole of a figure that it has a part of, and for the year that was asked about."""
    amounts = [extent(sentence, figure) for figure in figures(sentence) if figure.unit]
    touched = [(first, last) for first, last in amounts if first < span.end and span.start < last]
    asked, listed = set(years(question.text)), years(sentence)
    start, end = span.start, span.end
    # In "It was 5% and 7% in 2023 and 2024, respectively", a reader seldom counts rightly.
    is_paired = "respectively" in sentence and len(amounts) == len(listed) == len(set(listed))
    if touched and is_paired and len(asked) == 1 and asked <= set(listed):
        start, end = amounts[listed.index(asked.pop())]
    elif len(touched) > 1 and _is_level_after_a_move(question, sentence[: touched[-1][0]]):
        start, end = touched[-1]
    elif touched:
        start, end = min(start, touched[0][0]), max(end, touched[-1][1])
    hedge = _HEDGE.search(sentence, 0, start)
    return hedge.start() if hedge else start, end


def _is_level_after_a_move(question: Question, before: str) -> bool:
    """ "It rose by $9, or 5%, to $196" gives $196, unless the question asks about the rise."""
    return before.endswith(" to ") and bool(_MOVED.search(before)) > bool(
        _MOVED.search(question.text)
    )


def _longer(
    question: Question, sentence: str, first: tuple[int, int], marked: Sequence[Span]
) -> Iterator[tuple[tuple[int, int], str]]:
    start, end = first
    for span in marked[1:6]:
        if span.start < end and start < span.end and span.share > marked[0].share / 20:
            yield _whole(question, sentence, span), "runner-up"
    is_figure = len(words(sentence[start:end])) < 5 and figures(sentence[start:end])
    if question.wanted in _SHORT or (is_figure and question.wanted != "explanation"):
        return
    cause = _CAUSE.search(sentence, 0, start)
    for opening in dict.fromkeys([start, cause.start() if cause else start]):
        yield (opening, len(sentence)), "rest"
        for pause in list(_PAUSE.finditer(sentence, end))[:4]:
            yield (opening, pause.start()), "phrase"
    yield (0, len(sentence)), "sentence"


def _held(sentence: str, start: int, end: int, marked: Sequence[Span]) -> float:
    """How sure the reader is that the answer is within these words, and is most of them."""
    size = len(words(sentence[start:end]))
    return sum(
        span.share
        for span in marked
        if start <= span.start and span.end <= end + 1
        if size <= 2 * len(words(sentence[span.start : span.end])) + 2
    ) / sum(span.share for span in marked)


def _signs(question: Question, kind: str, before: str, text: str, after: str) -> dict[str, float]:
    size, own = len(words(text)), set(terms(text))
    opening = " ".join(words(question.text)[:2])
    following = _TOKEN.findall(after.rstrip(". "))
    goes_on, passed_over = bool(_MORE_ITEMS.match(after)), set(terms(before)) - question.terms
    return {
        kind: 1,
        f"{kind} for {question.wanted}": 1,
        f"{kind} for {opening}": 1,
        f"{kind} for several": question.several,
        f"{kind} in a {question.genre}": 1,
        "several joined": question.several and bool(re.search(", | and ", text)),
        "several cut short": question.several and following[:1] in ([","], ["and"]),
        f"{kind} for {question.wanted} in a {question.genre}": 1,
        f"{kind} in a list": after.startswith((",", " and ")),
        "list goes on": goes_on,
        f"list goes on in a {question.genre}": goes_on,
        f"size {min(size.bit_length(), 6)} in a {question.genre}": 1,
        f"passed over in a {question.genre}": math.log1p(len(passed_over)) / 2,
        f"{kind} length": math.log(size) / 2,
        f"{kind} repeats": len(own & question.terms) / max(1, len(own)),
        f"figure in a {question.genre}": size < 6 and bool(figures(text)),
        f"length in a {question.genre}": math.log(size) / 2,
        f"then {_kind_of(following[:1])}": 1,
        f"then {_kind_of(following[:1])} {_kind_of(following[1:2])}": 1,
        f"after {_kind_of(_TOKEN.findall(before)[-1:])}": 1,
        f"left over in a {question.genre}": math.log1p(len(set(terms(after)) - question.terms)) / 2,
        "figures": max(0, len(figures(text)) - max(1, len(years(question.text)))) / 2,
        "too few figures": 0 < len(figures(text)) < len(years(question.text)),
    }


def _kind_of(tokens: Sequence[str]) -> str:
    token = "".join(tokens)
    if token.lower() in STOP_WORDS or not token.isalnum():
        return token.lower()
    return "0" if token[0].isdigit() else "a" if token.islower() else "A"


def _tidy(text: str) -> str:
    """Without the marks at its ends, or a bracket or quotation that it leaves open."""
    text = text.strip().rstrip(".,;: ").lstrip(",;: ").removeprefix("/s/ ")
    text = re.sub(r"\s*\([^()]*$", "", text) or text
    for opening, closing in ("()", "[]", "“”"):
        text = text if opening in text else text.removesuffix(closing).rstrip(".,")
    return text.strip('"') if text.count('"') == 1 else text
