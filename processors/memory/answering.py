"""Putting a question to what was gathered from a scope: the usual analyst, group by group."""

from collections.abc import Sequence

from ...schemas.analysis import Analysis, Analyzed, Citation, Usage
from ...schemas.config import Analysts
from ...schemas.errors import CitestreamError
from ...schemas.evidence import Document
from ...schemas.gathered import Gathered, Place, Said, Update
from ...schemas.request import Request
from .. import analysis
from ..analysis.citing import cite, finding
from ..analysis.modes.question import Answered, Data, Numbered
from ..analysis.runtime import AnalysisRuntime
from ..concurrency import gather_or_cancel
from . import listing
from .query_terms import as_question

_OUTDATED = "An earlier statement says otherwise and may be outdated. It follows the answer."


async def analyze(
    request: Request,
    documents: list[Document],
    analysts: Analysts,
    runtime: AnalysisRuntime,
    room: int | None = None,
) -> Analyzed:
    """The analysis of any task. That of a question to a scope is made of several."""
    if not isinstance(request, Gathered):
        return await analysis.analyze(request, documents, analysts, runtime, room)
    question, by_id = request.question, {one.id: one for one in documents}
    is_list = listing.asks_for_sources(question)
    # A language model can make sense of keywords, which the local ones would only match.
    reworded = listing.put_to_each if is_list else as_question
    question = question if analysts.text else reworded(question)

    async def ask(ids: Sequence[str]) -> Analyzed:
        sources = [one for one in request.sources if one.id in ids]
        part = request.model_copy(update={"sources": sources, "instruction": question})
        own = [by_id[one.id] for one in sources]
        found = await analysis.analyze(part, own, analysts, runtime, room)
        made, said = found.analysis, [one for one in request.said if one.place.source_id in ids]
        if said and not analysts.text:
            made = await runtime.compute(_from_talk, made, question, own, said)
        return found.model_copy(update={"analysis": _current(made, request.updates, by_id)})

    async def try_asking(ids: Sequence[str]) -> Analyzed | CitestreamError:
        try:
            return await ask(ids)
        except CitestreamError as error:
            # What a model made up about one document is no reason to hold back the others.
            if error.code != "findings_unsupported":
                raise
            return error

    # A language model can weigh one source against another, and costs a call for each group.
    together = not request.groups or (analysts.text and not is_list)
    tried = await gather_or_cancel(map(try_asking, [list(by_id)] if together else request.groups))
    parts = [one for one in tried if isinstance(one, Analyzed)]
    if not parts:
        raise next(one for one in tried if isinstance(one, CitestreamError))
    limitations = [*request.limitations]
    if failed := len(tried) - len(parts):
        limitations.append(f"Sources left out because the model misread them: {failed}.")
    merged = _merged([one.analysis for one in parts], request.question, is_list)
    merged = merged.model_copy(update={"limitations": [*limitations, *merged.limitations]})
    return parts[0].model_copy(update={"analysis": merged, "usage": _usage(parts)})


def _from_talk(
    found: Analysis, question: str, documents: list[Document], said: list[Said]
) -> Analysis:
    from .talk import reconsidered  # The models are loaded only in the process that runs them.

    return reconsidered(found, question, documents, said)


def _current(found: Analysis, updates: Sequence[Update], by_id: dict[str, Document]) -> Analysis:
    """An answer that rests on an outdated statement gives way to the later one."""
    cited = Answered.model_validate(found.data).citations

    def is_cited(place: Place) -> bool:
        return any(_overlaps(citation, place) for citation in cited)

    for update in updates:
        if is_cited(update.earlier) and not is_cited(update.later):
            place = update.later
            document = by_id[place.source_id]
            later = cite(document, document.blocks[place.block], place.start, place.end)
            answered = Answered(answer=later.quote, citations=[later])
            changes = {
                "summary": later.quote,
                "data": answered.model_dump(mode="json"),
                "findings": [finding(later.quote, [later], "quoted"), *found.findings[:1]],
                "limitations": [*found.limitations, _OUTDATED],
            }
            return found.model_copy(update=changes)
    return found


def _overlaps(cited: Citation, place: Place) -> bool:
    is_there = (cited.source_id, cited.block) == (place.source_id, place.block)
    return is_there and (cited.start or 0) < place.end and place.start < (cited.end or 0)


def _merged(parts: list[Analysis], question: str, is_list: bool) -> Analysis:
    """The one answer, or a list of all with the source of each, or else the closest passages."""
    # Several statements may have given way to the same later one.
    places: dict[tuple[str, int | None], tuple[Answered, Analysis]] = {}
    unanswered = 0
    for part in parts:
        own = Answered.model_validate(part.data)
        unanswered += not own.answer
        if own.answer and (not is_list or listing.meets(question, own)):
            places.setdefault((own.citations[0].source_id, own.citations[0].block), (own, part))
    given = list(places.values())
    if len(given) < 2 and not is_list:
        return given[0][1] if given else next((part for part in parts if part.findings), parts[0])
    notes = [note for part in parts for note in part.limitations]
    if unanswered and is_list:
        notes.append(f"Sources that were read and gave no clear answer: {unanswered}.")
    answers = [Numbered(id=own.citations[0].source_id, **dict(own)) for own, _ in given]
    summary = f"Sources that answer the question: {len(answers)}."
    cited = [own.citations[0] for own in answers]
    data = Data(answer=summary, citations=cited, answers=answers)
    if not answers:
        summary = "No source was found that answers the question."
        data = Data(answer=None, reason=summary)
    return Analysis(
        summary=summary,
        data=data.model_dump(mode="json"),
        findings=[
            found
            for own, part in given
            for found in part.findings
            if any(_same_place(found, citation) for citation in own.citations)
        ],
        limitations=list(dict.fromkeys(notes)),
        rejected=[one for part in parts for one in part.rejected],
    )


def _same_place(one: Citation, other: Citation) -> bool:
    return (one.source_id, one.block, one.start) == (other.source_id, other.block, other.start)


def _usage(parts: list[Analyzed]) -> list[Usage]:
    totals: dict[str, Usage] = {}
    for used in (one for part in parts for one in part.usage):
        before = totals.get(used.model)
        counts = ("calls", "prompt_tokens", "completion_tokens") if before else ()
        sums = {name: getattr(before, name) + getattr(used, name) for name in counts}
        totals[used.model] = used.model_copy(update=sums)
    return list(totals.values())
