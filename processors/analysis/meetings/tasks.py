"""The task, the deadline and the person that an utterance names."""

import re
from collections.abc import Collection, Sequence

from ...language.tokens import STOP_WORDS, vocabulary, words
from .callings import is_person
from .deadlines import fronted_due, split_due
from .utterances import Utterance, model, subject_of
from .wording import NAME, WHEN, Word, role_sense, verbs

LONGEST_TASK = 600

_FILLER = re.compile(
    r",? \b(?:u[mh]|erm?)\b,?|, (?:let['’]s say|say|like|you know),", re.IGNORECASE
)
_TAG = re.compile(
    r"(?:[\s,;.!?]+|\b(?:and|but|then|please|as well|too)|, (?:okay|ok|yeah|right|thanks|I think"
    r"|you know|(?:would|will|could|can) you|if that['’]s \w+))$",
    re.IGNORECASE,
)
#: What follows a task that opens its sentence: "The audit is with Ann".
_HANDED = re.compile(
    r" (?:(?:is|are|goes|sits|falls|will be) (?:\w+ )?(?:on|to(?: be)?|with|by) (?P<owner>[^,.]+)"
    r"|is (?:all )?(?:mine|yours))"
)
_ROLE = re.compile(
    r"(?:\b(?:so|and|then|but|get|have|ask|asked|want|like|can|could) |^|, )"
    r"(?P<role>(?:(?:the|our|my|their) )?[\w-]+(?: [\w-]+){0,2}?)"
    r"(?:['’](?:ll|re|s (?:got|gonna|\w+ing))| (?:will|is|are|to|can|has|have"
    r"|should|must|needs?|owns?|takes?|agreed|offered|promised|volunteered)\b"
    r"| (?:handles|leads)\b|(?: also| please)?\s*$)",
    re.IGNORECASE,
)
_PRONOUN = re.compile(
    r"(?:\w+ ){1,4}?(?:it|them|him|(?:that|this|those|her)(?: one)?"
    r"(?=$|,| (?:up|out|over|and|to|for)\b))"
    r"(?!\w)"
)
_WITHIN_ROLES = vocabulary("the our my their of from in")
_NOBODY = (STOP_WORDS - _WITHIN_ROLES) | vocabulary(
    """someone somebody anyone anybody everyone everybody nobody one people okay ok yes yeah no well
    right now um uh oh sorry thanks great good fine cool alright actually anyway maybe please let
    sure yep yup exactly anyhow basically finally lastly
    give put make else next first today tomorrow look"""
)


def task_of(said: Utterance) -> tuple[str, str | None]:
    """The task in the speaker's words, and its deadline."""
    start = said.words[said.task_start].start
    opening, task = said.text[:start], said.text[start : start + LONGEST_TASK]
    if called := _called_last(said):
        task = said.text[start : called.start][:LONGEST_TASK]
    task, due = split_due(_trimmed(_FILLER.sub("", task)))
    if not opening.strip() and (handed := _HANDED.search(task)):
        task = task[: handed.start()]
    return _trimmed(task), due or fronted_due(opening)


def points_back(task: str) -> bool:
    """Whether it says "it" or "them" for its subject."""
    return len(subject_of(task)) <= 3 and has_pronoun(task)


def has_pronoun(task: str) -> bool:
    return bool(_PRONOUN.match(task))


def due_of(said: Utterance) -> str | None:
    return split_due(_trimmed(said.text))[1]


def addressee(said: Utterance, before: int | None = None) -> str | None:
    """Who is named before the task, or called by name at the end."""
    opening = said.words[:before]
    if named := _names(said, opening):
        return named
    if called := _called_last(said):
        return said.text[called.start : called.end]
    # Nothing tells a name that opens a sentence from another word, but for the comma.
    first = said.text[: opening[0].end] if len(opening) > 1 and opening[1].stem == "," else ""
    is_name = first.istitle() and _may_own(first) and opening[0].shape[0] == "-"
    return first if is_name and (not first.endswith("ly") or is_person(first)) else None


