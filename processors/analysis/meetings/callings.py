"""The words by which a sentence gives its own speaker's name, or calls on another by name."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from ...language.dates import WEEKDAYS
from ...language.tokens import STOP_WORDS
from .utterances import model
from .wording import name_sense

#: From this probability on, a word with a capital is somebody's name: in a sentence, and alone.
_PERSON, _PERSON_ALONE = 0.35, 0.8

#: `presents` is "This is Ann", which may also be said of another. `hails` is a bare "Ann?", and
#: `mentions` is a calling that waits for no answer.
Kind = Literal["introduces", "presents", "asks", "hails", "mentions"]

_PART = r"(?![a-z]|I\b)[^\W\d_]+(?:(?:-|['’](?=[A-Z]))[^\W\d_]+)*"
_TITLE = r"(?:Dr|Doctor|Mrs?|Ms|Miss|Prof|Professor)\.? "
_NAME = rf"(?P<name>(?:{_TITLE})?{_PART}(?: (?:(?:van|von|de[nr]?|da|di|bin|al) )*{_PART}){{0,2}})"
_HELLO = r"(?i:\b(?:hi|hello|hey|morning|afternoon|evening|welcome)\b)"
_LEAD = r"(?:^|[,;] )(?i:(?:and|so|okay|ok|now|well|yeah|yes|oh|hi|hello|hey|um|uh),? )*"
_PAUSE = r"(?:,? u[mh],?)?"
_ENDS = r"(?=[,.!;]|$| (?:from|in|with|at|and|here|speaking|calling|by the way|[-–—]) ?)"
_CALLED = re.compile(rf"(?i:\bmy name(?:['’]s| is)|\bcall me){_PAUSE} {_NAME}(?!['’\w])")
_FORMS: list[tuple[Kind, re.Pattern[str]]] = [
    ("introduces", re.compile(rf"{_LEAD}I(?:['’]m| am){_PAUSE} {_NAME}{_ENDS}")),
    (
        "introduces",
        re.compile(
            rf"{_LEAD}(?i:(?:this is|it['’]s) )?{_NAME} (?:here|speaking|calling)"
            r"(?=[,.!]|$| from )"
        ),
    ),
    ("presents", re.compile(rf"{_LEAD}(?<![Aa]nd )(?i:this is|it['’]s){_PAUSE} {_NAME}{_ENDS}")),
    ("asks", re.compile(rf"{_LEAD}{_NAME},(?=.*\?$|.*\b(?:please|go ahead|over to you)\b)")),
    ("hails", re.compile(rf"{_LEAD}{_NAME}\?$")),
    ("asks", re.compile(rf"{_LEAD}{_NAME} (?=(?:can|could|would|will|do|did|are|have) you\b)")),
    ("asks", re.compile(rf"(?:(?i:\byour?\b)[^,]*|^(?i:go ahead)), {_NAME}(?:, please)?\?$")),
    ("asks", re.compile(rf"(?i:\bover to you|\bgo ahead|\byour turn),? {_NAME}[.!]?$")),
    ("mentions", re.compile(rf"{_LEAD}{_NAME},(?=.*\byour?\b)")),
    ("mentions", re.compile(rf"(?:{_HELLO}|(?i:\bthanks|\bthank you)),? {_NAME}(?=[,.!?]|$)")),
]
_OFFICE = re.compile(r"\b(?:Chair\w*|President|Speaker|Secretary|Mayor)$")
#: After these, "I" may be somebody else, or nobody.
_REPORTED = re.compile(
    r"[\"“‘]|\b(?:sa(?:id|ys?|ying)|told|goes|went|like|wr[io]tes?|reads?|types?|asks?|asked"
    r"|if|imagine|pretend|suppose|example|not|n['’]t)\b",
    re.IGNORECASE,
)


class Calling(NamedTuple):
    kind: Kind
    name: str


def calling(sentence: str) -> Calling | None:
    if (found := _CALLED.search(sentence)) and _is_own(found):
        name = found["name"]
        is_plain = found[0].lower().startswith("my") and name.lower() not in STOP_WORDS
        if is_plain or is_person(name):
            return Calling("introduces", name)
    for kind, form in _FORMS:
        for found in form.finditer(sentence):
            is_meant = _is_own(found) if kind in ("introduces", "presents") else _is_alone(found)
            if is_meant and is_person(found["name"], kind == "hails"):
                return Calling(kind, found["name"])
    return None


def greets(sentence: str) -> bool:
    return bool(re.search(_HELLO, sentence))


def bare(name: str) -> str:
    """Without its title."""
    return re.sub(f"^{_TITLE}", "", name)


@lru_cache(maxsize=2**12)
def is_person(name: str, is_alone: bool = False) -> bool:
    """Without the embedding model, only a title shows it."""
    if bare(name) != name:
        # But not "Mr Chairman" or "Miss Marketing Expert".
        return is_person(bare(name)) or (" " not in bare(name) and not _OFFICE.search(name))
    if name.isupper() or name.lower() in WEEKDAYS:
        return False
    meant = name_sense(name)
    least = _PERSON_ALONE if is_alone else _PERSON
    return bool(meant) and model("persons").probability(meant) >= least


def _is_own(found: re.Match[str]) -> bool:
    lead = found.string[: found.start("name")]
    # "For those who don't know me, I'm Ann" is no denial.
    lead = re.sub(r"(?i)^.*\b(?:know|met)\b[^,]*,", "", lead)
    is_asked = found.string[found.end("name") :].startswith(("?", " here?"))
    return not (is_asked or _REPORTED.search(lead))


def _is_alone(found: re.Match[str]) -> bool:
    """Whether one person is called, by the speaker and not by somebody who is quoted."""
    before, after = found.string[: found.start("name")], found.string[found.end("name") :]
    others = re.findall(rf"({_PART}),? (?:and |or )?$", before)
    others += re.findall(rf"^(?:,? (?:and|or)|,) ({_PART})", after)
    return not any(map(is_person, others)) and not re.search(r"[\"“]|\bsa(?:id|ys)\b", before)
