"""What the modes for pictures share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ....schemas.analysis import Analysis, Finding
from ....schemas.base import Model
from ....schemas.evidence import Document
from ..citing import finding
from ..prompting.shapes import CitableGroup, Sight
from ..prompting.source_lines import everything
from ..sentences import sentences

if TYPE_CHECKING:
    from ..prompting.session import Session

MOST_QUOTES = 50


async def pictures_first(session: "Session") -> list[CitableGroup]:
    """The pictures without their OCR text, and the text of sources that have no picture."""
    passages = await everything(session.documents, session.sights, session.runtime)
    lines = [line for passage in passages for line in passage if not isinstance(line, str)]
    pictured = {line.document.id for line in lines if isinstance(line, Sight)}
    return [[x] for x in lines if isinstance(x, Sight) or x.document.id not in pictured]


def quoted(documents: Sequence[Document], data: Model) -> Analysis:
    """All that can be said with no model and `"use": "text"`: the text that was found."""
    found = [sentence for document in documents for sentence in sentences(document)]
    findings: list[Finding] = [finding(s.text, [s.cite()]) for s in found[:MOST_QUOTES]]
    limitations = ["Without a vision model, nothing is said of what the pictures show."]
    if len(found) > len(findings):
        limitations.append(f"Only the first {len(findings)} sentences are quoted.")
    return Analysis(
        summary="The text that was found is quoted." if found else "No text was found.",
        data=data.model_dump(mode="json"),
        findings=findings,
        limitations=limitations,
    )
