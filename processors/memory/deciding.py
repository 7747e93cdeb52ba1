"""Whether a turn or a note answers a question: the one decision of `ask` and of `coverage`.

Mode `question` was fitted on documents, and is often sure of small talk. This uses its three
networks, but knows that a reply rests on its question, and that "I" is the speaker. They run from
the cheapest to the dearest, each only where the last leaves doubt. `training/deciding.py` fits it.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...schemas.evidence import Block
from ..analysis.answers.answer import Answer
from ..analysis.answers.linear import Features, load
from ..analysis.answers.sources import Sources
from ..inference import reader, reranker
from ..inference.entailment import entailment
from ..language.sentences import split
from ..language.statements import answered
from .changes import may_announce
from .likeness import WEIGHTS
from .outdating import Pair
from .passages import Asking, Passage
from .view import BARE

#: The fitted model after each step: the words, the reranker, the reader and the entailment model.
STEPS = ("worded", "ranked", "read", "checked")
#: So many passages go on to the reranker, and so many to the reader, if they have these chances.
_RANKED, _WORTH_RANKING = 3, 0.04
_READ, _WORTH_READING = 2, 0.2
#: Nor does one go on with less than this share of the best one's chance.
_SHARE = 0.35
#: Between these, the reader leaves doubt.
_DOUBTFUL = 0.35, 0.88
#: The probability from which a passage is taken to answer.
_LIKELY = 0.7
#: And from which it is preferred to an earlier one, for being later.
_OVERRULING = 0.9
#: The signs of a turn that mode `question` would take a false yes or no from.
_MISLEADING = "another speaker", "of another", "not about me", "leaves open"
#: No labelled set is large enough to show more.
_HIGHEST = 0.99


@dataclass(frozen=True)
class Weighed:
    """A passage after some of the steps."""

    passage: Passage
    signs: Features = field(default_factory=dict[str, float])
    marked: str = ""
    """The words that the reader takes for the answer."""
    sentence: str = ""

    def probability(self, step: str) -> float:
        return load(step, WEIGHTS).probability(self.signs)


class Reply(NamedTuple):
    passage: Passage
    confidence: float
    value: str | None
    """The words that answer, where the passage itself has them; or `yes` or `no`."""


def decided(question: str, passages: list[Passage]) -> Reply | None:
    """The most promising passage that answers, or a later one that surely does too.

    None where a later one may or may not have undone it.
    """
    asking = Asking(question, passages)
    reply, worthy = _yes_or_no if asking.is_yes_no else _reply, promising(asking, passages)
    for n, one in enumerate(worthy, 1):
        if found := reply(asking, one):
            later = (reply(asking, o) for o in worthy[n:] if o.passage.text in one.passage.later)
            rival = next(filter(None, later), None)
            if rival and rival.confidence >= _OVERRULING:
                found, rival = rival, None
            return None if _is_in_doubt(question, found, rival) else found
    return None


def _is_in_doubt(question: str, found: Reply, rival: Reply | None) -> bool:
    text = found.passage.text
    start = max(text.find(found.value or text), 0)
    earlier = _sentence(text, start, start + len(found.value or text))
    if rival and not Pair(question, earlier, rival.passage.text).is_change():
        return True
    later = (one[slice(*span)] for one in found.passage.later for span in split(one, "paragraph"))
    return any(Pair(question, earlier, one).is_in_doubt() for one in later if may_announce(one))


def _sentence(text: str, start: int, end: int) -> str:
    spans = [span for span in split(text, "paragraph") if span[0] < end and start < span[1]]
    return text[spans[0][0] : spans[-1][1]] if spans else text


def promising(asking: Asking, passages: Iterable[Passage]) -> list[Weighed]:
    """Those that are worth reading. These steps can only say no."""
    seen = [worded(asking, one) for one in passages if asking.is_about(one)]
    seen = [ranked(asking, one) for one in _best(seen, "worded", _RANKED, _WORTH_RANKING)]
    return _best(seen, "ranked", _READ, _WORTH_READING)


def _best(seen: list[Weighed], step: str, most: int, least: float) -> list[Weighed]:
    best = sorted(seen, key=lambda one: -one.probability(step))[:most]
    least = max([least, *(_SHARE * one.probability(step) for one in best)])
    return [one for one in best if one.probability(step) >= least]


def _reply(asking: Asking, one: Weighed) -> Reply | None:
    probability = (one := read(asking, one)).probability("read")
    if asking.is_not_mine(one.marked, one.sentence):
        return None
    if _DOUBTFUL[0] <= probability < _DOUBTFUL[1]:
        probability = checked(asking, one).probability("checked")
    if probability < _LIKELY:
        return None
    is_whole = one.marked and re.search(
        rf"(?<!\S){re.escape(one.marked)}\W*(?!\S)", one.passage.text
    )
    confidence = min(_HIGHEST, round(probability, 2))
    return Reply(one.passage, confidence, one.marked if is_whole else None)


def _yes_or_no(asking: Asking, one: Weighed) -> Reply | None:
    """There are no words to mark, so the turn is left to mode `question`, as a document."""
    if any(one.signs[name] for name in _MISLEADING):
        return None
    block = Block(location="line:1", text=asking.told(one.passage), producer="memory")
    answer = as_document(asking.question.text, [block])
    if answer and answer.value in ("yes", "no"):
        return Reply(one.passage, answer.confidence or 0, answer.value)
    return None


def as_document(question: str, blocks: list[Block]) -> Answer | None:
    """The answer that mode `question` gives from these blocks, if it is a calibrated one."""
    answer = Sources([BARE.model_copy(update={"blocks": blocks})]).ask(question).answer
    return answer if answer and answer.confidence else None


def worded(asking: Asking, passage: Passage) -> Weighed:
    return Weighed(passage, asking.signs(passage))


def ranked(asking: Asking, one: Weighed) -> Weighed:
    [logit] = reranker.relevance(reranker.ENGLISH, asking.question.text, [asking.told(one.passage)])
    return _with(one, {"ranker": logit / 5, "ranker above 0": max(logit, 0) / 5})


def read(asking: Asking, one: Weighed) -> Weighed:
    text = asking.told(one.passage)
    [marked] = reader.mark(asking.question.text, [text])
    if not (spans := marked.likeliest(0, len(text))):
        return _with(one, {"margin": -2})
    margin, value = spans[0].margin, text[spans[0].start : spans[0].end].strip(" .,!")
    sentence = _sentence(text, spans[0].start, spans[0].end)
    signs = {
        "margin": max(-8, min(margin, 12)) / 4,
        "margin above 0": max(0, min(margin, 6)) / 4,
        "share": spans[0].share,
        **asking.value_signs(value, sentence),
    }
    return replace(_with(one, signs), marked=value, sentence=sentence)


def checked(asking: Asking, one: Weighed) -> Weighed:
    """A reader overlooks a swapped name or a denial, which an entailment model sees."""
    judged = entailment(asking.told(one.passage), answered(asking.question.text, one.marked))
    signs = {
        "follows": math.exp(judged.follows),
        "follows odds": max(-8, min(8, judged.follows - judged.neutral)) / 4,
        "contradicts": math.exp(judged.contradicts),
    }
    return _with(one, signs)


def _with(one: Weighed, signs: Features) -> Weighed:
    return replace(one, signs={**one.signs, **signs})
