"""Which of a task's sources are looked at, and the order in which their lines are shown."""

from collections.abc import Sequence

from ....schemas.config import Analysts
from ....schemas.evidence import Document
from ....schemas.request import SOUND_ONLY, Request, Source
from ...language.sentences import Span, split
from ..mode import Passage, Sight
from ..runtime import AnalysisRuntime
from ..sentences import Sentence

#: Characters that are split sooner than they could be sent to another process.
LITTLE_TEXT = 50_000


def needs_model(request: Request, media_types: Sequence[str], analysts: Analysts) -> bool:
    """Whether `analyze` will call a model. `media_types` follow the request's sources."""
    sources = zip(request.sources, media_types, strict=True)
    looks = analysts.vision and any(is_looked_at(request, *source) for source in sources)
    return request.mode != "ingest" and bool(analysts.text or looks)


def is_looked_at(request: Request, source: Source, media_type: str) -> bool:
    """Whether analysing this source takes a vision model."""
    if request.mode == "ingest" or source.use == "text":
        return False
    heard = request.mode in SOUND_ONLY
    return media_type.startswith("image/" if heard else ("image/", "video/"))


def sights(request: Request, document: Document) -> list[Sight]:
    source = next(source for source in request.sources if source.id == document.id)
    shown = is_looked_at(request, source, document.media_type)
    return [Sight(document, picture) for picture in document.pictures] if shown else []


async def everything(
    request: Request, documents: Sequence[Document], runtime: AnalysisRuntime
) -> list[Passage]:
    """Every sentence and picture, each a passage. Frames stand among the speech, by time."""
    passages: list[Passage] = []
    for document in documents:
        texts = [(block.text, block.kind) for block in document.blocks]
        little = sum(len(text) for text, _ in texts) < LITTLE_TEXT
        spans = _split_all(texts) if little else await runtime.compute(_split_all, texts)
        lines: list[Sight | Sentence] = [
            Sentence(document, block, start, end)
            for block, own in zip(document.blocks, spans, strict=True)
            for start, end in own
        ]
        if pictures := sights(request, document):
            order = {sight.picture.location: n for n, sight in enumerate(pictures)}
            lines = sorted([*pictures, *lines], key=lambda line: _position(line, order))
        passages += [(line,) for line in lines]
    return passages


def _split_all(texts: list[tuple[str, str]]) -> list[list[Span]]:
    return [split(text, kind) for text, kind in texts]


def _position(line: Sight | Sentence, order: dict[str, int]) -> tuple[int, int]:
    place = line.picture if isinstance(line, Sight) else line.block
    return place.start_ms or 0, order.get(place.location, len(order))
