"""Lists the open tasks that say `due:2027-03-09`, the earliest first."""

import re
from collections.abc import Iterator

from citestream.processors.analysis.citing import cite, finding
from citestream.processors.analysis.mode import Mode
from citestream.processors.outline import Row, Section, Table
from citestream.schemas import Analysis, Citation, Report, Request
from citestream.schemas.base import Model
from citestream.schemas.evidence import Document

DUE = re.compile(r"\bdue:(\d{4}-\d\d-\d\d)")


class Deadline(Model):
    due: str
    citations: list[Citation]


class Data(Model):
    deadlines: list[Deadline]


def analyse(request: Request, documents: list[Document]) -> Analysis:
    deadlines = [
        Deadline(due=due[1], citations=[cite(document, block)])
        for document in documents
        for block in document.blocks
        if block.kind != "note" and (due := DUE.search(block.text))
    ]
    deadlines.sort(key=lambda deadline: deadline.due)
    return Analysis(
        summary=f"Deadlines: {len(deadlines)}.",
        data=Data(deadlines=deadlines).model_dump(mode="json"),
        findings=[finding(one.citations[0].quote, one.citations) for one in deadlines],
    )


def sections(report: Report, analysis: Analysis) -> Iterator[Section]:
    deadlines = Data.model_validate(analysis.data).deadlines
    yield Table("Earliest first", ["Due"], [Row([one.due], one.citations) for one in deadlines])


MODE = Mode(title="Deadlines", data=Data, without_model=analyse, sections=sections)
