"""Names for numbered speakers, where the talk itself gives them and nothing in it disagrees."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ....schemas.analysis import Citation
from ....schemas.evidence import Block, Document
from ....schemas.request import Speakers
from ...language.tokens import vocabulary, words
from ..extractive.excerpts import Excerpt, excerpts, in_english
from ..sentences import Sentence
from .callings import Calling, bare, calling, greets
from .speakers import Speaker

#: In a long meeting somebody will once answer for another, so this many cues outweigh one.
_OUTWEIGHS = 3
#: A briefer reply may well have been given to the wrong voice.
_SUREST_MS = 1000
#: From the end of a question. Earlier talk was already under way, and later talk fills a silence.
_SOONEST_MS, _LATEST_MS = -500, 4000

_GIVES, _WAITS = ("introduces", "presents"), ("asks", "hails")
_NOISES = vocabulary("oh ah uh um hm hmm mm er huh")
_NUMBERED = re.compile(
    r"(?:(?:unknown |unidentified )?speaker|channel|spk|participant)[ _-]?(?:\d+|\b[a-z])", re.I
)
_OF_ANOTHER = re.compile(r"\b(?:he|she|him|his|her|who)\b", re.IGNORECASE)
#: How somebody begins who was not the one asked.
_CUTS_IN = re.compile(
    r"\b(?:before (?:that|we|you)|(?:hang|hold) on|wait|(?:can|could|may) I|if I (?:may|can|could)"
    r"|(?:jump|cut|step|chip)(?:ping|ting|ing)? in|interrupt\w*|instead|mute|dropped"
    r"|not (?:here|in)|on (?:\w+ )?behalf|stand(?:ing)? in|covering"
    r"|I(?: can|['’]ll| will) (?:take|answer) th)",
    re.IGNORECASE,
)


class _Turn(NamedTuple):
    label: str | None
    said: list[Excerpt]
    callings: list[tuple[Calling, Excerpt]]

    @property
    def text(self) -> str:
        return " ".join(one.text for one in self.said)


class _Cue(NamedTuple):
    label: str
    name: str
    said: list[Sentence]
    weight: float = 1


def named(documents: Sequence[Document], given: Speakers | None = None) -> list[Speaker]:
    """If a request's `speakers` are names, no other name is taken."""
    return [one for document in documents for one in _speakers(document, given)]


def namings(documents: Sequence[Document]) -> Iterator[Citation]:
    """Every place that gives a voice a name, also where they disagree."""
    for document in documents:
        *_, cues = _heard(document)
        yield from (said.cite() for cue in cues for said in cue.said)


def doubts(whole: Document, part: Document) -> Iterator[Block]:
    """What in the whole may speak against the names that a part of it gives."""
    names: dict[str | None, str] = {one.label: one.name for one in _speakers(part, None)}
    heard: set[str | None] = set()
    for block in whole.blocks if names else ():
        name = names.get(block.speaker)
        if block.speaker not in heard or (name and _mentions(block.text, name)):
            heard.add(block.speaker)
            yield block


def _heard(document: Document) -> tuple[set[str], list[_Turn], list[_Cue]]:
    labels = {block.speaker for block in document.blocks if block.speaker}
    if not (any(map(_NUMBERED.fullmatch, labels)) and in_english(talk := excerpts(document))):
        return labels, [], []
    turns = _turns(talk)
    cues = [cue for n in range(len(turns)) for cue in _cues(turns[n : n + 2], len(labels))]
    return labels, turns, cues


def _speakers(document: Document, given: Speakers | None) -> Iterator[Speaker]:
    labels, turns, cues = _heard(document)
    numbered = set(filter(_NUMBERED.fullmatch, labels))
    for label in dict.fromkeys(cue.label for cue in cues if cue.label in numbered):
        own = [cue for cue in cues if cue.label == label]
        # The fullest form of the name is the one to cite, and else an introduction.
        best = max(_agreeing(own), key=lambda cue: (len(cue.name.split()), -len(cue.said)))
        support = sum(cue.weight for cue in own if _is_same(cue.name, best.name))
        against = sum((cue.label == label) != _is_same(cue.name, best.name) for cue in cues)
        against += _times_named(turns, label, best.name)
        is_taken = any(_is_same(best.name, other) for other in labels - numbered)
        name = _as_given(best.name, given)
        if name and support >= max(1, _OUTWEIGHS * against) and not is_taken:
            yield Speaker(label=label, name=name, citations=[one.cite() for one in best.said])


