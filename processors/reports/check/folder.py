"""Checks a saved report folder, with no services.

Hashes only catch accidents, since whoever edits a file can edit its hash. So each file is also
derived again from the one before it: originals, evidence, citations, then the readable reports.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from ....schemas.analysis import Analysis
from ....schemas.base import Model
from ....schemas.errors import CitestreamError, explain
from ....schemas.evidence import Document
from ....schemas.outcome import Outcome, Report, SourceSummary
from ...analysis import citations
from ...analysis.checking import CHECKER, check_quotes, verify
from ...analysis.mode import MODES
from ..versions import generator, plugin_of
from .faults import Note, altered
from .rereading import reread
from .rerendering import check_boxes, rerender, writer

M = TypeVar("M", bound=Model)

_ALWAYS = ("report.json", "report.md", "report.html", "evidence.jsonl")
#: What an outcome leaves to report.json when it is too big for the broker.
_SHEDDABLE = ("analysis", "instruction", "rules", "questions", "gaps")


@dataclass(frozen=True)
class Checked:
    """How much was checked."""

    files: int
    citations: int
    originals: int
    reread: int
    """Sources whose evidence was read again from the original, and found the same."""
    notes: tuple[str, ...]
    """What could not be checked, and why."""
    is_doubted: bool
    """Whether a note gives cause to look: see `Note.is_doubt`."""

    @property
    def verdict(self) -> str:
        return "partly verified" if self.is_doubted else "verified"

    @property
    def extent(self) -> str:
        """Whoever alters a folder can make it claim a reason for a note, so a note qualifies it."""
        return (
            f"{self.citations} citations, {self.files} files and {self.originals} originals "
            f"({self.reread} read again){', except as noted' if self.notes else ''}"
        )


def verify_folder(folder: Path, originals: Sequence[Path] = ()) -> Checked:
    """Raise unless the folder is unaltered. Each of `originals` must be one of its sources."""
    outcome = _parsed(Outcome, "outcome.json", _content(folder / "outcome.json"))
    saved = _artifacts(folder, outcome)
    report = _parsed(Report, "report.json", saved["report.json"])
    _compare(outcome, report)
    documents = _evidence(saved["evidence.jsonl"], report)
    files = _originals(folder, report.sources, originals)
    if not (report.mode and report.analysis):
        raise altered("report.json", "it holds no analysis")
    written_by = writer(saved)
    notes = _check_analysis(report, report.analysis, documents, written_by)
    cited = list(citations(report.analysis))
    same: set[str] = set()
    for document in documents:
        if why := reread(document, files[document.sha256], cited):
            text = f"The evidence of {document.name} was not compared in full with its original"
            notes.append(Note(f"{text}: {why.text}.", why.is_doubt))
        else:
            same.add(document.id)
    if written_by != generator(report.mode) or report.mode not in MODES:
        text = (
            f"{written_by} wrote this folder, and this is {generator(report.mode)}. So report.md, "
            "report.html and the other files for people were checked by their hashes only."
        )
        notes.append(Note(text))
    else:
        check_boxes(report.analysis, documents, files, same)
        notes += map(Note, rerender(report, documents, files, saved))
    texts, is_doubted = tuple(note.text for note in notes), any(note.is_doubt for note in notes)
    return Checked(len(saved), len(cited), len(files), len(same), texts, is_doubted)


def _check_analysis(
    report: Report, analysis: Analysis, documents: list[Document], written_by: str
) -> list[Note]:
    """Quotes must always hold. Statements that fail rules newer than theirs are only in doubt."""
    mode, doubt = report.mode or "", None
    try:
        if mode not in MODES or plugin_of(written_by) != plugin_of(generator(mode)):
            doubt = f"the version of mode {mode} that wrote them is not installed"
        else:
            verify(mode, documents, analysis, report.instruction, report.rules, report.questions)
    except CitestreamError as error:
        if report.checker == CHECKER:
            raise _disagreement(error) from error
        doubt = (
            f"they were written for version {report.checker or 1} of the rules, and do not all "
            f"meet version {CHECKER}"
        )
    if not doubt:
        return []
    try:
        check_quotes(documents, analysis)
    except CitestreamError as error:
        raise _disagreement(error) from error
    return [Note(f"The statements were not confirmed against their quotes: {doubt}.", True)]


def _disagreement(error: CitestreamError) -> CitestreamError:
    return CitestreamError("report_altered", f"report.json and evidence.jsonl disagree. {error}")


def _artifacts(folder: Path, outcome: Outcome) -> dict[str, bytes]:
    if outcome.status != "completed":
        message = f"outcome.json says that the task is {outcome.status}, so it has no report."
        raise CitestreamError("report_incomplete", message)
    saved: dict[str, bytes] = {}
    for artifact in outcome.artifacts:
        if Path(artifact.file).name != artifact.file:
            raise altered("outcome.json", "it lists a file outside the folder")
        content = saved[artifact.file] = _content(folder / artifact.file)
        if (hashlib.sha256(content).hexdigest(), len(content)) != (artifact.sha256, artifact.bytes):
            raise altered(artifact.file, "its SHA-256 or size is not the one in outcome.json")
    for name in _ALWAYS:
        if name not in saved:
            raise altered("outcome.json", f"it does not list {name}")
    return saved


def _compare(outcome: Outcome, report: Report) -> None:
    reference = outcome.analysis_ref
    if reference and (reference.file != "report.json" or reference not in outcome.artifacts):
        raise altered("outcome.json", "its `analysisRef` is not report.json")
    for name, field in Report.model_fields.items():
        published = getattr(outcome, name)
        shed = reference and name in _SHEDDABLE and not published
        if not shed and published != getattr(report, name):
            raise altered("outcome.json or report.json", f"they differ in `{field.alias}`")


def _evidence(content: bytes, report: Report) -> list[Document]:
    documents = [_parsed(Document, "evidence.jsonl", line) for line in content.splitlines()]
    if [SourceSummary.model_validate(d, from_attributes=True) for d in documents] != report.sources:
        raise altered("evidence.jsonl or report.json", "they name different sources")
    admitted = {(gap.source_id, gap.location, gap.code) for gap in report.gaps}
    for document in documents:
        for gap in document.gaps:
            if (document.id, gap.location, gap.code) not in admitted:
                raise altered("report.json", f"it hides that {gap.location} was not read")
    return documents


def _originals(
    folder: Path, sources: Sequence[SourceSummary], offered: Sequence[Path]
) -> dict[str, Path]:
    wanted = {source.sha256: source for source in sources}
    found: dict[str, Path] = {}
    for path in sorted(folder.glob("sources/*")):
        if (digest := path.name[:64]) in wanted:
            if _digest(path) != digest:
                raise altered(f"sources/{path.name}", f"it is not {wanted[digest].name} as read")
            found[digest] = path
    for path in offered:
        if (digest := _digest(path)) not in wanted:
            raise CitestreamError(
                "original_differs",
                f"{path.name} is not a source of this report: no source has its SHA-256. "
                "It is another file, or it was changed since.",
            )
        found[digest] = path
    for digest, source in wanted.items():
        if digest not in found:
            raise CitestreamError(
                "report_incomplete",
                f"sources/ has no copy of {source.name} ({digest}). Name the original file too.",
            )
    return found


def _parsed(model: type[M], file: str, content: bytes) -> M:
    try:
        return model.model_validate_json(content)
    except ValidationError as error:
        raise altered(file, f"it cannot be read ({explain(error)})") from error


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise _unreadable(path, error) from error


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise _unreadable(path, error) from error


def _unreadable(path: Path, error: OSError) -> CitestreamError:
    return CitestreamError(
        "report_incomplete",
        f"{path} cannot be read ({error.strerror}). "
        "Name a whole report folder, as `analyze` or `show --out` saves it.",
    )
