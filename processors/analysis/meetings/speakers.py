"""The names that a talk gives its numbered speakers, as a mode's data holds and shows them."""

from collections.abc import Iterator, Sequence

from ....schemas.analysis import Analysis, Citation
from ....schemas.base import Model, Sparse
from ....schemas.evidence import Block, Document
from ...language.tokens import words
from ...outline import Remark, Row, Section, Table
from ...paging import Mapped


class Speaker(Model):
    label: str
    """As in the evidence, such as `Speaker 2`."""
    name: str
    """Inferred from the cited words."""
    citations: list[Citation]


class Spoken(Model):
    """The data of a mode that names speakers."""

    speakers: Sparse[list[Speaker]] = None


def in_source(speakers: Sequence[Speaker], source_id: str) -> dict[str | None, Speaker]:
    """By label. Another source's `Speaker 1` is somebody else."""
    return {one.label: one for one in speakers if one.citations[0].source_id == source_id}


def sections(analysis: Analysis) -> Iterator[Section]:
    if rows := [Row([one.label, one.name], one.citations) for one in _listed(analysis)]:
        yield Table("Names inferred from the talk", ["Speaker", "Name"], rows)


def remarks(analysis: Analysis) -> Iterator[Remark]:
    for one in _listed(analysis):
        cited = one.citations[0]
        yield Remark(f"{one.label} is taken to be {one.name} ({cited.location}): “{cited.quote}”")


def transcribed(analysis: Analysis, document: Document) -> Document:
    """Each name stands beside its label, since it may be wrong."""
    named = in_source(_listed(analysis), document.id)

    def shown(block: Block) -> Block:
        one = named.get(block.speaker)
        # A typed transcript has the label in its text.
        if one is None or one.label in block.text[: len(one.label) + 24]:
            return block
        return block.model_copy(update={"speaker": f"{one.name} ({one.label})"})

    if not named:
        return document
    return document.model_copy(update={"blocks": Mapped(shown, document.blocks)})


def faults(documents: list[Document], analysis: Analysis) -> Iterator[str]:
    blocks = {document.id: document.blocks for document in documents}
    for one in _listed(analysis):
        said = words(" ".join(cited.quote for cited in one.citations))
        voices = (blocks[cited.source_id][cited.block or 0].speaker for cited in one.citations)
        if set(words(one.name)).isdisjoint(said) or one.label not in voices:
            yield f"The cited words do not name {one.label} as {one.name}."


def _listed(analysis: Analysis) -> list[Speaker]:
    return Spoken.model_validate(analysis.data).speakers or []
