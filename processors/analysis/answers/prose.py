"""Answer from sentences. A reader model marks words, and a fitted model decides if they answer."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...inference import reader
from ...inference.entailment import entailment
from ...language.dates import moments, years
from ...language.figures import figures
from ...language.statements import answered
from ...language.tokens import terms, words
from ..extractive.excerpts import Excerpt
from ..extractive.ranking import ExcerptIndex, Hit
from . import lists, spans
from .answer import Answer
from .linear import Features, load
from .question import Question
from .relevance import candidates, lacks_qualifier, relevance, swaps
from .values import BLANK, periods

#: The reader reads this many passages at most, each of about this many characters.
_PASSAGES, _PASSAGE_SIZE = 2, 620
#: A long report has more look-alikes to be read past.
_PASSAGES_IN_A_REPORT = 3
#: After a margin like this, it reads no further.
_SURE = 7.0
#: Below a margin like this, or this far behind the best, no further model is worth running.
_HOPELESS, _BEHIND = -1.0, 3.0
_THRESHOLD = 0.6
#: For as many answers to be right, an article needs higher odds, and a table's few notes lower.
_THRESHOLDS = {"article": 0.85, "table": 0.5}
#: The probability from which two phrases are taken to exclude each other.
_CLASH = 0.9
#: The entailment model's signs at their best, and those that stand for its not being asked.
_BORNE_OUT = {"follows": 1.0, "follows odds": 1.5, "contradicts odds": -0.5}
_UNCHECKED = {"follows odds": -2.0, "unchecked": 1.0}


@dataclass(frozen=True)
class Reading:
    excerpt: Excerpt
    forms: list[spans.Form]
    signs: Features
    """What speaks for its sentence, and against it."""


class _Passage(NamedTuple):
    text: str
    parts: list[tuple[int, int, int]]
    """Each sentence's place in the index, and its start and end in `text`."""


class _Marked(NamedTuple):
    passage: _Passage
    place: int
    span: reader.Span
    value: str
    forms: list[spans.Form]
    premise: str
    """Its sentence, after the one before."""


def answer(
    question: Question, index: ExcerptIndex, hits: Sequence[Hit], alone: bool = True
) -> Answer | None:
    """`alone` is false where the odds will bear out another answer, so that low ones matter too."""
    found = readings(question, index, hits, threshold(question) if alone else 0)
    answers = [_answer(question, index, one) for one in found]
    return max(answers, key=lambda answer: answer.confidence or 0, default=None)


def threshold(question: Question) -> float:
    return _THRESHOLDS.get(question.genre, _THRESHOLD)


def _answer(question: Question, index: ExcerptIndex, reading: Reading) -> Answer:
    excerpt, odds = reading.excerpt, load("prose_odds").probability(reading.signs)
    least = min(_THRESHOLD, threshold(question))
    if odds > least and _is_about_another(question, excerpt.statement):
        odds /= 2
    lead = excerpt.lead or excerpt
    # One item would pass for the whole list.
    if question.several and (items := lists.items_under(lead, index.excerpts)):
        found, value = lists.whole(lead, items)
        return Answer(found, odds, value, threshold(question))
    value, whole = spans.likeliest(reading.forms)
    return Answer(excerpt.finding(), odds * whole, value, threshold(question))


def _is_about_another(question: Question, sentence: str) -> bool:
    """Alone, "night staff" clashes with "day staff", but "yearly fee" not with "annual fee"."""
    pairs = swaps(question.text, sentence, question.terms.difference(terms(sentence)))
    return any(
        math.exp(entailment(theirs, ours).contradicts) > _CLASH for theirs, ours in pairs[:2]
    )


def value_in(question: Question, sentence: str) -> str | None:
    """The words of a sentence that is known to answer, if the reader is sure of them."""
    [marked] = reader.mark(question.text, [sentence])
    own = marked.likeliest(0, len(sentence))
    forms = spans.forms(question, sentence, own) if own and own[0].margin > 0 else []
    return forms[0].value if forms else None


def readings(
    question: Question, index: ExcerptIndex, hits: Sequence[Hit], least: float = 0
) -> Iterator[Reading]:
    """The one or two sentences in which the reader marks the likeliest words.

    The entailment model checks only those that it could lift to odds of `least`.
    """
    marked: list[_Marked] = []
    for passage in _passages(question, index, hits):
        marked += _read(question, index, passage)
        if marked and marked[-1].span.margin > _SURE:
            break
    # Of two that the reader likes about as much, the ranker's choice is the better.
    ranked = sorted(marked, key=lambda one: marked.index(one) - one.span.margin)
    for one in ranked[:2]:
        if one is ranked[0] or one.span.margin > max(0, ranked[0].span.margin - _BEHIND):
            signs = {
                **relevance(question, index, hits, one.place, one.passage.text),
                **_margin_signs(one, [other for other in marked if other is not one]),
                **_value_signs(question, one.value),
                "later passage": marked.index(one),
                question.genre: 1,
            }
            hope = load("prose_odds").probability(_with_genre(question, signs | _BORNE_OUT))
            is_open = one.span.margin >= _HOPELESS and hope >= least
            signs |= _entailment_signs(question, one) if is_open else _UNCHECKED
            yield Reading(index.excerpts[one.place], one.forms, _with_genre(question, signs))


