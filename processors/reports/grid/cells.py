"""The cells that a task's result gives: one for each question, rule or field of a schema."""

from collections.abc import Sequence
from dataclasses import replace

from ....schemas.analysis import Citation
from ....schemas.evidence import Document
from ....schemas.outcome import Report
from ....schemas.request import Question, Rule
from ...analysis.citing import distinct
from ...analysis.modes import extraction, question, review
from ...analysis.prompting.form import Leaf, Path, leaves_of, pointer
from ...structure import Structure
from ..context import context, in_view
from ..formatting import unread_parts
from .table import NOT_FOUND, Cell, Quote, State

#: An answer is marked as doubtful below this confidence.
SURE = 0.8
#: Characters of context on each side of a quote. A grid holds thousands of quotes.
_AROUND = 200

_NOT_IN_WHAT_WAS_READ = Cell("not found in what was read", "doubtful", "Not all of it was read.")
_STATES: dict[str, State] = {"passed": "found", "needs-review": "doubtful"}


class Result:
    """A completed task on one file."""

    def __init__(self, report: Report, document: Document) -> None:
        assert report.analysis
        self._data, self._analyst = report.analysis.data, report.analyst
        self._document, self._structure = document, Structure(document.blocks)
        self._is_in_view = in_view(document)
        unread = "; ".join(words for _, words in unread_parts(document.gaps))
        empty = "" if document.blocks else "No text was found in the file."
        self.note = f"Not read: {unread}." if unread else empty
        self._absent = _NOT_IN_WHAT_WAS_READ if self.note else NOT_FOUND

    def answers(self, questions: Sequence[Question]) -> list[Cell]:
        answers = {one.id: one for one in question.Data.model_validate(self._data).answers or ()}
        return [self._answer(answers[asked.id]) for asked in questions]

    def verdicts(self, rules: Sequence[Rule]) -> list[Cell]:
        data = review.Data.model_validate(self._data)
        rulings = [*((i, i.type) for i in data.issues), *((p, "passed") for p in data.passed)]
        cells = {
            ruling.rule: Cell(
                review.LABELS[result].lower(),
                _STATES.get(result, "adverse"),
                ruling.explanation,
                quotes=self._quotes(ruling.citations),
            )
            for ruling, result in rulings
        }
        return [cells[rule.id] for rule in rules]

    def values(self, paths: Sequence[Path]) -> list[Cell]:
        data = extraction.Data.model_validate(self._data)
        fields = {field.path: field for field in data.fields}
        columns: dict[Path, list[tuple[Path, Leaf, extraction.Field]]] = {
            path: [] for path in paths
        }
        for at, leaf in leaves_of(data.value):
            for path in paths:
                if at[: len(path)] == path:
                    columns[path].append((at[len(path) :], leaf, fields[pointer(at)]))
        return [self._value(leaves) for leaves in columns.values()]

    def _answer(self, own: question.Answered) -> Cell:
        if own.answer is None:
            unsupported = own.reason == question.UNSUPPORTED
            doubted = replace(self._absent, state="doubtful", remark=question.UNSUPPORTED)
            return doubted if unsupported else self._absent
        remark = f"Computed as {own.formula}" if own.formula else ""
        cell = self._found(own.value or own.answer, own.confidence, own.citations, remark)
        if own.confidence is None and self._analyst == "extractive":
            return replace(cell, state="doubtful", remark="The closest passage. It may not answer.")
        return cell

    def _value(self, leaves: Sequence[tuple[Path, Leaf, extraction.Field]]) -> Cell:
        if not leaves:
            return self._absent
        items: dict[Path, list[str]] = {}
        for path, leaf, _ in leaves:
            shown = ("yes" if leaf else "no") if isinstance(leaf, bool) else str(leaf)
            label = f"{path[-1]}: " if path and isinstance(path[-1], str) else ""
            items.setdefault(path[:1], []).append(label + shown)
        fields = [field for *_, field in leaves]
        return self._found(
            "; ".join(", ".join(parts) for parts in items.values()),
            min(
                (field.confidence for field in fields if field.confidence is not None), default=None
            ),
            [citation for field in fields for citation in field.citations],
        )

    def _found(
        self, text: str, confidence: float | None, citations: Sequence[Citation], remark: str = ""
    ) -> Cell:
        state = "doubtful" if confidence is not None and confidence < SURE else "found"
        return Cell(text, state, remark, confidence, self._quotes(citations))

    def _quotes(self, citations: Sequence[Citation]) -> list[Quote]:
        return [
            Quote(one, context(self._document, self._structure, one, self._is_in_view, _AROUND))
            for one in distinct(citations)
        ]
