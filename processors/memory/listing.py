"""What a question's wording says of the sources: whose are meant, and whether it asks which."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..analysis.answers.question import parse
from ..analysis.modes.question import Answered
from ..language.statements import AUXILIARY
from ..language.tokens import terms

_DOCUMENT = "document|file|source|contract|agreement|deal|nda|lease|policy|report|invoice"
_SOURCES = rf"(?:\w+ )?(?:ones|policies|(?:{_DOCUMENT})s?)"
_OURS = r"(?:of )?(?:(?:the|these|those|my|our|all) )*"
_LISTING = re.compile(
    rf"(?:(?:in |under |for )?(?:which|what|how many)|list|name|find|show|(?:{AUXILIARY}) "
    rf"(?:there )?(?=any))(?: ?(?:all|any|every|each))? ?"
    rf"(?:(?<=which )(?:{_DOCUMENT})|{_OURS}{_SOURCES}(?<=s)|of (?:these|those|them))\b",
    re.IGNORECASE,
)

_WORD = r"(?:[a-z]{0,2}-?[A-Z]|\d+[A-Za-z]|[a-z]\d|\d+ (?=[A-Z]))[\w&.-]*"
_NAME = re.compile(
    rf"(?<![\w'’-]){_WORD}"
    rf"(?:(?:,? | of (?:the )?| & | and |['’]s? (?!(?i:{_DOCUMENT}))){_WORD})*"
)
_COMPANY = r"(?i:inc|incorporated|corp|corporation|company|co|llc|l\.l\.c|ltd|limited|l\.?p|plc)"
#: A name that was typed with no capital shows only by where it stands.
_PLAIN_NAME = re.compile(
    rf"\b(?:the|our) (?P<before>[a-z][\w&.-]+(?: [a-z][\w&.-]+)?) (?:{_DOCUMENT})\b"
    rf"|\b(?P<owner>[a-z][\w&.-]+)['’]s (?:{_DOCUMENT})\b"
    rf"|\b(?:{_DOCUMENT}) with (?P<after>[a-z][\w&.-]+)"
    rf"|\b(?P<firm>[a-z][\w&.-]+),? (?i:inc|corp|llc|ltd|plc)\b"
)
#: What may follow a name with a capital, and be no part of it.
_ENDING = re.compile(rf"(?:,? {_COMPANY}\.?)*(?:(?: |^)(?i:{_DOCUMENT})s?)?[.,]?$")
_PLACED = re.compile(r"\b(?:in|at|under|(?:laws?|state|courts?) of) $", re.IGNORECASE)
_OF_LAW = re.compile(r" (?:law|court|jurisdiction)", re.IGNORECASE)
_WHOSE = re.compile(rf"\b(?:{_DOCUMENT})s? (?:with|between .*and|between|from) (?:the )?$", re.I)
_OWNING = re.compile(rf"(?:['’]s?)? {_SOURCES}\b", re.IGNORECASE)


class Name(NamedTuple):
    text: str
    is_party: bool
    """Whether it may say whose documents are meant. Otherwise an answer has to state it."""
    is_certain: bool = False
    """Whether it plainly does, as in "the Acme lease", so that no other document will do."""


def asks_for_sources(question: str) -> bool:
    """As in "Which of these are under Ohio law?"."""
    return bool(_LISTING.match(parse(question).text))


def names(question: str) -> Iterator[Name]:
    text, is_list = parse(question).text, asks_for_sources(question)
    # The first word has its capital for being first.
    for found in _NAME.finditer(text, len(text.partition(" ")[0])):
        before, after = text[: found.start()], text[found.end() :]
        if not terms(name := _ENDING.sub("", found[0], count=1)):
            continue
        has_ending = name != found[0].rstrip(".,")
        is_owner = bool(has_ending or _OWNING.match(after) or _WHOSE.search(before))
        is_party = is_owner or not (is_list or _PLACED.search(before))
        yield Name(name, False) if _OF_LAW.match(after) else Name(name, is_party, is_owner)
    for found in _PLAIN_NAME.finditer(text):
        if terms(name := found[found.lastgroup or 0]):
            yield Name(name, True)


def apart(name: Name) -> list[Name]:
    """The two names in "Acme and Birch", which one such as "Salt and Pepper Ltd" only seems."""
    parts = (_ENDING.sub("", part, count=1) for part in name.text.split(" and "))
    return [name._replace(text=part) for part in parts if terms(part)]


def without(parties: list[str], question: str) -> str:
    """The question as it would be put to their document alone: "the Acme lease" is "the lease"."""
    party = rf"(?:the )?(?:{'|'.join(map(re.escape, parties))})\.?(?:,? {_COMPANY}\b\.?)*"
    both = rf"{party}(?:(?: and | ?[/–-] ?){party})?"
    document = rf"(?P<kind>(?:\w+ ){{0,2}}?(?i:{_DOCUMENT})s?)\b"
    before = re.sub(rf"(?i:the |our )?{both}(?:['’]s?)? {document}", r"the \g<kind>", question)
    return re.sub(rf"{document} (?:with|between|of|for|from) {both}", r"\g<kind>", before)


def put_to_each(question: str) -> str:
    """For "Which are under Ohio law?", each is asked for its law, which `meets` then compares."""
    from ..analysis.answers.intents import intent  # Only the process that asks loads its models.

    stated = [re.escape(name.text) for name in names(question) if not name.is_party]
    if not stated:
        return question
    condition = _LISTING.sub("", parse(question).text, count=1).rstrip("?. ")
    asked = f"The agreement{re.sub('|'.join(stated), 'which', condition)}?"
    meant = intent(asked)
    return asked if meant and meant.is_meant else question


def meets(question: str, own: Answered) -> bool:
    """Whether one source's answer puts it on the list."""
    # A clause may name New York for its courts, and Delaware for its law. A model words freely.
    has_value = own.confidence is not None and own.value not in (None, "yes", "no")
    stated = own.value if has_value else " ".join(one.quote for one in own.citations)
    wanted = {term for name in names(question) if not name.is_party for term in terms(name.text)}
    return own.value != "no" and wanted.issubset(terms(stated or ""))
