"""Answer a question that asks for a kind of clause."""

import re
from collections.abc import Sequence
from functools import cached_property

from ...language.figures import figures
from ...language.tokens import terms, vocabulary
from ..citing import finding
from ..extractive.excerpts import Excerpt, supported
from . import parties
from .answer import Answer
from .clauses import Clause, Clauses
from .intents import Intent
from .lists import items_under
from .question import Question
from .values import BLANK, FORMS, only_figure, pick

#: How likely a second clause of the kind must be to be cited too, and to give the value.
_ALSO, _ALSO_VALUED = 0.25, 0.5
#: A clause is given from this probability.
_THRESHOLD = 0.6
#: A form that leaves these blank does not give them.
_DATES = ("agreement-date", "effective-date")
#: A question may call any contract by these words.
_GENERIC = vocabulary("agreement contract nda party parties document")
_CONTRACT = re.compile(
    r"\b(?:this|the) (?:\w+ )?(?:agreement|contract|lease|deed|nda)\b|\bthese terms\b", re.I
)
_MUTUAL = re.compile(
    r"\b(?:either|neither|each|both|any|no|a|the|other) (?:of the )?part[yi]", re.I
)
_DEFINED = re.compile(r"(?<=\b[Tt]he )[A-Z][a-z]+|(?<=[\"“])[A-Z][a-z]+(?=[\"”])")
_ASKER = re.compile(r"\b(?:we|i|us|our|they)\b", re.IGNORECASE)
#: Clauses that commonly bind one side only, so that yes or no depends on who asks.
_ONE_SIDED = vocabulary(
    """termination-for-convenience audit non-compete no-solicit-staff no-solicit-customers
    anti-assignment insurance liability-cap non-disparagement exclusivity"""
)


class Contract:
    """One source, read as a contract."""

    def __init__(self, excerpts: Sequence[Excerpt]) -> None:
        self._excerpts = list(excerpts)
        self._text = " ".join(excerpt.text for excerpt in excerpts)

    @cached_property
    def is_contract(self) -> bool:
        """Whether it speaks of itself as one, as a report that mentions contracts does not."""
        mentions = _CONTRACT.findall(self._text)
        # An annual report may have a contract attached, so the opening counts most.
        opening = _CONTRACT.findall(self._text[: max(8000, len(self._text) // 3)])
        return bool(opening) and len(mentions) > len(self._excerpts) / 30

    @cached_property
    def clauses(self) -> Clauses:
        return Clauses(self._excerpts)

    def answer(self, question: Question, intent: Intent) -> Answer | None:
        """The likeliest clause that is about all that the question names."""
        named = self._named(question, intent)
        found = [c for c in self.clauses.find(intent.kind) if self._covers(c.excerpt, named)]
        if not found:
            return None
        # A wording that is far from any example may have been misread.
        doubt = min(1.0, 0.6 + intent.probability / 2)
        best = found[0]._replace(probability=found[0].probability * doubt)
        if intent.kind == "parties":
            return self._parties(best)
        likely = [best.excerpt, *(c.excerpt for c in found[1:2] if c.probability > _ALSO)]
        if question.wanted == "yes-no":
            sided = intent.kind in _ONE_SIDED and not _MUTUAL.search(best.excerpt.statement)
            # "Does Texas law apply?" is not settled by there being a clause on the law.
            unsure = bool(named) and intent.kind in FORMS
            unsure |= sided and bool(named or _ASKER.search(question.text))
            return _answer(likely, best.probability, None if unsure else intent.means)
        if intent.kind in FORMS:
            second = [c.excerpt for c in found[1:2] if c.probability > _ALSO_VALUED]
            for excerpt in (best.excerpt, *second):
                if value := pick(intent.kind, excerpt.text):
                    return _answer([excerpt, *likely], best.probability, value)
        if intent.kind in _DATES and BLANK.search(best.excerpt.block.text):
            return None
        if items := items_under(best.excerpt, self._excerpts):
            return _answer([best.excerpt, *items], best.probability, None, whole=True)
        return _answer(likely, best.probability, only_figure(intent.kind, best.excerpt.text))

    def _parties(self, clause: Clause) -> Answer:
        kept = parties.named(self._excerpts, clause.excerpt, self._text)
        clarity = parties.clarity(kept)
        value = "; ".join(party.name for party in kept) if clarity > parties.CLEAR else None
        cited = [party.line for party in kept] or [clause.excerpt]
        # Two clear names bear out a sentence that the clause finder is unsure of.
        confidence = clause.probability + clause.probability * (1 - clause.probability) * clarity
        return _answer(cited, confidence if kept else confidence / 2, value, whole=True)

    def _named(self, question: Question, intent: Intent) -> list[str]:
        """The names, figures and defined terms by which a question narrows its kind."""
        defined = [word for word in re.findall(r"\w+", question.text) if word in self._defined]
        stated = [
            (question.text[f.start : f.end], f) for f in figures(question.text) if not f.loose
        ]
        # The "two" of "the two sides" narrows nothing, as that of "two years" does.
        numbers = [text for text, f in stated if f.unit or not intent.is_usual(text)]
        return numbers + [
            word
            for word in (*question.names, *defined)
            if word.lower() not in _GENERIC and not intent.is_usual(word)
        ]

    @cached_property
    def _defined(self) -> set[str]:
        """What the contract calls its parties, in lower case."""
        opening = set(_DEFINED.findall(self._text[:3000]))
        return {name.lower() for name in opening if f"{name} shall" in self._text}

    def _covers(self, excerpt: Excerpt, named: Sequence[str]) -> bool:
        """A name in the contract's opening lines may just say which contract is meant."""
        own = set(terms(excerpt.statement))
        missing = [word for word in named if not own.issuperset(terms(word))]
        if not missing:
            return True
        opening = set(terms(self._text[:1500]))
        is_one_sided = not _MUTUAL.search(excerpt.statement) and own & set(
            terms(" ".join(self._defined))
        )
        return all(
            opening.issuperset(terms(word)) and not (is_one_sided and word.lower() in self._defined)
            for word in missing
        )


def _answer(
    excerpts: Sequence[Excerpt], confidence: float, value: str | None, whole: bool = False
) -> Answer:
    """The first excerpt is stated, or with `whole` all of them. The others are cited after it."""
    excerpts = list(dict.fromkeys(excerpts))
    mains, rests = zip(*((main, rest) for main, *rest in (e.cite() for e in excerpts)), strict=True)
    cited = list(mains)
    cited += [citation for rest in rests for citation in rest if citation not in cited]
    statement = " ".join(e.text for e in excerpts) if whole else excerpts[0].statement
    found = finding(supported(statement, cited, excerpts), cited)
    return Answer(found, confidence, value, _THRESHOLD, "clause")