def assignee(said: Utterance) -> str | None:
    """The person, team or role that is said to have the task."""
    opening = said.text[: said.words[said.task_start].start]
    if named := addressee(said, said.task_start):
        return named
    if {"he", "she"} & {word.stem for word in said.words[: said.task_start]}:
        near = (one for one in reversed(said.before[-2:]) if one.turn == said.turn)
        return next(filter(None, (_names(one, one.words) for one in near)), None)
    if (handed := _HANDED.search(said.text)) and handed["owner"] and len(opening.split()) < 3:
        owner = split_due(handed["owner"])[0]
        return owner if _may_own(owner) else None
    for at in (0, *(space.start() for space in re.finditer(r",|(?<= )\w", opening))):
        if (role := _ROLE.match(opening, at)) and _may_own(role["role"]):
            return re.sub(r"(?i)^(?:the|our|my|their|each|every) ", "", role["role"])
    return None


def is_thing(said: Utterance, owner: str) -> bool:
    """Whether it is no person or team, as in "the server will restart"."""
    is_role = owner.islower() or f"the {owner.lower()}" in said.text.lower()
    meant = role_sense(owner) if is_role else {}
    return bool(meant) and model("roles").probability(meant) < 0.4


def is_reported(said: Utterance) -> bool:
    """Whether its "I" may be somebody else: "Bob said I will"."""
    stems = [word.stem for word in said.words[: said.task_start]]
    return any(
        stem in ("said", "say", "wrote") and "i" not in stems[:n] for n, stem in enumerate(stems)
    )


def speaker_called(name: str, speakers: Collection[str]) -> str | None:
    """The one speaker whose label holds this name."""
    called = set(words(name))
    fitting = [speaker for speaker in speakers if called <= set(words(speaker))]
    return fitting[0] if len(fitting) == 1 else None


def _names(said: Utterance, opening: Sequence[Word]) -> str | None:
    """The last name, with any that "and" joins to it."""
    places = [n for n, word in enumerate(opening) if word.stem == NAME and not _owns(said, n)]
    if not places:
        return None
    # In "Mike from Payroll" the first is the one who is meant.
    if places[-1] - 2 in places and opening[places[-1] - 1].stem in ("in", "from", "at"):
        places.pop()
    first = last = places[-1]
    while first - 2 in places and opening[first - 1].stem == "and":
        first -= 2
    # The capital of a sentence's first word shows nothing, unless a name follows it.
    is_second = first == 1 or (first == 2 and opening[1].stem == "and")
    if is_second and opening[0].shape[0] == "-" and _may_own(said.text[: opening[0].end]):
        first = 0
    number = re.match(r" \d+\b", said.text[opening[last].end :])
    return said.text[opening[first].start : opening[last].end] + (number[0] if number else "")


def _owns(said: Utterance, at: int) -> bool:
    """Whether this name only says whose something is: "Ann's draft", but not "Ann's team"."""
    following = [word.stem for word in said.words[at + 1 : at + 3]]
    return len(following) == 2 and following[0] == "'s" and following[1] not in ("team", ",", WHEN)


def _called_last(said: Utterance) -> Word | None:
    ending = [word for word in said.words[-4:] if word.stem not in ("?", "please", WHEN)]
    return ending[-1] if [word.stem for word in ending[-2:]] == [",", NAME] else None


def _may_own(name: str) -> bool:
    parts = words(name)
    is_whole = (
        bool(parts) and parts[-1] not in _WITHIN_ROLES and parts[0] not in ("of", "from", "in")
    )
    is_verb = name.partition(" ")[0] in verbs() and not name.endswith("team")
    return name == "IT" or (is_whole and not is_verb and _NOBODY.isdisjoint(parts))


def _trimmed(task: str) -> str:
    while tag := _TAG.search(task, max(0, len(task) - 24)):
        task = task[: tag.start()]
    return task
