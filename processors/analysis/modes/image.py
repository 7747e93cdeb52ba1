"""What a picture shows."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ....schemas.analysis import Analysis, Citation
from ....schemas.base import Model
from ....schemas.outcome import Report
from ...outline import Entry, Listing, Section
from ..mode import Mode, by_its_citations
from ..prompting.shapes import Assertion
from .vision import quoted

if TYPE_CHECKING:
    from ..prompting.session import Session

NAME = "image-understanding"

TASK = """\
Describe the pictures: one item for each distinct object, person or piece of text that matters, \
the most prominent first. Say only what can be seen, and cite the picture's number. Lines of text \
were read from the picture before them, and may hold errors. Write "unspecified" for what you \
cannot tell."""


class Object(Model):
    label: str
    shape: str
    color: str
    position: str
    citations: list[Citation]


class Data(Model):
    objects: list[Object] = []


class Seen(Assertion):
    label: str
    shape: str
    color: str
    position: str
    """Such as top left, or center."""


class Answer(Model):
    objects: list[Seen]
    summary: str


async def with_model(session: "Session") -> Analysis:
    parts = await session.ask(TASK, Answer)
    seen = [claim for part in parts for claim in part.answer.objects]
    findings = [claim.finding() for claim in seen]
    draft = parts[0].answer.summary if len(parts) == 1 else None
    fits = await session.fitting([(claim.label, [claim.finding()]) for claim in seen])
    objects = list(map(_object, seen, fits))
    return Analysis(
        summary=await session.summarize(findings, draft) or "No object was made out.",
        data=Data(objects=objects).model_dump(mode="json"),
        findings=findings,
    )


def _object(claim: Seen, is_apt: bool) -> Object:
    described = Object.model_validate(claim, from_attributes=True)
    if any(citation.sha256 for citation in claim.citations):
        return described
    # From text alone, how a thing looks would be a guess.
    unknown = dict.fromkeys(("shape", "color", "position"), "unspecified")
    return described.model_copy(update=unknown | {"label": claim.label if is_apt else "text"})


def _sections(report: Report, analysis: Analysis) -> Iterator[Section]:
    entries: list[Entry] = []
    objects = Data.model_validate(analysis.data).objects
    for seen, found in zip(objects, analysis.findings, strict=False):
        traits = [t for t in (seen.color, seen.shape, seen.position) if t and t != "unspecified"]
        label = f"{seen.label} ({', '.join(traits)})" if traits else seen.label
        entries.append(Entry(found.statement, seen.citations, label))
    if entries:
        yield Listing("Objects", entries, illustrated=True)


MODE = Mode(
    title="Image analysis",
    data=Data,
    with_model=with_model,
    without_model=lambda _, documents: quoted(documents, Data()),
    sift=by_its_citations,
    sections=_sections,
)
