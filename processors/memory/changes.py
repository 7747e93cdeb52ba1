"""Words that may announce a change. They are only signs, which fitted models weigh."""

import re

#: These say that something no longer holds.
ENDING = re.compile(
    r"\b(?:(?:re)?moved|moving|relocated|switched|changed|swapped|replaced|sold|quit|left|stopped"
    r"|dropped|gave up|given up|postponed|slipped|rescheduled|pushed|delayed|cancell?ed|renamed"
    r"|raised|lowered|increased|reduced|promoted|took over|taken over|instead|no longer"
    r"|any ?more|correction)\b",
    re.IGNORECASE,
)
#: These may as well add something.
BEGINNING = re.compile(
    r"\b(?:now(?:adays)?|new|started|joined|became|these days|currently|actually|again)\b",
    re.IGNORECASE,
)
_PAST = re.compile(r"\b(?:did|was|were|had|used to|before|previously|ever|first)\b", re.IGNORECASE)
_HAPPENED = re.compile(r"\b(?:I|we) (?:\w+ed|had|went)\b|\b(?:yesterday|ago|last \w+)\b", re.I)


def is_past(text: str) -> bool:
    """What happened stays true, whatever happens later."""
    return bool(_PAST.search(text))


def is_passing(text: str) -> bool:
    """Whether it tells of something that happened, and of no change that lasts."""
    return bool(_HAPPENED.search(text)) and not may_announce(text)


def may_announce(text: str) -> bool:
    return bool(ENDING.search(text) or BEGINNING.search(text))