def _with_genre(question: Question, signs: Features) -> Features:
    """Each genre weighs a sign in its own way, but for those that name a word: they are rare."""
    own = {f"{question.genre}, {name}": sign for name, sign in signs.items() if ":" not in name}
    return {**signs, **own}


def _passages(question: Question, index: ExcerptIndex, hits: Sequence[Hit]) -> Iterator[_Passage]:
    """The best sentences, each among its neighbours and after its heading."""
    seen: set[int] = set()
    left = _PASSAGES_IN_A_REPORT if question.genre == "report" else _PASSAGES
    for hit in candidates(question, hits):
        if hit.place in seen or not left:
            continue
        left -= 1
        places = index.around(hit.place, _PASSAGE_SIZE)
        seen.update(places)
        heading = hit.excerpt.heading
        text = f"{heading.text[:80].rstrip('.')}. " if heading else ""
        parts: list[tuple[int, int, int]] = []
        for place in places:
            excerpt = index.excerpts[place]
            own = excerpt.text if excerpt.lead and parts else excerpt.statement
            first, start = place, len(text)
            # Where all the items of a list are asked for, an answer may run over them.
            lead = question.several and excerpt.block.table is None and excerpt.lead
            if lead and parts and lead is index.excerpts[parts[-1][0]].lead:
                first, start, _ = parts.pop()
            parts.append((first, start, len(text) + len(own)))
            text += own + " "
        yield _Passage(text.rstrip(), parts)


def _read(question: Question, index: ExcerptIndex, passage: _Passage) -> list[_Marked]:
    [marked] = reader.mark(question.text, [passage.text])
    found = [
        (own, n)
        for n, (place, start, end) in enumerate(passage.parts)
        if index.excerpts[place].may_answer and (own := marked.likeliest(start, end))
    ]
    if not found:
        return []
    own, n = max(found, key=lambda pair: pair[0][0].margin)
    place, start, end = passage.parts[n]
    within = [replace(span, start=span.start - start, end=span.end - start) for span in own]
    forms = spans.forms(question, passage.text[start:end], within)
    value = forms[0].value if forms else None
    if not value or BLANK.search(value) or " | " in value:
        return []
    if lacks_qualifier(question, index, place, passage.text):
        return []
    premise = passage.text[passage.parts[n - 1][1] if n > 1 else 0 : end]
    return [_Marked(passage, place, own[0], value, forms, premise)]


def _margin_signs(marked: _Marked, others: Sequence[_Marked]) -> Features:
    span, own = marked.span, set(terms(marked.value))
    rivals = [other for other in others if own.isdisjoint(terms(other.value))]
    rival = max((other.span.margin for other in rivals), default=-20)
    return {
        "margin": max(-8, min(span.margin, 16)) / 4,
        "margin above 0": max(0, min(span.margin, 6)) / 4,
        "share": span.share,
        "share nearby": span.nearby,
        "rival": max(0, min(8, 4 + rival - span.margin)) / 4,
        "rival answers": rival > 0,
        "seconded": any(other.span.margin > 0 for other in others if other not in rivals),
    }


def _entailment_signs(question: Question, marked: _Marked) -> Features:
    """A reader overlooks a swapped name or an opposite, which an entailment model sees."""
    judged = entailment(marked.premise, answered(question.text, marked.value))
    return {
        "follows": math.exp(judged.follows),
        "follows odds": max(-8, min(8, judged.follows - judged.neutral)) / 4,
        "contradicts": math.exp(judged.contradicts),
        "contradicts odds": max(-10, judged.contradicts) / 4 + 1.5,
    }


def _value_signs(question: Question, value: str) -> Features:
    own, size = set(terms(value)), len(words(value))
    amounts = [figure for figure in figures(value) if figure.value not in years(value)]
    fits = {
        "date": bool(moments(value)[0] or years(value) or figures(value)),
        "period": any(periods(value)) or bool(moments(value)[0]),
        "amount": bool(amounts),
        "party": not value.islower(),
    }
    return {
        f"wants {question.wanted}": 1,
        "fits": fits.get(question.wanted) is True,
        "misfits": fits.get(question.wanted) is False,
        "repeats": len(own & question.terms) / max(1, len(own)),
        "only repeats": bool(own) and own <= question.terms,
        "length": math.log(size + 1),
        "figure": size < 6 and bool(amounts),
        "figure for several years": bool(amounts) and len(years(question.text)) > 1,
    }
