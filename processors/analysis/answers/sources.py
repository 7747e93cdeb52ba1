"""Index some sources once, and ask them any number of questions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ....schemas.analysis import Finding
from ....schemas.evidence import Document
from ....schemas.request import AnswerType
from ...language.figures import figures
from ...language.tokens import is_english, terms
from ..citing import cited_by
from ..extractive.excerpts import Excerpt, excerpts, in_english
from ..extractive.ranking import FIRST_LOOK, ExcerptIndex, Hit
from ..verification.support import SupportChecker
from . import lists, prose, subject, values, yes_no
from .answer import Answer, Place
from .confidence import calibrated
from .contracts import Contract
from .intents import MEANT, Intent, intent
from .long_tables import Shortened, has_long_table
from .question import Genre, Question, is_question, parse
from .relevance import could_hold
from .spelling import Speller
from .tables.lookup import Tables

#: A table's answer, or a brief contract's, is so likely from here that no model reads the text.
SETTLED = 0.8
#: A clause that is less likely than this is not even listed.
_FAINT = 0.03
#: A clause that is this likely goes before the ranker's passages.
_LIKELY = 0.4
#: How many sentences the ranker reads in all when none of the first answers.
_SECOND_LOOK, _SECOND_LOOK_IN_A_REPORT = 20, 40
#: A contract of so few sentences is seldom worded as the clause finders know, so it is read too.
_BRIEF = 30
_LISTED = 5
_DISAGREE = "The sources give different answers. Both are listed: ask one source at a time."


@dataclass(frozen=True)
class Reply:
    answer: Answer | None
    findings: list[Finding]
    """The answer's own first, then the closest passages."""
    reason: str | None = None
    """Why there is no answer."""


