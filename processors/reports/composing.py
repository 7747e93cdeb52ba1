"""A verified report becomes an outline, and the outline becomes files."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ...schemas.analysis import Analysis
from ...schemas.evidence import Document, Gap
from ...schemas.outcome import Report
from .exhibits import exhibits
from .formatting import place, source_names
from .html import page
from .markdown import markdown
from .outline import Outline, Transcript, cited_in
from .sections import sections
from .transcripts import spoken, transcripts

_KINDS = {
    "document-parsing": "Summary",
    "document-comparison": "Comparison",
    "document-review": "Review",
    "image-understanding": "Image analysis",
    "chart-understanding": "Chart analysis",
    "audio-transcription": "Transcription",
    "video-understanding": "Video analysis",
    "meeting-notes": "Meeting notes",
    "question": "Question",
    "extraction": "Extraction",
    "ingest": "Stored evidence",
}
_LONGEST_TITLE = 200
_MOST_GAPS = 50


def stored(report: Report, documents: Sequence[Document]) -> dict[str, bytes]:
    """The files for programs to read."""
    evidence = b"".join(document.to_bytes() + b"\n" for document in documents)
    return {"report.json": report.to_bytes(), "evidence.jsonl": evidence}


def compose(
    report: Report, documents: Sequence[Document], files: Mapping[str, Path]
) -> dict[str, bytes]:
    """The files for people to read."""
    outline = _outline(report, documents)
    shown = exhibits(cited_in(outline.sections), documents, files)
    return {
        "report.md": markdown(report, outline),
        "report.html": page(report, outline, shown),
        **transcripts(report.mode, documents),
    }


def _outline(report: Report, documents: Sequence[Document]) -> Outline:
    analysis = report.analysis or Analysis(summary="")
    names = source_names(report.sources)
    listed = _listed(list(names.values()), 3)
    if report.mode == "document-comparison":
        listed = " → ".join(names.values())
    headline = report.instruction if report.mode == "question" else analysis.data.get("subject")
    title = headline if isinstance(headline, str) and len(headline) <= _LONGEST_TITLE else listed
    analyst = "without a model" if report.analyst == "extractive" else f"by {report.analyst}"
    done = "Read" if report.mode == "ingest" else f"Analysed {analyst}"
    byline = [listed, f"{done} on {report.created_at.date()}"]
    transcribed = [
        Transcript("Transcript" if len(names) == 1 else f"Transcript of {names[d.id]}", blocks)
        for d in documents
        if report.mode == "audio-transcription" and (blocks := spoken(report.mode, d))
    ]
    return Outline(
        kicker=_KINDS.get(report.mode or "", "Report"),
        title=title,
        byline=[part for part in byline if part != title],
        instruction="" if report.instruction == title else report.instruction or "",
        summary=analysis.summary,
        sections=[*sections(report, analysis), *transcribed],
        gaps=list(_gaps(report.gaps, names)),
        limitations=analysis.limitations,
        rejected=analysis.rejected,
        names=names,
    )


def _gaps(gaps: Sequence[Gap], names: Mapping[str, str]) -> Iterator[str]:
    places: dict[tuple[str, str], list[str]] = defaultdict(list)
    for gap in gaps:
        places[gap.source_id, gap.code].append(place(gap.location))
    for (source, code), where in places.items():
        reason = code.replace("_", " ")
        yield f"{names.get(source, source)}: {_listed(where, _MOST_GAPS)} ({reason})."


def _listed(items: Sequence[str], most: int) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
