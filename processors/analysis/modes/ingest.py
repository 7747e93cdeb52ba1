"""Evidence only: nothing is analysed."""

from ....schemas.analysis import Analysis
from ....schemas.base import Model
from ....schemas.evidence import Document
from ....schemas.request import Request
from ..mode import Mode

NAME = "ingest"


class Data(Model):
    pass


def without_model(request: Request, documents: list[Document]) -> Analysis:
    blocks, pictures = _counts(documents)
    return Analysis(summary=f"Stored as evidence. Blocks of text: {blocks}; pictures: {pictures}.")


def _counts(documents: list[Document]) -> list[int]:
    return [sum(len(d.blocks) for d in documents), sum(len(d.pictures) for d in documents)]


MODE = Mode(
    title="Stored evidence",
    data=Data,
    without_model=without_model,
    evidence_only=True,
    totals=lambda documents, _: _counts(documents),
)
