"""What happens in a video, and when: from its frames, speech and subtitles together."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from ....schemas.analysis import Analysis, Citation
from ....schemas.base import Model
from ....schemas.evidence import Document, seconds
from ....schemas.outcome import Report
from ...outline import Entry, Listing, Section
from ..mode import Mode, by_its_citations
from ..prompting.shapes import Assertion, Clip, Part
from .vision import quoted

if TYPE_CHECKING:
    from ..prompting.session import Session

NAME = "video-understanding"

TASK = """\
The sources are frames of a video, with its speech and subtitles, in order of time. List what \
happens: one event for each action, change or point made, citing the frames and lines that show \
it, first the one where it begins. Say nothing of what lies between frames."""

CLIP_TASK = "List what happens in the video: one event for each action or change."

#: A longer or larger video is never sent whole.
CLIP_MS = 60_000
CLIP_BYTES = 20 * 2**20

Direction = Literal[
    "none", "left-to-right", "right-to-left", "up", "down", "towards", "away", "mixed"
]


class Event(Model):
    location: str
    description: str
    citations: list[Citation]


class Frame(Model):
    source_id: str
    location: str


class Data(Model):
    events: list[Event] = []
    direction: Direction | None = None
    """Of the main movement. Null when no event was seen."""
    frames: list[Frame] = []
    """Those that the model was shown."""


class Answer(Model):
    events: list[Assertion]
    direction: Direction
    """How the main subject moves across the picture."""
    summary: str


class Timed(Assertion):
    second: float
    """When it begins."""


class ClipAnswer(Model):
    events: list[Timed]
    direction: Direction
    """How the main subject moves across the picture."""


async def with_model(session: "Session") -> Analysis:
    parts = await session.ask(TASK, Answer)
    claims = [claim for part in parts for claim in part.answer.events]
    directions: set[Direction] = {p.answer.direction for p in parts if _saw(p.answer.events)}
    draft = parts[0].answer.summary if len(parts) == 1 else None
    frames: list[Frame] = []
    limitations: list[str] = []
    for document in session.documents:
        if not (shown := [sight.picture.location for sight in session.sights.get(document.id, ())]):
            continue
        frames += [Frame(source_id=document.id, location=location) for location in shown]
        times = ", ".join(location.removeprefix("seconds:") for location in shown)
        limitations.append(f"{document.name}: only these frames were sampled (seconds): {times}.")
        if not _saw(claims, document.id) and (watched := await _watch(session, document)):
            claims += watched.answer.events
            directions |= {watched.answer.direction} if watched.answer.events else set()
            limitations.append(f"{document.name}: they gave nothing, so the whole clip was sent.")
            draft = None
    order = [document.id for document in session.documents]
    claims.sort(key=lambda c: (order.index(c.citations[0].source_id), c.citations[0].start_ms or 0))
    findings = [claim.finding() for claim in claims]
    events = [
        Event(location=_when(c.citations[0]), description=c.statement, citations=c.citations)
        for c in claims
    ]
    data = Data(events=events, direction=_overall(directions), frames=frames)
    return Analysis(
        summary=await session.summarize(findings, draft) or "No event was made out.",
        data=data.model_dump(mode="json"),
        findings=findings,
        limitations=limitations,
    )


def _saw(claims: list[Assertion], source_id: str | None = None) -> bool:
    return any(c.sha256 and source_id in (None, c.source_id) for x in claims for c in x.citations)


def _when(citation: Citation) -> str:
    timed = citation.location.startswith("seconds:") or citation.start_ms is None
    return citation.location if timed else seconds(citation.start_ms or 0, citation.end_ms)


def _overall(directions: set[Direction]) -> Direction | None:
    moving: set[Direction] = (directions - {"none"}) or directions
    return "mixed" if len(moving) > 1 else next(iter(moving), None)


async def _watch(session: "Session", document: Document) -> Part[ClipAnswer] | None:
    """Show the whole clip, if it is short and the model takes video."""
    vision, length = session.analysts.vision, document.duration_ms or 0
    if not (vision and vision.video and 0 < length <= CLIP_MS):
        return None
    clip = Clip(document, await session.runtime.original(document))
    if len(clip.content) > CLIP_BYTES:
        return None

    def vet(claim: Timed) -> str | None:
        within = 0 <= claim.second * 1000 <= length
        return None if within else f"The video lasts {length / 1000:g} seconds."

    [part] = await session.ask(CLIP_TASK, ClipAnswer, [[clip]], vet)
    events = [
        event.model_copy(update={"citations": [clip.cite(int(event.second * 1000))]})
        for event in part.answer.events
    ]
    return Part(part.length, part.answer.model_copy(update={"events": events}), part.rejected)


def faults(documents: list[Document], analysis: Analysis) -> Iterator[str]:
    data = Data.model_validate(analysis.data)
    for event in data.events:
        if not event.citations or event.location != _when(event.citations[0]):
            yield f"The event at {event.location} cites another time."
    sampled = {(d.id, picture.location) for d in documents for picture in d.pictures}
    if any((frame.source_id, frame.location) not in sampled for frame in data.frames):
        yield "A frame that is said to be sampled is not in the evidence."


def _sections(report: Report, analysis: Analysis) -> Iterator[Section]:
    data = Data.model_validate(analysis.data)
    moving = data.direction not in (None, "none")
    title = f"Events (main movement: {data.direction})" if moving else "Events"
    if events := [Entry(e.description, e.citations) for e in data.events]:
        yield Listing(title, events, illustrated=True)


MODE = Mode(
    title="Video analysis",
    data=Data,
    with_model=with_model,
    without_model=lambda _, documents: quoted(documents, Data()),
    sift=by_its_citations,
    faults=faults,
    sections=_sections,
)
