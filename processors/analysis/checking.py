"""Check a finished analysis against the evidence alone: no model, no service."""

from collections.abc import Iterator, Sequence
from itertools import islice

from pydantic import JsonValue, ValidationError

from ...schemas.analysis import Analysis, Citation
from ...schemas.errors import CitestreamError, explain
from ...schemas.evidence import Document
from ...schemas.request import Question, Rule
from .citing import citations, cite, cite_picture, cited_by, items, places
from .mode import Mode, mode_named
from .prompting.shapes import Clip
from .verification.support import SupportChecker

#: The version of the rules in `verify`, the modes' own included. An analysis stores it, and only
#: the same version judges that analysis again. Raise it in any release that changes a verdict.
CHECKER = 2
#: The fields of `data` whose text is no statement about the sources.
_NOT_STATED = ("location", "id", "reason", "formula")


def verify(
    mode: str,
    documents: Sequence[Document],
    analysis: Analysis,
    instruction: str | None = None,
    rules: Sequence[Rule] | None = None,
    questions: Sequence[Question] | None = None,
) -> None:
    """Raise `verification_failed` unless every citation is real and every figure is supported.

    The check of meaning is not run again. What it left `unconfirmed` supports nothing.
    """
    checks = mode_named(mode)
    checker = SupportChecker(documents, instruction, rules, questions)
    try:
        checks.data.model_validate(analysis.data)
        check_quotes(documents, analysis)
        faults = list(islice(_misplaced(documents, analysis), 5))
        standing = [found for found in analysis.findings if found.support != "unconfirmed"]
        analysis = analysis.model_copy(update={"findings": standing})
        if not (faults or checks.generated):
            faults = list(islice(_unsupported(checks, checker, documents, analysis), 5))
        faults = faults or list(islice(checks.faults(list(documents), analysis), 5))
    except ValidationError as error:
        faults = [f"The data does not fit mode {mode}: {explain(error)}."]
    _refuse(faults)


def check_quotes(documents: Sequence[Document], analysis: Analysis) -> None:
    """Raise `verification_failed` unless every citation is real. No version changes this."""
    try:
        faults = list(islice(_unreal(documents, analysis), 5))
    except ValidationError as error:
        faults = [f"A citation cannot be read: {explain(error)}."]
    _refuse(faults)


def _refuse(faults: list[str]) -> None:
    if faults:
        remedy = "The analysis or its evidence was altered; analyse again under a new id."
        raise CitestreamError("verification_failed", " ".join([*faults, remedy]))


def _unreal(documents: Sequence[Document], analysis: Analysis) -> Iterator[str]:
    by_id = {document.id: document for document in documents}
    for citation in citations(analysis):
        document = by_id.get(citation.source_id)
        real = _original(document, citation) if document else None
        # Boxes are narrowed to the quoted words when a report is made.
        unfixed = real and {"boxes": real.boxes, "section": real.section}
        if real is None or citation.model_copy(update=unfixed) != real:
            yield f"A citation at {citation.location} of {citation.source_id} is not real."


def _misplaced(documents: Sequence[Document], analysis: Analysis) -> Iterator[str]:
    by_id = {document.id: document for document in documents}
    for citation in citations(analysis):
        real = citation.section and _original(by_id[citation.source_id], citation)
        if real and real.section != citation.section:
            yield f"A citation at {citation.location} is not in section {citation.section}."


def _original(document: Document, citation: Citation) -> Citation | None:
    """The citation that the evidence gives for the same place."""
    if citation.block is None:
        for picture in document.pictures:
            if (picture.location, picture.sha256) == (citation.location, citation.sha256):
                return cite_picture(document, picture)
        ms, is_video = citation.start_ms, document.media_type.startswith("video/")
        if is_video and ms is not None and ms <= (document.duration_ms or 0):
            return Clip(document, b"").cite(ms)
    elif 0 <= citation.block < len(document.blocks):
        block, start, end = document.blocks[citation.block], citation.start, citation.end
        if start is not None and end is not None and 0 <= start < end <= len(block.text):
            return cite(document, block, start, end)
    return None


def _unsupported(
    mode: Mode, checker: SupportChecker, documents: Sequence[Document], analysis: Analysis
) -> Iterator[str]:
    def fault(texts: list[str], cited: list[Citation], formula: str | None, free: bool) -> str:
        place = f" at {cited[0].location} of {cited[0].source_id}" if cited else ""
        if formula and checker.formula_fault(formula, cited):
            return f"The evidence{place} does not give the figures of {formula}."
        missing = checker.lacking(texts, cited, formula=formula, columns=free)
        return f"The evidence{place} does not give {'; '.join(missing)}." if missing else ""

    formulas: dict[object, list[str | None]] = {}
    for found in analysis.findings:
        cited = cited_by(found)
        formulas.setdefault(places(cited), []).append(found.formula)
        # Only a model's free wording can put a figure under the wrong column.
        yield from filter(None, [fault([found.statement], cited, found.formula, bool(found.check))])
    for item, cited in items(list(analysis.data.values())):
        own = item.get("formula")
        tried = [own] if isinstance(own, str) else formulas.get(places(cited), [None])
        faults = [fault(_texts(item), cited, formula, False) for formula in dict.fromkeys(tried)]
        yield from faults[:1] if all(faults) else ()
    if analysis.data.get("formula") not in (None, *(f.formula for f in analysis.findings)):
        yield "No finding has the answer's formula."
    counts = [len(value) for value in analysis.data.values() if isinstance(value, list)]
    counts += [len(analysis.findings), len(documents)]
    totals = [*counts, *mode.totals(list(documents), analysis)]
    for text in (analysis.summary, *_texts(analysis.data)):
        if missing := checker.lacking_in_summary(text, analysis.findings, totals):
            yield f"The findings do not give {'; '.join(missing)}, as the summary has it."


def _texts(item: dict[str, JsonValue]) -> list[str]:
    return [text for key, text in item.items() if isinstance(text, str) and key not in _NOT_STATED]
