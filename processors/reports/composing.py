"""A verified report becomes an outline, and the outline becomes files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...schemas.analysis import Analysis
from ...schemas.evidence import Document
from ...schemas.outcome import Report
from ..analysis.checking import CHECKER, check_quotes, verify
from ..analysis.mode import Mode, mode_named
from ..outline import Amendments, Transcript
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


def render(
    report: Report, documents: list[Document], files: Mapping[str, Path]
) -> tuple[Report, dict[str, bytes]]:
    """The final report, and its files by name. The same inputs always give the same bytes.

    `evidence.jsonl` is not among them: it is a copy of what is stored.
    `files` holds every source and every picture, by SHA-256.
    """
    if report.mode and (analysis := report.analysis):
        if report.checker == CHECKER:
            verify(
                report.mode, documents, analysis, report.instruction, report.rules, report.questions
            )
        else:  # The task was paused, and resumed after an upgrade.
            check_quotes(documents, analysis)
        report = report.model_copy(update={"analysis": located(analysis, documents, files)})
    return report, {"report.json": report.to_bytes()} | compose(report, documents, files)


def compose(
    report: Report, documents: Sequence[Document], files: Mapping[str, Path]
) -> dict[str, bytes]:
    """The files for people to read."""
    mode = mode_named(report.mode or "")
    spoken_in = [mode.transcribed(report.analysis or Analysis(summary=""), d) for d in documents]
    outline = _outline(mode, report, spoken_in)
    shown = exhibits(cited_in(outline.sections), documents, files)
    made = {
        "report.md": markdown(report, outline),
        "report.html": page(report, outline, shown),
        **transcripts(mode, spoken_in),
    }
    is_amended = any(isinstance(one, Amendments) for one in outline.sections)
    if is_amended and len(documents) == 2 and all(map(fits_in_word, documents)):
        made["redline.docx"] = redline_docx(report, *documents)
    return made


def _outline(mode: Mode, report: Report, documents: Sequence[Document]) -> Outline:
    analysis = report.analysis or Analysis(summary="")
    names = source_names(report.sources)
    sources = listed(list(names.values()), 3)
    headline = mode.headline(report, analysis)
    title = headline if headline and len(headline) <= _LONGEST_TITLE else sources
    analyst = "without a model" if report.analyst == "extractive" else f"by {report.analyst}"
    done = "Read" if mode.evidence_only else f"Analysed {analyst}"
    byline = [] if all(name in title for name in names.values()) else [sources]
    byline.append(f"{done} on {report.created_at.date()}")
    transcribed = [
        Transcript("Transcript" if len(names) == 1 else f"Transcript of {names[d.id]}", blocks)
        for d in documents
        if mode.shows_transcript and (blocks := spoken(mode, d))
    ]
    unread = tuple(f"{source.name}: Not read" for source in report.sources)  # `gaps` says it.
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
        limitations=[line for line in analysis.limitations if not line.startswith(unread)],
        rejected=analysis.rejected,
        names=names,
        confidence=mode.confidence,
    )
