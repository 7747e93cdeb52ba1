"""What the modes for pictures share."""

from collections.abc import Sequence

from ....schemas.analysis import Analysis, Finding
from ....schemas.base import Model
from ....schemas.evidence import Document
from ..citing import finding
from ..sentences import sentences

MOST_QUOTES = 50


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
