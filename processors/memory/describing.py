"""Located descriptions of the pictures in a remembered source, by a vision model."""

from collections.abc import Sequence

from ...schemas.analysis import Analysis, Analyzed
from ...schemas.base import Model
from ...schemas.config import Analysts
from ...schemas.evidence import Document
from ...schemas.request import Request, Source
from ..analysis.mode import mode_named
from ..analysis.prompting.shapes import Assertion, Sight
from ..analysis.runtime import AnalysisRuntime

TASK = """\
Describe each picture in one or two sentences, so that it can be found again by what it shows. \
Say only what can be seen, and cite that picture's number alone."""


class Answer(Model):
    descriptions: list[Assertion]


def is_described(request: Request, media_types: Sequence[str], analysts: Analysts) -> bool:
    """Other modes look at pictures anyway, and their findings serve as descriptions."""
    wanted = request.scope and mode_named(request.mode).evidence_only and analysts.vision
    return bool(wanted) and any(map(_shows, request.sources, media_types))


async def describe(
    request: Request, documents: list[Document], analysts: Analysts, runtime: AnalysisRuntime
) -> bytes:
    from ..analysis.prompting.session import Session

    assert analysts.vision
    sights = [
        [Sight(document, picture)]
        for source, document in zip(request.sources, documents, strict=True)
        if _shows(source, document.media_type)
        for picture in document.pictures
    ]
    session = Session(request, documents, analysts, runtime)
    parts = await session.ask(TASK, Answer, sights) if sights else []
    findings = [claim.finding() for part in parts for claim in part.answer.descriptions]
    analysis = Analysis(summary="", findings=findings)
    return Analyzed(analyst=analysts.vision.model, analysis=analysis).to_bytes()


def _shows(source: Source, media_type: str) -> bool:
    return source.final and source.use != "text" and media_type.startswith(("image/", "video/"))
