"""Rules as users write them in an instruction."""

import re
from collections.abc import Iterator, Sequence

from ....schemas.request import Request, Rule
from ...language.markers import MARKER
from ...language.sentences import split

_PREAMBLE = re.compile(
    r".*[:：]|(?:please )?(?:review|check)(?: (?:this|the|these)(?: \w+){0,2})?\W*", re.IGNORECASE
)
#: "It must not contain:" is no preamble, but the start of each rule that is listed after it.
_LEAD_IN = re.compile(
    r"(?!.*\b(?:rules?|checks?|requirements?|criteria)\W*$)"
    r".*\b(?:must|shall|should|not|no|none|never|forbid\w*|prohibit\w*)\b[^\"“]*?[:：]",
    re.IGNORECASE,
)
_MODAL = re.compile(r"\b(?:must|shall|should)\b", re.IGNORECASE)
_QUOTING = re.compile(
    r"(?:(?:the|this) \w+ |it )?(?:must|shall|should)(?P<not> not| never)? "
    r"(?:contain|include|mention|say|use|state)(?: the (?:words?|phrase|term))? "
    r"[\"“'‘](?P<phrase>(?:[^\"“”'‘’]|(?<=\w)['’](?=\w))+)[\"”'’]\W*",
    re.IGNORECASE,
)


def rules_of(request: Request) -> dict[str, Rule]:
    """Rules by name: the id of a listed rule, or else each sentence of the instruction."""
    if request.rules:
        return {rule.id: rule for rule in request.rules}
    instruction = (request.instruction or "").strip()
    # A line break ends a rule, unless the line was only wrapped.
    lines = re.split(r"\s*\n(?![ \t]*[a-z]{2})\s*|[;；]\s*", instruction)
    clauses = [" ".join(line[start:end].split()) for line in lines for start, end in split(line)]
    return {text: _written(text) for text in [*_whole(clauses)] or [instruction]}


def _whole(clauses: Sequence[str]) -> Iterator[str]:
    """Each rule, with the lead-in without which it may say the opposite."""
    lead = ""
    for clause in clauses:
        marker = MARKER.match(clause)
        text = clause[marker.end() :] if marker else clause
        opening = _LEAD_IN.match(text)
        if opening or _PREAMBLE.fullmatch(text):
            lead = opening[0] if opening else ""
            text = text[len(lead) :].strip() if opening else ""
        elif _MODAL.search(text):
            lead = ""
        if text:
            yield f"{lead[:-1]} {text}" if lead else text


def _written(text: str) -> Rule:
    quoting = _QUOTING.fullmatch(text)
    test = {"forbidden" if quoting["not"] else "required": quoting["phrase"]} if quoting else {}
    return Rule.model_validate({"id": "written", "text": text, **test})
