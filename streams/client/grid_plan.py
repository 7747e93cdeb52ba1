"""Which tasks fill a file's row.

A request that was sent before gets its stored outcome at once. So each file is sent the same
groups of questions that it was sent before, and one more request for those that are new.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import JsonValue

from ...processors.analysis.modes import extraction, question, review
from ...processors.reports.grid.cells import Result, fields_of
from ...processors.reports.grid.table import Cell
from ...schemas.errors import CitestreamError
from ...schemas.request import Question, Rule, Source
from ..settings import Settings
from .composing import Options, compose
from .grid_folder import Ledger

MODES = question.NAME, review.NAME, extraction.NAME

Asked = TypeVar("Asked", Question, Rule)


@dataclass(frozen=True)
class Part:
    """One task on a file."""

    options: Options
    columns: Sequence[Hashable]
    cells: Callable[[Result], list[Cell]]
    """One for each of `columns`."""


class Plan:
    """Notes in `ledger` each task that it plans."""

    def __init__(
        self,
        settings: Settings,
        options: Options,
        questions: list[Question],
        rules: list[Rule],
        schema: dict[str, JsonValue] | None,
        ledger: Ledger,
    ) -> None:
        self._settings, self._options, self._ledger = settings, options, ledger
        self._questions, self._rules, self._schema = questions, rules, schema
        self._fields = {} if schema is None else fields_of(schema)
        self.headings = {_column(one): one.text for one in (*questions, *rules)} | self._fields
        if not self.headings:
            raise CitestreamError("invalid_request", "A grid needs questions, rules or a schema.")

    def parts(self, path: Path, digest: str) -> list[Part]:
        source = Source(id="file", sha256=digest, name=path.name.encode(errors="replace").decode())

        def key(part: Part) -> str:
            """It changes with the file's name or content, the model and the version."""
            return compose(self._settings, [path], [source], self._options | part.options).id

        def was_sent(part: Part) -> bool:
            return key(part) in self._ledger.tasks

        parts = [
            *_grouped(self._questions, self._ledger.questions, _asking, was_sent),
            *_grouped(self._rules, self._ledger.rules, _reviewing, was_sent),
        ]
        if fields := [*self._fields]:
            options: Options = {"mode": extraction.NAME, "schema": self._schema}
            parts.append(Part(options, fields, partial(Result.values, paths=fields)))
        self._ledger.tasks.update(map(key, parts))
        return parts


def _grouped(
    wanted: list[Asked],
    groups: list[list[Asked]],
    task: Callable[[list[Asked]], Part],
    was_sent: Callable[[Part], bool],
) -> Iterator[Part]:
    """The earlier `groups` that are still of use, and the rest, which joins them."""
    for part in map(task, groups):
        others = [one for one in wanted if _column(one) not in part.columns]
        if others != wanted and was_sent(part):
            wanted = others
            yield part
    if wanted:
        if wanted not in groups:
            groups.append(wanted)
        yield task(wanted)


def _asking(questions: list[Question]) -> Part:
    cells = partial(Result.answers, questions=questions)
    return Part({"mode": question.NAME, "questions": questions}, [*map(_column, questions)], cells)


def _reviewing(rules: list[Rule]) -> Part:
    cells = partial(Result.verdicts, rules=rules)
    return Part({"mode": review.NAME, "rules": rules}, [*map(_column, rules)], cells)


def _column(asked: Question | Rule) -> Hashable:
    """Without its id, which changes when a line is put in above it."""
    return type(asked), asked.model_dump_json(exclude={"id"})
