"""Answering from a conversation, whose turns mode `question` takes for separate texts."""

from collections.abc import Sequence

from ...schemas.analysis import Analysis
from ...schemas.evidence import Block, Document
from ...schemas.gathered import Place, Said
from ..analysis.citing import cite, finding
from ..analysis.modes.question import UNANSWERED, Answered
from ..language.tokens import is_english
from .deciding import decided
from .passages import Passage
from .turns import unlabelled


def reconsidered(
    found: Analysis, question: str, documents: Sequence[Document], said: Sequence[Said]
) -> Analysis:
    """The analyst's closest passages, with the answer that the turns give in place of its own."""
    by_id = {one.id: one for one in documents}

    def block(at: Place) -> Block:
        return by_id[at.source_id].blocks[at.block]

    places: dict[Passage, Place] = {}
    for one in said:
        at, before = one.place, one.before and block(one.before)
        later = (unlabelled(block(other), (other.start, other.end)) for other in one.yields_to)
        places.setdefault(Passage.of(block(at), (at.start, at.end), before, later), at)
    if not is_english(" ".join([question, *(one.text for one in places)])):
        return found
    given, findings = Answered(answer=None, reason=UNANSWERED), found.findings
    if best := decided(question, list(places)):
        at = places[best.passage]
        cited = cite(by_id[at.source_id], block(at), at.start, at.end)
        given = Answered(
            answer=cited.quote, value=best.value, confidence=best.confidence, citations=[cited]
        )
        others = (one for one in findings if one.source_id != at.source_id)
        findings = [finding(cited.quote, [cited], "quoted"), *others]
    summary, data = given.answer or given.reason, given.model_dump(mode="json")
    return found.model_copy(update={"summary": summary, "data": data, "findings": findings})