class Sources:
    """Each index is built when a question first needs it."""

    def __init__(self, documents: Sequence[Document], whole: bool = True) -> None:
        """`whole` is false if rows were left out, so that nothing is worked out over a column."""
        self._documents = documents
        self._whole = whole

    @cached_property
    def _is_long(self) -> bool:
        return has_long_table(self._documents)

    @cached_property
    def _excerpts(self) -> list[list[Excerpt]]:
        return [excerpts(document) for document in self._documents]

    @cached_property
    def _all(self) -> list[Excerpt]:
        return [excerpt for own in self._excerpts for excerpt in own]

    @property
    def size(self) -> int:
        """In sentences."""
        return len(self._all)

    @cached_property
    def _contracts(self) -> list[Contract]:
        return [Contract(own) for own in self._excerpts]

    @cached_property
    def index(self) -> ExcerptIndex:
        return ExcerptIndex(self._all)

    @cached_property
    def tables(self) -> Tables:
        return Tables(self._documents, self._whole)

    @cached_property
    def _checker(self) -> SupportChecker:
        return SupportChecker(self._documents, instruction=None, rules=None)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(excerpt.text for excerpt in self._all)

    @cached_property
    def _is_english(self) -> bool:
        return in_english(self._all)

    @cached_property
    def _genre(self) -> Genre:
        return subject.genre(self._all)

    @cached_property
    def _own_name(self) -> re.Pattern[str] | None:
        is_report = self._genre == "report" and len(self._documents) == 1
        return (
            subject.own_name(self._all)
            if is_report and not self._contracts[0].is_contract
            else None
        )

    @cached_property
    def _each(self) -> dict[str, "Sources"]:
        return {one.id: Sources([one], self._whole) for one in self._documents}

    def ask(self, text: str, wanted: AnswerType | None = None) -> Reply:
        """Another source that comes close is asked alone. If it differs, neither answers."""
        reply = self._ask(text, wanted)
        if not (reply.answer and reply.answer.value):
            return reply
        own = reply.answer.finding
        cited = {citation.source_id for citation in cited_by(own)}
        close = dict.fromkeys(found.source_id for found in reply.findings)
        for source in (one for one in close if one not in cited):
            rival = self._each[source].ask(text, wanted).answer
            if rival and rival.value and not values.agree(reply.answer.value, rival.value):
                return Reply(None, [own, rival.finding], _DISAGREE)
        return reply

    def _ask(self, text: str, wanted: AnswerType | None) -> Reply:
        if self._is_long:
            return self._ask_shortened(text, wanted)
        if not self._all:
            return Reply(None, [], "The sources hold no text to answer from.")
        if not (self._is_english and is_english(text) and (wanted or is_question(text))):
            return self._rank(text)
        best, closest = self.weigh(self.parse(text, wanted))
        best = best if best and self._is_supported(best) else None
        if best and best.is_given:
            value = lists.split(best.value) if best.value and wanted == "list" else best.value
            confidence = calibrated(best, self._genre, self.size)
            return _reply(replace(best, value=value, confidence=confidence), closest)
        return _reply(None, closest, [best.finding] if best and best.is_plausible else [])

    def parse(self, text: str, wanted: AnswerType | None = None) -> Question:
        own = self._own_name.sub("the company", text) if self._own_name else text
        return parse(self._speller.mended(own), wanted, self._genre)

    def matching(self, text: str, most: int) -> list[Place]:
        """The blocks of the sentences whose words match best, best first."""
        if self._is_long:
            short = Shortened(self._documents, text)
            places = Sources(short.documents).matching(text, most)
            return [(source, short.index(source, block)) for source, block in places]
        closest = self.index.closest(text, most, least=0)
        return [(piece.document.id, piece.block.index) for e in closest for piece in e.pieces]

    def _ask_shortened(self, text: str, wanted: AnswerType | None) -> Reply:
        short = Shortened(self._documents, text)
        reply = Sources(short.documents, whole=False)._ask(text, wanted)
        given = reply.answer and replace(reply.answer, finding=short.restored(reply.answer.finding))
        return Reply(given, list(map(short.restored, reply.findings)), reply.reason)

    def weigh(self, question: Question) -> tuple[Answer | None, list[Excerpt]]:
        """The likeliest answer, however unlikely, and the closest passages. Cheap ways go first."""
        contracts = [contract for contract in self._contracts if contract.is_contract]
        meant = _intent(question) if contracts else None
        clauses = self._clauses(contracts, meant)
        tabled = self.tables.answer(question)
        answers = [tabled]
        if meant and meant.is_meant:
            found = _likeliest([contract.answer(question, meant) for contract in contracts])
            answers.append(found and self._second_opinion(question, meant.kind, found, clauses))
            # A contract that lacks the clause has only look-alikes for a reader to offer.
            is_final = len(contracts) == len(self._contracts) and self.size > _BRIEF
            # The reader would give the parties as one phrase.
            has_parties = meant.kind == "parties" and found and found.value
            best = _likeliest(answers)
            least = SETTLED if self.size <= _BRIEF and not has_parties else 0
            if is_final or (best and best.is_given and (best.confidence or 0) >= least):
                return best, clauses
        if tabled and (tabled.confidence or 0) >= SETTLED:
            return _likeliest(answers), self.index.closest(question.text, _LISTED)
        hits = self.look(question, clauses)
        way = yes_no if question.wanted == "yes-no" else prose
        read = way.answer(question, self.index, hits)
        answers.append(_against(read, tabled) if read and tabled else read)
        listed = self.index.listed(question.text, hits, FIRST_LOOK)
        return _likeliest(answers), [hit.excerpt for hit in listed]

    def look(self, question: Question, also: Sequence[Excerpt] = ()) -> list[Hit]:
        """The ranker reads the best matches of words, and the best that have the right form."""
        most = _SECOND_LOOK_IN_A_REPORT if self._genre == "report" else _SECOND_LOOK
        closest = self.index.closest(question.text, most, least=0)
        fitting = [excerpt for excerpt in closest if could_hold(question, excerpt)]
        return self.index.look(question.text, [*also, *fitting[:_LISTED]], (FIRST_LOOK, most))

    def _is_supported(self, answer: Answer) -> bool:
        """A value that is cut from the middle of a figure would fail the whole task's check."""
        found, cited = answer.finding, cited_by(answer.finding)
        if found.formula and self._checker.formula_fault(found.formula, cited):
            return False
        texts = [found.statement, answer.value or ""]
        return not self._checker.lacking(texts, cited, formula=found.formula)

    def _second_opinion(
        self, question: Question, kind: str, found: Answer, clauses: list[Excerpt]
    ) -> Answer:
        """The reader finds a name in a clause, and bears out a value that is in doubt."""
        if not found.value and found.is_given and _wants_a_name(question, kind):
            name = prose.value_in(question, found.finding.statement) or ""
            # Where the name is withheld, the reader marks "the laws of [***]".
            is_named = "[" not in name and set(terms(name)) - question.terms - set(terms(kind))
            return replace(found, value=name if is_named else None)
        if not found.value or question.wanted == "yes-no" or found.is_given:
            return found
        hits = self.look(question, clauses) if found.is_plausible else []
        read = prose.answer(question, self.index, hits, alone=False)
        if (
            read
            and read.value
            and found.value in read.value
            and read.finding.quote == found.finding.quote
        ):
            doubt = (1 - (found.confidence or 0)) * (1 - (read.confidence or 0))
            return replace(found, confidence=1 - doubt)
        return found

    def _clauses(
        self, contracts: Sequence[Contract], meant: Intent | None, least: float = _FAINT
    ) -> list[Excerpt]:
        if meant is None or meant.near < MEANT:
            return []
        found = [clause for contract in contracts for clause in contract.clauses.find(meant.kind)]
        found.sort(key=lambda clause: -clause.probability)
        return [clause.excerpt for clause in found[:_LISTED] if clause.probability > least]

    def _rank(self, text: str) -> Reply:
        """For keywords, statements and other languages, which no fitted model was made for."""
        contracts = [contract for contract in self._contracts if contract.is_contract]
        clauses = self._clauses(contracts, intent(text), _LIKELY)[:2] if contracts else []
        hits = self.index.search(text)
        ranked = [hit.excerpt for hit in hits if hit.answers and hit.excerpt.may_answer]
        # The words of a statement choose better than its kind does, if they too find the clause.
        leading = [*(e for e in ranked[:1] if e in clauses), *clauses[:1], *ranked[:1], *clauses]
        answer = Answer(leading[0].finding(), None) if ranked else None
        return _reply(answer, list(dict.fromkeys([*leading, *(hit.excerpt for hit in hits)])))


