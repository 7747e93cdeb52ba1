"""`document-comparison`: every change between two versions. A model only names and explains."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ....schemas.analysis import Analysis, Citation
from ....schemas.base import Model, Sparse
from ....schemas.evidence import Document
from ....schemas.outcome import Report
from ....schemas.request import EXTRACTIVE, Request
from ...outline import Amendment, Amendments, Entry, Listing, Section, Wording
from ..citing import finding
from ..diff.changes import Comparison, TextChange, compare
from ..diff.differing import differing
from ..extractive.excerpts import joined, supported
from ..extractive.phrases import count
from ..mode import Mode
from ..prompting.shapes import Assertion, CitableGroup
from ..sentences import Sentence

if TYPE_CHECKING:
    from ..prompting.session import Session

TASK = """\
These are the changes between two versions of a document. For each change, give its number, name \
what it concerns, and state in one sentence what changed and what that means for the reader, with \
the old and the new value. Cite that change's lines only, from both sides."""


class Near(Model):
    citations: list[Citation]


class Difference(Model):
    field: str
    before: str | None
    after: str | None
    explanation: str
    citations: list[Citation]
    """A null side is cited too where the change lies within a paragraph that it has."""
    near: Sparse[Near] = None
    """Otherwise: the text in the null side's version next to which the passage would stand."""


class Common(Model):
    text: str
    citations: list[Citation]


class Data(Model):
    common: list[Common]
    differences: list[Difference]


class Explained(Assertion):
    change: int
    """The number of the change."""
    field: str
    """What it concerns, in a few words, such as "Notice period"."""


class Answer(Model):
    changes: list[Explained]


def without_model(request: Request, documents: list[Document]) -> Analysis:
    return _analysis(documents, _compared(documents))


def _compared(documents: list[Document]) -> Comparison:
    return compare(*documents)


async def with_model(session: "Session") -> Analysis:
    comparison = await session.locally(_compared)
    changes = dict(enumerate(comparison.changes, 1))
    asked = {n: change for n, change in changes.items() if not change.is_gathered}
    passages = [_passage(n, change, session.documents) for n, change in asked.items()]
    before, after = (document.id for document in session.documents)

    def labels(cited: set[str]) -> dict[str, str]:
        """The check of meaning must know which version says what."""
        if len(cited) == 1:
            return {before: "This was removed", after: "This was added"}
        return {before: "It used to say", after: "It was changed to"}

    claims: dict[int, Explained] = {}
    for part in await session.ask(TASK, Answer, passages, labels=labels) if passages else ():
        for claim in part.answer.changes:
            if claim.change in asked and _is_about(claim, asked[claim.change]):
                claims[claim.change] = claim
                del asked[claim.change]
    fits = await session.fitting([(claim.field, [claim.finding()]) for claim in claims.values()])
    for (n, claim), is_apt in zip(claims.items(), fits, strict=True):
        field = claim.field.strip() if is_apt else changes[n].field
        changes[n] = replace(changes[n], field=field, statement=claim.statement)
    limitations = list(comparison.limitations)
    if asked:
        limitations.append(
            f"The model did not explain {count(len(asked), 'change')}, described mechanically."
        )
    explained = replace(comparison, changes=list(changes.values()), limitations=limitations)
    return _analysis(session.documents, explained)


def _passage(number: int, change: TextChange, documents: list[Document]) -> CitableGroup:
    lines: list[str | Sentence] = [f"Change {number}."]
    sides = ("Before:", change.before), ("After:", change.after)
    for document, (label, cited) in zip(documents, sides, strict=True):
        lines.append(label if cited else f"{label} nothing.")
        lines += [
            Sentence(document, document.blocks[c.block or 0], c.start or 0, c.end or 0)
            for c in cited
        ]
    return lines


def _is_about(claim: Explained, change: TextChange) -> bool:
    return all(
        any(
            (cited.source_id, cited.block) == (own.source_id, own.block)
            and (own.start or 0) <= (cited.start or 0) < (own.end or 0)
            for own in change.before + change.after
        )
        for cited in claim.citations
    )


