"""Whom a sentence is about, as far as its wording shows."""

import re
from collections.abc import Collection

from ..language.tokens import terms
from .likeness import likeness
from .turns import FIRST_PERSON

_NAME = re.compile(r"(?<![.!?:] )(?<!^)\b[A-Z][A-Za-z]+")
_SUBJECT = re.compile(
    r"(?:(?i:(?P<mine>my|our)|the|his|her|their) )?(?:new |old )?(?P<noun>\w+)(?P<owns>['’]s)?"
)
#: Any word that is like one of these is a person.
_PEOPLE = terms("sister son wife mum dad friend neighbour colleague roommate")


def names(text: str) -> set[str]:
    """The terms of its words with a capital, but for those that open a sentence."""
    return set(terms(" ".join(_NAME.findall(text))))


def is_of_another(sentence: str, known: Collection[str]) -> bool:
    """As "My sister drives" and "The safe's code" are, unless that one is among the known terms."""
    subject = _SUBJECT.match(sentence)
    if not subject or not (noun := terms(subject["noun"])) or noun[0] in known:
        return False
    if not subject["mine"] and FIRST_PERSON.search(sentence):
        return False
    is_person = noun[0] in _PEOPLE or likeness(noun, [_PEOPLE]).max() > 0.6
    return bool((subject["owns"] or is_person) and likeness(noun, [[*known]]).max() < 0.9)
