"""Grids made with no services, from answers that a test dictates."""

from citestream.processors.analysis.citing import cite
from citestream.processors.reports.grid.cells import Result
from citestream.processors.reports.grid.table import Row
from citestream.schemas.analysis import Analysis
from citestream.schemas.request import Question
from tests.support.reporting import report_of


def result(source, data, **fields):
    return Result(
        report_of("question", [source], Analysis(summary="", data=data), **fields), source
    )


def answer(source, block, value=None, confidence=0.95):
    cited = source.blocks[block]
    given = {"answer": cited.text, "value": value, "confidence": confidence}
    return given | {"citations": [cite(source, cited).model_dump(mode="json")]}


def row(name, source, *answers, **fields):
    """Each of `answers` comes from `answer`, or is None."""
    numbered = [{"id": str(n), "answer": None} | (own or {}) for n, own in enumerate(answers)]
    made = result(source, {"answer": None, "answers": numbered}, **fields)
    return Row(
        name, made.answers([Question(id=own["id"], text="?") for own in numbered]), made.note
    )
