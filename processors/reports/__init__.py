"""An analysis becomes a folder of reports, and such a folder is checked again."""

from collections.abc import Mapping
from pathlib import Path

from ...schemas.evidence import Document
from ...schemas.outcome import Report
from .check.folder import Checked, verify_folder

__all__ = ["Checked", "render", "verify_folder"]


def render(
    report: Report, documents: list[Document], files: Mapping[str, Path]
) -> tuple[Report, dict[str, bytes]]:
    """The final report, and its files by name. The same inputs always give the same bytes.

    `files` holds every source and every picture, by SHA-256.
    """
    from ..analysis import verify
    from .composing import compose, stored
    from .locating import located

    if report.mode and report.analysis:
        verify(report.mode, documents, report.analysis, report.instruction, report.rules)
        report = report.model_copy(update={"analysis": located(report.analysis, documents, files)})
    return report, stored(report, documents) | compose(report, documents, files)
