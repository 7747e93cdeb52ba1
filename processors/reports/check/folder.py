"""Checks a saved report folder, with no services.

Hashes only catch accidents, since whoever edits a file can edit its hash. So each file is also
derived again from the one before it: originals, evidence, citations, then the readable reports.
"""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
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
from ...analysis.extractive.phrases import count
from ...analysis.mode import MODES
from ...stored import documents_in
from ..formatting import listed, source_names
from ..versions import generator, plugin_of
from .faults import altered
from .rereading import reread
from .rerendering import check_boxes, check_evidence_file, rerender, writer

M = TypeVar("M", bound=Model)

_EVIDENCE = "evidence.jsonl"
_FOR_PROGRAMS = ("report.json", _EVIDENCE)
_ALWAYS = (*_FOR_PROGRAMS, "report.md", "report.html")
#: What an outcome leaves to report.json when it is too big for the broker.
_SHEDDABLE = ("analysis", "instruction", "rules", "questions", "gaps")
_MOST_NAMED = 6


@dataclass(frozen=True)
class Checked:
    """What was checked, and what was not."""

    files: int
    citations: int
    originals: int
    reread: int
    """Sources whose evidence was read again from the original, and found the same."""
    skipped: Mapping[str, str]
    """What another folder would have had checked, with the reason why this one did not."""
    beyond: tuple[str, ...]
    """What no check of the folder can show."""

    @property
    def extent(self) -> str:
        """An altered folder can claim a reason to skip a check, so every skip is named."""
        quotes = count(self.citations, "citation")
        if self.skipped:
            return f"{quotes} only; NOT checked: {'; '.join(self.skipped)}"
        return f"{quotes}, {count(self.files, 'file')} and {count(self.originals, 'original')}"

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(f"Not checked: {what}. {why}." for what, why in self.skipped.items())


def verify_folder(folder: Path, originals: Sequence[Path] = ()) -> Checked:
    """Raise if a check shows an alteration. Each of `originals` must be one of its sources."""
    try:
        return _verified(folder, originals)
    except ValidationError as error:
        # Evidence is parsed a page at a time, whenever one is needed.
        raise altered(_EVIDENCE, f"it cannot be read ({explain(error)})") from error


def _verified(folder: Path, originals: Sequence[Path]) -> Checked:
    outcome = _parsed(Outcome, "outcome.json", _content(folder / "outcome.json"))
    saved = _artifacts(folder, outcome)
    report = _parsed(Report, "report.json", _content(saved["report.json"]))
    _compare(outcome, report)
    documents = _evidence(folder / _EVIDENCE, report)
    files = _originals(folder, report.sources, originals)
    if not (report.mode and report.analysis):
        raise altered("report.json", "it holds no analysis")
    written_by, skipped = writer(saved), dict[str, str]()
    if why := _check_analysis(report, report.analysis, documents, written_by):
        skipped["the statements' figures and dates"] = why
    cited, names = list(citations(report.analysis)), source_names(report.sources)
    same: set[str] = set()
    for document in documents:
        if why := reread(document, files[document.sha256], cited):
            skipped[f"the text read from {names[document.id]}"] = why[0].upper() + why[1:]
        else:
            same.add(document.id)
    if written_by != generator(report.mode) or report.mode not in MODES:
        skipped[f"what {', '.join(sorted(saved.keys() - _FOR_PROGRAMS))} say"] = (
            f"The folder names {written_by} as its writer, and {generator(report.mode)} cannot "
            "write those files again. Only report.json was held against the evidence"
        )
    else:
        check_evidence_file(documents, {a.file: a.sha256 for a in outcome.artifacts}[_EVIDENCE])
        check_boxes(report.analysis, documents, files, same)
        if not rerender(report, documents, files, saved):
            skipped["the page images and sound in report.html"] = (
                "The file says that other libraries or another kind of machine made them"
            )
    copies = [names[d.id] for d in documents if files[d.sha256] not in originals]
    beyond = tuple(_beyond(folder, [*saved, _EVIDENCE], copies))
    return Checked(len(saved) + 1, len(cited), len(files), len(same), skipped, beyond)


def _beyond(folder: Path, saved: Collection[str], copies: Sequence[str]) -> Iterator[str]:
    yield "whether the statements are right and complete"
    if copies:
        yield f"whether sources/ holds your own {listed(copies, _MOST_NAMED)}"
    ours = {*saved, "outcome.json", "sources"}
    if others := sorted(p.name for p in folder.glob("[!.]*") if p.name not in ours):
        yield f"files that are no part of the report: {listed(others, _MOST_NAMED)}"


def _check_analysis(
    report: Report, analysis: Analysis, documents: list[Document], written_by: str
) -> str | None:
    """Quotes must always hold. Returns why the statements could not be held to them, if so."""
    mode = report.mode or ""
    try:
        if mode in MODES and plugin_of(written_by) == plugin_of(generator(mode)):
            verify(mode, documents, analysis, report.instruction, report.rules, report.questions)
            return None
        why = f"The version of mode {mode} that wrote them is not installed"
    except CitestreamError as error:
        if report.checker == CHECKER:
            raise _disagreement(error) from error
        why = (
            f"They do not all meet version {CHECKER} of the rules, and the folder says that they "
            f"were written for version {report.checker or 1}"
        )
    try:
        check_quotes(documents, analysis)
    except CitestreamError as error:
        raise _disagreement(error) from error
    return why


def _disagreement(error: CitestreamError) -> CitestreamError:
    return CitestreamError("report_altered", f"report.json and evidence.jsonl disagree. {error}")


def _artifacts(folder: Path, outcome: Outcome) -> dict[str, Path]:
    """The files that the outcome lists, each checked against it, less the evidence."""
    if outcome.status != "completed":
        message = f"outcome.json says that the task is {outcome.status}, so it has no report."
        raise CitestreamError("report_incomplete", message)
    saved: dict[str, Path] = {}
    for artifact in outcome.artifacts:
        if Path(artifact.file).name != artifact.file:
            raise altered("outcome.json", "it lists a file outside the folder")
        path = folder / artifact.file
        if (_digest(path), path.stat().st_size) != (artifact.sha256, artifact.bytes):
            raise altered(artifact.file, "its SHA-256 or size is not the one in outcome.json")
        if artifact.file != _EVIDENCE:
            saved[artifact.file] = path
    for name in _ALWAYS:
        if all(name != artifact.file for artifact in outcome.artifacts):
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


def _evidence(path: Path, report: Report) -> list[Document]:
    documents = documents_in(path)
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