def _analysis(documents: list[Document], comparison: Comparison) -> Analysis:
    differences = [
        Difference(
            field=change.field,
            before=_side(change.before),
            after=_side(change.after),
            explanation=change.statement,
            citations=[*change.before, *change.after, *change.beside],
            near=Near(citations=list(change.near)) if change.near else None,
        )
        for change in comparison.changes
    ]
    common = [Common(text=text, citations=cited) for text, cited in comparison.common]
    return Analysis(
        summary=_summary(documents, differences, comparison.reordered),
        data=Data(common=common, differences=differences).model_dump(mode="json"),
        findings=[
            finding(c.statement, [*c.after, *c.before], "confirmed") for c in comparison.changes
        ],
        limitations=comparison.limitations,
    )


def _side(cited: list[Citation]) -> str | None:
    return supported(joined(citation.quote for citation in cited), cited, []) or None


def _summary(documents: list[Document], differences: list[Difference], reordered: bool) -> str:
    if not any(document.blocks for document in documents):
        return "Neither version has text to compare."
    if not differences:
        read = " that could be read" if any(document.gaps for document in documents) else ""
        order = ", but its order differs" if reordered else ""
        return f"The text{read} is the same in both versions{order}."
    counts = zip(_tally(differences), ("changed", "added", "removed"), strict=True)
    kinds = ", ".join(f"{number} {kind}" for number, kind in counts if number)
    return f"{count(len(differences), 'difference')}: {kinds}."


def _tally(differences: list[Difference]) -> tuple[int, int, int]:
    added = sum(difference.before is None for difference in differences)
    removed = sum(difference.after is None for difference in differences)
    return len(differences) - added - removed, added, removed


def _totals(documents: list[Document], analysis: Analysis) -> tuple[int, int, int]:
    return _tally(Data.model_validate(analysis.data).differences)


def _faults(documents: list[Document], analysis: Analysis) -> list[str]:
    return [
        f"A side of the difference “{difference.field}” is not the text that it cites."
        for difference in Data.model_validate(analysis.data).differences
        for document, side in zip(documents, (difference.before, difference.after), strict=True)
        if side
        not in (None, _side([c for c in difference.citations if c.source_id == document.id]))
    ]


def _sections(report: Report, analysis: Analysis) -> Iterator[Section]:
    data = Data.model_validate(analysis.data)
    amendments: list[Amendment] = []
    for difference in data.differences:
        near = difference.near.citations if difference.near else []
        before, after = (
            Wording(
                [c for c in difference.citations if c.source_id == source.id] or near, text is None
            )
            for source, text in zip(
                report.sources, (difference.before, difference.after), strict=True
            )
        )
        explanation = difference.explanation.removeprefix(f"{difference.field}: ")
        if report.analyst == EXTRACTIVE and (before.absent or after.absent):
            explanation = "Added" if before.absent else "Removed"  # It would repeat the text.
            if before.citations and after.citations and not near:
                explanation += f" {'to' if before.absent else 'from'} a paragraph that both have"
            explanation += "."
        amendments.append(Amendment(difference.field, explanation, before, after))
    if amendments:
        yield Amendments("Differences", amendments)
    if data.common:
        yield Listing("Unchanged", [Entry(same.text, same.citations) for same in data.common])


def _headline(report: Report, analysis: Analysis) -> str:
    before, after = report.sources
    if before.name == after.name:
        return f"{before.name} ({before.id}) → {after.name} ({after.id})"
    return f"{before.name} → {after.name}"


MODE = Mode(
    title="Comparison",
    data=Data,
    needs=lambda request: None if len(request.sources) == 2 else "two sources: before and after",
    with_model=with_model,
    without_model=without_model,
    sift=lambda _, documents, most: differing(documents, most),
    faults=_faults,
    totals=_totals,
    sections=_sections,
    headline=_headline,
)
