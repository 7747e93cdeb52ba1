"""An analysis becomes a folder of reports, and such a folder is checked again."""

from collections.abc import Mapping
from pathlib import Path

from ...schemas.evidence import Document
from ...schemas.outcome import Report
from .folder import Checked, verify_folder

__all__ = ["Checked", "render", "verify_folder"]


def render(
    report: Report, documents: list[Document], files: Mapping[str, Path]
) -> tuple[Report, dict[str, bytes]]:
    """The final report, and its files by name. The same inputs give the same bytes."""
    return report, {
        "report.json": report.to_bytes(),
        "evidence.jsonl": b"".join(document.to_bytes() + b"\n" for document in documents),
    }