def _intent(question: Question) -> Intent | None:
    """The scene that a question sets counts only where the question alone names no clause."""
    alone = intent(question.asking)
    return alone if alone and alone.is_meant else intent(question.text)


def _likeliest(answers: Sequence[Answer | None]) -> Answer | None:
    return max(
        filter(None, answers), key=lambda one: (one.is_given, one.confidence or 0), default=None
    )


def _wants_a_name(question: Question, kind: str) -> bool:
    """Of the parties, one name would pass for them all."""
    asks_who = kind != "parties" and question.asking.lower().startswith("who")
    return asks_who or (kind == "governing-law" and question.wanted == "text")


def _against(read: Answer, tabled: Answer) -> Answer:
    """A figure in the text is only as likely as it is that the table's other figure is wrong."""
    ours, theirs = ({abs(f.value) for f in figures(one.value or "")} for one in (read, tabled))
    scaled = {figure * 1000**power for figure in theirs for power in range(4)}
    # The text rounds what the table gives in thousands.
    if not (ours and theirs) or any(abs(a - b) <= b / 20 for a in ours for b in scaled):
        return read
    return replace(read, confidence=(read.confidence or 0) * (1 - (tabled.confidence or 0)))


def _reply(
    answer: Answer | None, closest: Sequence[Excerpt], first: Sequence[Finding] = ()
) -> Reply:
    places: dict[tuple[str, int | None, int | None], Finding] = {}
    own = [answer.finding] if answer else first
    for found in (*own, *(excerpt.finding() for excerpt in closest[:_LISTED])):
        places.setdefault((found.source_id, found.block, found.start), found)
    findings = list(places.values())[:_LISTED]
    if answer:
        return Reply(answer, findings)
    if findings:
        return Reply(
            None, findings, "No passage clearly answers the question. The closest are listed."
        )
    return Reply(None, [], "No passage was found that bears on the question.")
