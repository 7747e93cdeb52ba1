"""The understand stage: choose the analyst, run the mode, and say what was left out."""

from collections.abc import Iterator, Sequence
from functools import partial

from ...schemas.analysis import Analysis, Analyzed
from ...schemas.config import Analysts
from ...schemas.errors import CitestreamError
from ...schemas.evidence import Document
from ...schemas.request import EXTRACTIVE, Request
from ..gaps import explain
from .checking import CHECKER
from .marking import with_support
from .mode import Mode, mode_named
from .prompting.session import Session
from .prompting.source_lines import is_looked_at
from .runtime import AnalysisRuntime

NOT_FOLLOWED = "The instruction was not followed. To have it answered, ask it in mode `question`."
UNCHECKED = "What is said of a picture is the model's word: nothing could check it."


def needs_model(request: Request, media_types: Sequence[str], analysts: Analysts) -> bool:
    """Whether `analyze` will call a model. `media_types` follow the request's sources."""
    mode, sources = mode_named(request.mode), zip(request.sources, media_types, strict=True)
    looks = analysts.vision and any(is_looked_at(*source, mode.looks_at) for source in sources)
    return bool(mode.with_model and (analysts.text or looks))


async def analyze(
    request: Request,
    documents: list[Document],
    analysts: Analysts,
    runtime: AnalysisRuntime,
    room: int | None = None,
) -> Analyzed:
    """Give `room` if the evidence is more than may be held at once: it is the bytes that may."""
    mode = mode_named(request.mode)
    oversized = None
    if room:
        from .oversized import Oversized

        oversized = Oversized(request, documents, room)
    session = Session(request, documents, analysts, runtime, mode.looks_at, oversized)
    visual = [document for document in documents if document.id in session.sights]
    if visual and not analysts.vision:
        raise CitestreamError(
            "vision_model_required",
            f"{visual[0].name} has to be looked at. Name a vision model in "
            "CITESTREAM_VISION_MODEL; or, to analyse only its OCR text, speech and subtitles, "
            'pass --use text or give the source "use": "text".',
        )
    endpoint = analysts.vision if visual else analysts.text
    if endpoint and mode.with_model:
        analyst, analysis = endpoint.model, await mode.with_model(session)
    elif mode.without_model:
        analyst, analysis = EXTRACTIVE, await session.locally(partial(_without_model, request))
    else:
        remedy = "Set CITESTREAM_MODEL_URL and CITESTREAM_MODEL."
        raise CitestreamError("model_required", f"Mode {request.mode} needs a model. {remedy}")

    analysis = with_support(analysis, session.examined)
    if session.rejected and not (analysis.findings or mode.gives_verdicts):
        first = session.rejected[0]
        raise CitestreamError(
            "findings_unsupported",
            f"The sources support none of the {len(session.rejected)} findings of model {analyst}. "
            f'The first was "{first.statement[:200]}": {first.reason[:200]} '
            "Analyse again under a new id, with a stronger model.",
        )
    limitations = [*analysis.limitations, *sorted(session.limitations)]
    if not mode.generated and any(found.support is None for found in analysis.findings):
        limitations.append(UNCHECKED)
    is_followed = session.was_instructed or mode.takes_instruction(request)
    if (request.instruction or "").strip() and not is_followed:
        limitations.append(NOT_FOLLOWED)
    for document in documents:
        limitations += (f"{document.name}: {n}" for n in _left_out(document, mode, session.seen))
    update = {"limitations": list(dict.fromkeys(limitations)), "rejected": session.rejected}
    return Analyzed(
        analyst=analyst,
        analysis=analysis.model_copy(update=update),
        usage=session.usage(),
        checker=CHECKER,
    )


def _without_model(request: Request, documents: list[Document]) -> Analysis:
    """Unlike a `Mode`, this can be sent to another process."""
    work = mode_named(request.mode).without_model
    assert work, f"{request.mode} has no extractive form"
    return work(request, documents)


def _left_out(document: Document, mode: Mode, seen: set[str]) -> Iterator[str]:
    yield from document.notes
    places: dict[str, list[str]] = {}
    for gap in document.gaps:
        places.setdefault(gap.code, []).append(gap.location)
    for code, where in places.items():
        more = f" and {len(where) - 10} more" if len(where) > 10 else ""
        yield f"Not read, as {explain(code)}: {', '.join(where[:10])}{more}."
    if document.id in seen:
        return
    if not any(block.text.strip() for block in document.blocks):
        yield "No text or speech was found in it."
    if document.media_type.startswith(("image/", "video/")) and not mode.evidence_only:
        yield "Only its text and speech were analysed; no picture was looked at."
