"""Answering from a conversation, whose turns mode `question` takes for separate texts."""

from collections.abc import Iterator, Mapping, Sequence

from ...schemas.analysis import Analysis, Citation
from ...schemas.evidence import Document
from ..analysis.answers.question import is_question
from ..analysis.citing import cite, finding
from ..analysis.modes.question import UNANSWERED, Answered
from ..language.tokens import is_english
from . import turns
from .passages import Asking, Passage
from .quoting import LONGEST

#: An answer may take longer than recall, so more turns are read, and with slimmer chances.
_WORTH_READING = (0.03,) * 4
#: An answer names its turn, so it has to be surer than `coverage`.
_LIKELY = 0.7
#: The analyst was fitted on documents and can be sure of small talk, so its answer needs this too.
_PLAUSIBLE = 0.35


def reconsidered(
    found: Analysis, question: str, documents: Sequence[Document], follows: Mapping[str, str]
) -> Analysis:
    """With no answer, or an implausible one, each turn is read as a reply to the last."""
    said = list(_turns(documents, follows))
    if not (is_question(question) and is_english(" ".join([question, *(p.text for p, _ in said)]))):
        return found
    asking = Asking(question, {one.speaker for one, _ in said if one.speaker})
    cited = {(one.source_id, one.block) for one in Answered.model_validate(found.data).citations}
    own = [one for one, at in said if (at.source_id, at.block) in cited]
    if any(_is_plausible(asking, one) for one in own):
        return found
    readings = asking.readings((one for one, _ in said if len(one.text) <= LONGEST), _WORTH_READING)
    best = max(readings, key=lambda one: one.probability, default=None)
    if best and best.probability >= _LIKELY:
        at, confidence = dict(said)[best.passage], min(0.99, round(best.probability, 2))
        given = Answered(answer=at.quote, value=best.value, confidence=confidence, citations=[at])
        others = [one for one in found.findings if one.source_id != at.source_id]
        found = found.model_copy(update={"findings": [finding(at.quote, [at], "quoted"), *others]})
    elif cited:
        given = Answered(answer=None, reason=UNANSWERED)
    else:
        return found
    summary = given.answer or given.reason
    return found.model_copy(update={"summary": summary, "data": given.model_dump(mode="json")})


def _is_plausible(asking: Asking, passage: Passage) -> bool:
    if asking.is_anothers(passage):
        return False
    readings = asking.readings([passage], [0])
    # The reader looks for words that answer, which a yes or a no does not have.
    return asking.is_yes_no or any(one.probability >= _PLAUSIBLE for one in readings)


def _turns(
    documents: Sequence[Document], follows: Mapping[str, str]
) -> Iterator[tuple[Passage, Citation]]:
    last: dict[str | None, str] = {}
    for document in documents:
        before = last.get(follows.get(document.id), "")
        for block in (one for one in document.blocks if one.text):
            speaker, text = turns.spoken(block)
            yield Passage(text, speaker, before), cite(document, block)
            before = last[document.id] = text
