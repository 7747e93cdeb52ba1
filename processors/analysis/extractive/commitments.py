"""Decisions, actions and open questions in English talk, found by how they are worded."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...language.dates import MONTHS, WEEKDAYS
from ...language.numerals import ORDINALS
from ...language.tokens import STOP_WORDS, terms, vocabulary
from .cues import VAGUE
from .excerpts import Excerpt

UNSPECIFIED = "unspecified"


def _pattern(text: str) -> re.Pattern[str]:
    """Lines are joined, and `'` stands for either apostrophe, which some transcribers set apart."""
    return re.compile(re.sub(r"\n\s*", "", text).replace("'", " ?['’]"), re.IGNORECASE)


_DECIDED = _pattern(
    r"""\b(?:we|team|group|board|committee|everyone|it|that)(?:'ve|'s|'re| have| has| had| was| is
    | are| all| also| just| now| then| been)* (?:decided|agreed|resolved|approved|settled|chose
    |chosen|voted)\b|\bwe(?: all)? agree (?:to|on|that)\b|^(?:decision|decided|agreed|resolved)\s*:
    |\b(?:the|our|final) decision(?: is| was|:)|\b(?:let's|we'll|we will|we(?:'re| are) going to
    |we're gonna) (?:go with|go for|go ahead|stick with|stick to|adopt|drop|postpone)\b
    |\bwe(?:'re| are) going with\b|\b(?:is|are|was|has been) (?:approved|carried|adopted)\b"""
)
_DOUBTFUL = _pattern(
    r"""\b(?:if|unless|whether|until|once|when|maybe|perhaps|suppose|nobody|no one|nothing
    |not sure|don't think|doubt|wish|what)\b"""
)
_ARTICLE = _pattern(r"\b(?:the|this|that|our|an?) (?:\w+ )?$")
_REPORTED = _pattern(r"\b(?:said|says|wrote|told \w+)\b")

_NAME = r"(?-i:[A-ZÀ-Þ][^\W\d_]+(?:[ -][A-ZÀ-Þ][^\W\d_]+){0,2})"
_WILL = r"(?:'ll| will| shall|(?:'m|'s|'re| am| is| are) (?:going to|gonna))"
_ADVERBS = r"(?: (?:also|then|just|definitely|certainly|personally|now|please|still|uh|um|,))*"
_ASSIGNED = _pattern(
    rf"""(?:\b(?P<self>I)(?:{_WILL}| can(?= take| handle| own| do that))
    |\b(?P<someone>we|someone|somebody|you|he|she|they)(?:{_WILL}| needs? to| ha(?:ve|s) to| must)
    |\b(?P<asked>{_NAME}) ?,(?: please| (?:can|could|will|would) you| you{_WILL})
    |\b(?P<anyone>(?:can|could|would) (?:you|someone|somebody)|please)
    |\b(?P<named>{_NAME})(?:{_WILL}| agreed to| needs to| has to| is to| (?P<terse>to))
    ){_ADVERBS}(?P<obliged> (?:have|need) to)? (?P<verb>[a-z][a-z-]+)\b"""
)
_LISTED = _pattern(r"(?:[-*•]\s*)?(?:action(?: item| point)?|to-?do)\s*[:–-]\s*")
#: Verbs that are work to take away. Others count only with a deadline, or after "I will".
_WORK = vocabulary(
    """analyse analyze arrange ask book build call check circulate collect compile complete confirm
    contact coordinate create deliver deploy document draft email e-mail file finalise finalize
    finish fix follow forward handle hire investigate invite mail migrate notify order organise
    organize own prepare publish reach research review revise schedule send set share ship sign
    submit test update upload verify write"""
)
#: Verbs with which people steer the meeting itself, or say how things will be.
_TALK = vocabulary(
    """admit agree answer assume be begin bet close come continue cover describe discuss end explain
    focus give go guess hand have introduce keep know leave let like look maybe mention miss move
    need never not note open pass play point present probably raise read repeat say see show skip
    speak start stop summarise summarize suppose talk tell thank think try turn use wait want
    wrap"""
)
_NOT_NAMES = STOP_WORDS | vocabulary(
    """okay ok yes yeah no well right now so um uh oh sorry thanks great good fine next first
    finally today tomorrow everyone everybody nobody nothing something everything people things one
    going want need time back welcome actually anyway maybe however hi hello alright"""
)

#: "May" needs its capital, and "mar" is no month.
_MONTH = rf"(?:(?-i:May)|{'|'.join(m for m in MONTHS if m != 'may')}|jan|feb|aug|sept?|oct|nov|dec)"
_DAY = rf"(?:\d\d?(?:st|nd|rd|th)?|(?:twenty[- ]|thirty[- ])?(?:{'|'.join(ORDINALS)}))"
_CLOCK = r"(?:\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b|\d\d?:\d\d|noon|midnight|\w+ o'clock)"
_WHEN = rf"""(?:(?:(?:next|this|coming) )?(?:{"|".join(WEEKDAYS)})
    |(?:the day after )?tomorrow|today|tonight|this (?:morning|afternoon|evening)
    |(?:the )?(?:next|this) (?:week|month|quarter|year|sprint|meeting)
    |(?:the )?(?:end|start|middle|close) of (?:the |this |next )?
    (?:day|week|month|quarter|year|business|sprint|{_MONTH})
    |(?:the )?{_DAY} (?:of )?{_MONTH}(?: \d{{4}})?|{_MONTH} (?:the )?{_DAY}(?:,? \d{{4}})?
    |\d{{4}}-\d\d-\d\d|EOD|EOW|ASAP|as soon as possible)
    (?: morning| afternoon| evening| next week)?(?: at {_CLOCK})?"""
_DUE = _pattern(
    rf"""\b(?:(?:by|on|due(?: on| by)?) (?P<plain>(?:{_CLOCK} (?:on )?)?{_WHEN}|{_CLOCK}|{_MONTH}
    |the \d\d?(?:st|nd|rd|th)|Q[1-4]|\d\d?/\d\d?(?:/\d+)?)
    |(?:before|until|no later than) (?:{_WHEN}|{_CLOCK})
    |(?:within|in) (?:the next )?[\w-]+ (?:business |working )?(?:hour|day|week|month)s?
    |(?P<bare>{_WHEN}))\b(?!'s)"""
)
_ABOUT_A_DAY = _pattern(r"\b(?:from|of|about|last|since|for|to|the|every) $")
#: A date after these is no deadline: "the agenda for the meeting on Friday", "but Monday is bad".
_AN_EVENT = _pattern(r"\b(?:for|from|of|about) (?:the|our|your|their|my|an?) (?:\S+ ){1,2}$")
_ANOTHER_CLAUSE = _pattern(
    r"""\b(?:because|since|although|but|(?:and|as|so) (?:the|our|it|they|there)(?: \w+){0,2}
    [ ](?:is|are|was|were|will)|(?:that|which|who) (?:is|are|was|were|came|arrived))\b|\bnot $"""
)

_ACCEPTS = _pattern(
    r"\W*(?:yes|yeah|yep|sure|ok(?:ay)?|will do|of course|on it|no problem|I will)\b"
)
_DECLINES = _pattern(
    r"\W*(?:no\b(?! problem| worries)|sorry\b|I'm afraid|I can't|I cannot|I won't)"
)
_UNSETTLED = _pattern(
    r"""\bopen (?:question|issue|point)(?: is|:)|\bstill (?:open|undecided|unclear|unresolved)\b
    |\bTBD\b|\b(?:haven't|have not|hasn't been|has not been|not yet) (?:yet )?(?:decided|agreed)\b
    |\b(?:still (?:need|have)|yet|remains?) to (?:be )?(?:decide|agree|settle|work out|figure out)
    |\bwe (?:still )?(?:don't|do not) (?:yet )?know (?:yet|who|whether|if|how|when|what)\b"""
)
_UNANSWERED = _pattern(
    r"""\b(?:(?:don't|do not|doesn't) know|not sure(?= yet| about| ?[.,]|$)|no idea
    |nobody knows|no one knows|find out|get back to|come back to|leave (?:that|it) open
    |park (?:that|it)|open question|unclear)\b"""
)


@dataclass(frozen=True)
class Commitment:
    owner: str
    task: str
    due: str
    evidence: list[Excerpt]


def decisions(talk: Sequence[Excerpt]) -> Iterator[list[Excerpt]]:
    """Each decision, with the proposal before it if it is only "That's settled"."""
    for n, said in enumerate(talk):
        cue = _DECIDED.search(said.text)
        if cue and not _asks(said) and not _DOUBTFUL.search(said.text, 0, cue.start()):
            if terms(said.text[cue.end() :]) or len(terms(said.text)) > 2:
                yield [said]
            elif n and len(terms(talk[n - 1].text)) > 1 and not _DECIDED.search(talk[n - 1].text):
                yield [talk[n - 1], said]
        elif not said.titles and _is_under(said, "decision"):
            yield [said]


def open_questions(talk: Sequence[Excerpt], requests: set[Excerpt]) -> Iterator[list[Excerpt]]:
    """What was called open, and what was asked and met with "I don't know" or with nothing."""
    for n, said in enumerate(talk):
        if said.titles or said in requests:
            continue
        if _UNSETTLED.search(said.text) or _is_under(said, "open "):
            if not (_is_remark(said) and any(map(_asks, talk[max(0, n - 1) : n + 2]))):
                yield [said]
        elif _asks(said) and len(terms(said.text)) > 1:
            reply = talk[n + 1 : n + 2]
            if n and _is_remark(talk[n - 1]):
                yield [said, talk[n - 1]]
            elif not reply or _leaves_open(said, reply[0]):
                yield [said, *reply]


def actions(talk: Sequence[Excerpt]) -> Iterator[Commitment]:
    people = {word for said in talk for word in (said.block.speaker or "").split()}
    for n, said in enumerate(talk):
        label = _LISTED.match(said.text)
        listed = bool(label) or (not said.titles and _is_under(said, "action", "next step"))
        text = said.text[label.end() :] if label else said.text
        reply = next((e for e in talk[n + 1 : n + 3] if e.block is not said.block), None)
        cues = [cue for cue in _ASSIGNED.finditer(text) if not cue["terse"] or cue.start() < 3]
        ends = [cue.start() for cue in cues[1:]] + [len(text)]
        found = [
            action
            for cue, end in zip(cues, ends, strict=False)
            if (action := _action(said, reply, cue, end, people, listed))
        ]
        if listed and not found:
            task, due = _split_due(text)
            found = [Commitment(UNSPECIFIED, task, due, [said])]
        yield from found


def _action(
    said: Excerpt,
    reply: Excerpt | None,
    cue: re.Match[str],
    end: int,
    people: set[str],
    listed: bool,
) -> Commitment | None:
    before = cue.string[: cue.start()]
    task, due = _split_due(cue.string[cue.start("verb") : end])
    fronted = _DUE.fullmatch(before.strip(" ,"))
    if due == UNSPECIFIED and fronted and fronted[0].lower() != "today":
        due = fronted["plain"] or fronted[0]
    named = (cue["asked"] or cue["named"] or "").split()
    owner = " ".join(word for word in named if word.lower() not in _NOT_NAMES)
    # "It will rain" and "the Act will require" assign nothing.
    if cue["named"] and (not owner or _ARTICLE.search(f"{before[-8:]}{named[0]} ")):
        return None
    personal = bool(cue["self"]) or not (cue["terse"] or people.isdisjoint(owner.split()))
    if cue["obliged"]:  # "You will have to" assigns, where "I'll have to" is mostly an aside.
        personal = not cue["self"]
    if not (_is_meant(said, cue, end) and (listed or _is_work(cue["verb"], task, due, personal))):
        return None
    if cue["self"] and not _REPORTED.search(before):
        owner = said.block.speaker or ""
    if (cue["asked"] or cue["anyone"]) and reply:
        if _DECLINES.match(reply.text):
            return None
        if not owner and _ACCEPTS.match(reply.text):
            other = reply.block.speaker != said.block.speaker and reply.block.speaker
            return Commitment(other or UNSPECIFIED, task, due, [said, reply])
    if cue["anyone"] and due == UNSPECIFIED and not listed:
        return None
    return Commitment(owner or UNSPECIFIED, task, due, [said])


def _is_meant(said: Excerpt, cue: re.Match[str], end: int) -> bool:
    """False for what is denied, supposed or merely asked, and for what is a decision."""
    clause = cue.string[max(0, cue.start() - 25) : cue.start()].rpartition(",")[2]
    return not (
        cue["verb"].lower() in ("not", "never", "maybe", "probably", "possibly")
        or _DOUBTFUL.search(clause)
        or (_asks(said) and not (cue["asked"] or cue["anyone"]))
        or _DECIDED.search(cue.string, cue.start(), end)
    )


def _is_work(verb: str, task: str, due: str, personal: bool) -> bool:
    if due != UNSPECIFIED:
        return verb.lower() not in _TALK or (personal and verb.lower() != "be")
    telling = verb.lower() in _WORK or (personal and verb.lower() not in _TALK)
    return telling and len(set(terms(task)) - VAGUE) > 1


def _split_due(text: str) -> tuple[str, str]:
    """A task and its deadline, in the words that were used."""
    task = re.sub(r"(?:[\s,;.!?]+(?:and|but|then|please)?)*$", "", text[:600])
    deadlines = [
        due
        for due in _DUE.finditer(task)
        if not (due["bare"] and _ABOUT_A_DAY.search(task, 0, due.start()))
        and not _ANOTHER_CLAUSE.search(task, 0, due.start())
        and not (_is_occasion(due) and _AN_EVENT.search(task, 0, due.start()))
    ]
    if not deadlines:
        return task, UNSPECIFIED
    due = min(deadlines, key=lambda due: bool(due["bare"]))
    rest = task[: due.start()].rstrip(" ,(") if not task[due.end() :].strip(")") else task
    return rest or task, due["plain"] or due[0]


def _is_occasion(due: re.Match[str]) -> bool:
    """Whether it may say when something takes place, as "by Friday" cannot."""
    return bool(due["bare"]) or due[0].lower().startswith("on ")


def _is_remark(said: Excerpt) -> bool:
    """Whether it only calls the question beside it open: "One thing is still unclear"."""
    return not _asks(said) and len(terms(said.text)) < 5 and bool(_UNSETTLED.search(said.text))


def _leaves_open(asked: Excerpt, reply: Excerpt) -> bool:
    another = reply.block is not asked.block or not asked.block.speaker
    return another and any(cue.search(reply.text[:80]) for cue in (_UNANSWERED, _UNSETTLED))


def _asks(said: Excerpt) -> bool:
    return said.text.endswith("?")


def _is_under(said: Excerpt, *titles: str) -> bool:
    """Whether written minutes list it under a heading such as "Decisions"."""
    above = said.lead or said.heading
    return bool(above and said.opens_block and above.text.lower().startswith(titles))
