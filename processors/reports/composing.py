"""A verified report becomes an outline, and the outline becomes files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path

from ...schemas.analysis import Analysis
from ...schemas.evidence import Block, Document
from ...schemas.outcome import Report
from ..analysis.checking import CHECKER, check_quotes, verify
from ..analysis.mode import Mode, mode_named
from ..outline import Amendments, Transcript
from ..stored import Data, weight
from .exhibits import exhibits
from .formatting import listed, source_names, unread_parts
from .html import page
from .locating import located
from .markdown import markdown
from .outline import Outline, cited_in
from .sections import sections
from .tracked import fits_in_word, redline_docx
from .transcripts import spoken, transcripts

_LONGEST_TITLE = 200
#: Of the transcripts in a report's page, in the units of `weight`: some thirty hours of speech.
_LONGEST_SHOWN = 24 * 2**20
_NOT_SHOWN = "The transcript is too long to show here. It is whole in the folder's own files."
_NO_REDLINE = "The versions are too long for Word to open, so there is no redline.docx."


def render(
    report: Report, documents: list[Document], files: Mapping[str, Path], spills: Path | None = None
) -> tuple[Report, dict[str, Data]]:
    """The final report, and its files by name. The same inputs always give the same bytes.

    `evidence.jsonl` is not among them: it is a copy of what is stored.
    `files` holds every source and every picture, by SHA-256. Long transcripts go into `spills`.
    """
    if report.mode and (analysis := report.analysis):
        if report.checker == CHECKER:
            verify(
                report.mode, documents, analysis, report.instruction, report.rules, report.questions
            )
        else:  # The task was paused, and resumed after an upgrade.
            check_quotes(documents, analysis)
        report = report.model_copy(update={"analysis": located(analysis, documents, files)})
    return report, {"report.json": report.to_bytes(), **compose(report, documents, files, spills)}


def compose(
    report: Report, documents: Sequence[Document], files: Mapping[str, Path], spills: Path | None
) -> dict[str, Data]:
    """The files for people to read."""
    mode = mode_named(report.mode or "")
    analysis = report.analysis or Analysis(summary="")
    said_in = {one.id: spoken(mode, mode.transcribed(analysis, one)) for one in documents}
    outline = _outline(mode, report, analysis, said_in if mode.shows_transcript else {})
    redline: dict[str, Data] = {}
    if len(documents) == 2 and any(isinstance(one, Amendments) for one in outline.sections):
        if all(map(fits_in_word, documents)):
            redline["redline.docx"] = redline_docx(report, *documents)
        else:
            outline = replace(outline, limitations=[*outline.limitations, _NO_REDLINE])
    shown = exhibits(cited_in(outline.sections), documents, files)
    return {
        "report.md": markdown(report, outline),
        "report.html": page(report, outline, shown),
        **transcripts(said_in, spills),
        **redline,
    }


def _outline(
    mode: Mode, report: Report, analysis: Analysis, said_in: Mapping[str, Sequence[Block]]
) -> Outline:
    names = source_names(report.sources)
    sources = listed(list(names.values()), 3)
    headline = mode.headline(report, analysis)
    title = headline if headline and len(headline) <= _LONGEST_TITLE else sources
    analyst = "without a model" if report.analyst == "extractive" else f"by {report.analyst}"
    done = "Read" if mode.evidence_only else f"Analysed {analyst}"
    byline = [] if all(name in title for name in names.values()) else [sources]
    byline.append(f"{done} on {report.created_at.date()}")
    transcribed = [
        Transcript("Transcript" if len(names) == 1 else f"Transcript of {names[source]}", blocks)
        for source, blocks in said_in.items()
        if blocks
    ]
    unread = tuple(f"{source.name}: Not read" for source in report.sources)  # `gaps` says it.
    limitations = [line for line in analysis.limitations if not line.startswith(unread)]
    if any(held > _LONGEST_SHOWN for held in accumulate(map(weight, chain(*said_in.values())))):
        transcribed, limitations = [], [*limitations, _NOT_SHOWN]
    return Outline(
        kicker=mode.title,
        title=title,
        byline=byline,
        instruction="" if report.instruction == title else report.instruction or "",
        summary=analysis.summary,
        sections=[*sections(mode, report, analysis), *transcribed],
        gaps=[
            f"{names.get(source, source)}: {words}." for source, words in unread_parts(report.gaps)
        ],
        limitations=limitations,
        rejected=analysis.rejected,
        names=names,
        confidence=mode.confidence,
    )