def _turns(talk: Sequence[Excerpt]) -> list[_Turn]:
    grouped = ((label, list(said)) for label, said in groupby(talk, lambda one: one.block.speaker))
    return [
        _Turn(label, said, [(called, one) for one in said if (called := calling(one.text))])
        for label, said in grouped
    ]


def _cues(pair: Sequence[_Turn], voices: int) -> Iterator[_Cue]:
    """What a turn tells of its own speaker's name, and of the next one's."""
    turn, *after = pair
    for called, said in turn.callings if turn.label else ():
        is_own = called.kind == "presents" and _presents_self(pair, called, said, voices)
        if turn.label and (called.kind == "introduces" or is_own):
            yield _Cue(turn.label, called.name, [_piece(said, called.name)])
    asked = [(called, said) for called, said in turn.callings if called.kind in _WAITS]
    if len({called.name for called, _ in asked}) == 1 and after and (reply := after[0]).label:
        (kind, name), said = asked[-1]
        # A question to everybody may follow the one that named somebody.
        since = turn.said[turn.said.index(said) + 1 :]
        is_last = not since or (
            len(since) == 1 and not re.search(r"(?i)\bany|\bwho", since[0].text)
        )
        if is_last and _follows(reply, turn) and _answers(reply, name):
            # After a bare name, any of several others may happen to speak.
            weight = 0.5 if kind == "hails" and voices > 2 else 1
            yield _Cue(reply.label, name, [_piece(said, name), reply.said[0].pieces[0]], weight)


def _piece(said: Excerpt, name: str) -> Sentence:
    return next((one for one in said.pieces if _mentions(one.text, name)), said.pieces[0])


def _presents_self(pair: Sequence[_Turn], called: Calling, said: Excerpt, voices: int) -> bool:
    """Whether "This is Ann" is said as on the telephone, and not of somebody who stands by."""
    turn, *after = pair
    if len(turn.callings) > 1 or _OF_ANOTHER.search(turn.text):
        return False
    if re.search(r", (?:our|my|the|an?|your) ", said.text.partition(called.name)[2]):
        return False
    replies = [reply for one in after for reply, _ in one.callings]
    # The other knows them by that name, or gives a name in turn.
    is_borne_out = any(
        (reply.kind in _GIVES) != _is_same(reply.name, called.name) for reply in replies
    )
    if is_borne_out:
        return voices == 2 or greets(turn.text.partition(called.name)[0])
    # Whoever is presented says hello next.
    is_greeted = any(greets(one.said[0].text) for one in after)
    return greets(turn.text.partition(called.name)[0]) and not (replies or is_greeted)


def _follows(reply: _Turn, turn: _Turn) -> bool:
    """Whether its times, if it has any, are those of an answer by a voice that can be told."""
    first, last = reply.said[0].block, reply.said[-1].pieces[-1].block
    asked_ms = turn.said[-1].pieces[-1].block.end_ms
    if first.start_ms is None or asked_ms is None:
        return True
    is_brief = first.speaker_inferred and (last.end_ms or 0) - first.start_ms < _SUREST_MS
    return not is_brief and _SOONEST_MS <= first.start_ms - asked_ms <= _LATEST_MS


def _answers(reply: _Turn, name: str) -> bool:
    opening = " ".join(one.text for one in reply.said[:2])
    if _NOISES.issuperset(words(opening)):
        return False
    is_another = _OF_ANOTHER.search(opening) or _CUTS_IN.search(opening)
    return not (is_another or _mentions(opening, name) or reply.said[0].text.endswith("?"))


def _agreeing(cues: Sequence[_Cue]) -> list[_Cue]:
    """Those that give the commonest name."""
    counts = Counter(cue.name for cue in cues for other in cues if _is_same(cue.name, other.name))
    ((commonest, _),) = counts.most_common(1)
    return [cue for cue in cues if _is_same(cue.name, commonest)]


def _times_named(turns: Sequence[_Turn], label: str, name: str) -> int:
    """How often the speaker says the name as people say another's."""
    own = [turn for turn in turns if turn.label == label]
    giving = {said for turn in own for called, said in turn.callings if called.kind in _GIVES}
    return sum(
        _mentions(said.text, name) for turn in own for said in turn.said if said not in giving
    )


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"\b{re.escape(bare(name).split()[0])}\b", text))


def _is_same(name: str, other: str) -> bool:
    """As "Ann", "Ann Lee" and "Dr Lee" may be, each with the next."""
    one, two = set(words(bare(name))), set(words(bare(other)))
    return one <= two or two <= one


def _as_given(name: str, given: Speakers | None) -> str | None:
    if not isinstance(given, list):
        return name
    fitting = [one for one in given if _is_same(name, one)]
    return fitting[0] if len(fitting) == 1 else None
