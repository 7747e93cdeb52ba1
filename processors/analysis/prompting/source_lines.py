"""Which of a task's sources are looked at, and the order in which their lines are shown."""

from collections.abc import AsyncIterator, Mapping, Sequence

from ....schemas.evidence import Block, Document
from ....schemas.request import Request, Source
from ...language.sentences import Span, split
from ...paging import pages
from ...stored import weight
from ..runtime import AnalysisRuntime
from ..sentences import Sentence
from .shapes import CitableGroup, Sight

#: Characters that are split sooner than they could be sent to another process.
LITTLE_TEXT = 50_000


def is_looked_at(source: Source, media_type: str, looks_at: tuple[str, ...]) -> bool:
    """Whether analysing this source takes a vision model."""
    return source.use != "text" and media_type.startswith(looks_at)


def sights(
    request: Request, documents: Sequence[Document], looks_at: tuple[str, ...]
) -> dict[str, list[Sight]]:
    sources = {source.id: source for source in request.sources}
    return {
        document.id: [Sight(document, picture) for picture in document.pictures]
        for document in documents
        if document.pictures and is_looked_at(sources[document.id], document.media_type, looks_at)
    }


async def everything(
    documents: Sequence[Document], shown: Mapping[str, list[Sight]], runtime: AnalysisRuntime
) -> list[CitableGroup]:
    """Every sentence and picture, each a passage. Frames stand among the speech, by time."""
    return [
        passage
        for document in documents
        for passage in await passages_of(document, document.blocks, runtime, shown.get(document.id))
    ]


async def stretches(
    documents: Sequence[Document],
    shown: Mapping[str, list[Sight]],
    runtime: AnalysisRuntime,
    size: int,
) -> AsyncIterator[list[CitableGroup]]:
    """`everything`, from about `size` bytes of evidence at a time."""
    passages: list[CitableGroup] = []
    held = 0
    for document in documents:
        pictures = shown.get(document.id)
        for blocks in [document.blocks] if pictures else pages(document.blocks, weight, size):
            passages += await passages_of(document, blocks, runtime, pictures)
            if (held := held + sum(map(weight, blocks))) >= size:
                yield passages
                passages, held = [], 0
    if passages:
        yield passages


async def passages_of(
    document: Document,
    blocks: Sequence[Block],
    runtime: AnalysisRuntime,
    pictures: Sequence[Sight] | None = None,
) -> list[CitableGroup]:
    texts = [(block.text, block.kind) for block in blocks]
    little = sum(len(text) for text, _ in texts) < LITTLE_TEXT
    spans = _split_all(texts) if little else await runtime.compute(_split_all, texts)
    lines: list[Sight | Sentence] = [
        Sentence(document, block, start, end)
        for block, own in zip(blocks, spans, strict=True)
        for start, end in own
    ]
    if pictures:
        order = {sight.picture.location: n for n, sight in enumerate(pictures)}
        lines = sorted([*pictures, *lines], key=lambda line: _position(line, order))
    return [(line,) for line in lines]


def _split_all(texts: list[tuple[str, str]]) -> list[list[Span]]:
    return [split(text, kind) for text, kind in texts]


def _position(line: Sight | Sentence, order: dict[str, int]) -> tuple[int, int]:
    place = line.picture if isinstance(line, Sight) else line.block
    return place.start_ms or 0, order.get(place.location, len(order))
