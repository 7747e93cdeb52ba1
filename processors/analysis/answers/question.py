"""What a question's wording says of its answer: the type wanted, and what it must be about."""

import re
from dataclasses import dataclass
from typing import Literal

from ....schemas.request import AnswerType
from ...language.statements import AUXILIARY
from ...language.tokens import STOP_WORDS, asked_terms, terms

Wanted = AnswerType | Literal["explanation"]
Genre = Literal["article", "document", "report", "table"]

_GREETING = re.compile(
    r"[^\w%$£€]*(?:(?:hi|hello|hey|ok|okay|thanks|sorry|quick (?:one|question))[,:!.]+ +)*"
    r"(?:(?:and|so|also),? (?=wh|how))?",
    re.IGNORECASE,
)
_POLITE = re.compile(
    r"(?:(?:please|kindly|(?:can|could|would) you(?: check| look up)?|do you (?:happen to )?know"
    r"|i(?: need|['’]d like| would like| want) to know|tell me|show me|let me know|i need(?= the)"
    r"|(?:(?:i was |i['’]m )?(?:just )?(?:wondering|curious)|just checking)"
    r"(?=,| wh| how| if))\b[ ,]*)*",
    re.IGNORECASE,
)
_THANKS = re.compile(r", (?:please|thanks)(?=\W*$)|(?<=\?) (?:any idea|thanks)\W*$", re.I)
_NO_APOSTROPHE = re.compile(r"^(what|who|when|where|how)s\b", re.IGNORECASE)
#: A sentence that sets the scene, as in "We are moving office. When does the lease end?"
_SCENE = re.compile(r".*[a-z\d]{2}[.!] +(?=[A-Z].*\?$)")
_ASKING = re.compile(
    rf"(?:(?:\w+ )?(?:wh(?:at|ich|o|om|ose|en|ere|y|ether)|how)|{AUXILIARY}|any(?:thing)?(?!.*\.$)"
    r"|(?:name|list|identify|state|give|find) (?:the|all|me|an?|one|two|three|each|every))\b",
    re.IGNORECASE,
)
#: Questions in a statement's order: "It has how many layers", "It was sold to".
_OPEN = re.compile(r"(?<!-)\b(?:what|who|how)\b.*(?<!\.)$| (?:as|by|to|of|called)$")
_WANTED: list[tuple[Wanted, str]] = [
    ("yes-no", rf"^(?:(?!wh|how)[^,]*, )?(?:{AUXILIARY}|am|whether)(?:n['’]t)?\b(?!.*, wh)"),
    ("period", r"\bhow (?:long|soon|quickly|far in|much (?:\w+ )?(?:notice|time))\b"),
    ("period", r"\bhow many (?:\w+ )?(?:hours|days|weeks|months|years)\b"),
    ("amount", r"\bhow (?:much|many)\b|\bwhat (?:percent|proportion|share|amount)"),
    ("date", r"^(?:\w+ )?when\b|\b(?:what|which) (?:date|day|month|year|century|decade)\b"),
    ("party", r"^(?:\w+ )?(?:who|whom)\b"),
    ("explanation", rf"(?:^|, )why\b|^how (?:come|{AUXILIARY})\b|\bwhat (?:happens|caused|led)\b"),
    ("explanation", r"^what (?:\w+ly )?(?:made|makes|drove|drives|explains|is meant)\b"),
    (
        "explanation",
        r"^what\b.*\b(?:reasons?|mean|represents?|refers? to|consists? of|made up of)\b",
    ),
]
_SEVERAL = re.compile(
    r"list\b|(?:name|give) all\b|(?:\w+ )?wh(?:at|ich)(?: \w+)? \w+[^\Ws]s (?:are|were|do|have)\b"
    r"|wh(?:at|o) are\b",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?<=[\w,] )[a-z]?[A-Z][\w&-]+")


@dataclass(frozen=True)
class Question:
    text: str
    wanted: Wanted
    terms: frozenset[str]
    names: tuple[str, ...]
    """The words that it writes with a capital."""
    several: bool
    """Whether it asks for all the things of some kind."""
    genre: Genre
    """What it is asked of."""

    @property
    def asking(self) -> str:
        """Its text without the sentences that only set the scene."""
        return _asking(self.text)


def is_question(text: str) -> bool:
    """False for keywords and for statements."""
    plain, direct = _plain(text), _direct(text)
    return "?" in text or direct != plain or bool(_ASKING.match(direct) or _OPEN.search(direct))


def parse(text: str, wanted: Wanted | None = None, genre: Genre = "document") -> Question:
    text = " ".join(_direct(text).split())
    asking = _asking(text)
    fitting: list[Wanted] = [kind for kind, form in _WANTED if re.search(form, asking, re.I)]
    guessed = fitting[0] if fitting else "text"
    names = [name for name in _NAME.findall(text) if name.lower() not in STOP_WORDS and terms(name)]
    # In A Question Typed Like This, Or In Capitals, they mark no name.
    shouted = not any(map(str.islower, text.split()))
    return Question(
        text,
        guessed if wanted in (None, "text", "list") else wanted,
        frozenset(asked_terms(text)),
        () if shouted else tuple(names),
        wanted == "list" or bool(_SEVERAL.match(asking)),
        genre,
    )


def _plain(text: str) -> str:
    plain = _THANKS.sub("", _GREETING.sub("", text, count=1)).strip()
    return _NO_APOSTROPHE.sub(r"\1 is", plain)


def _direct(text: str) -> str:
    return _POLITE.sub("", _plain(text), count=1) or text


def _asking(text: str) -> str:
    scene = _SCENE.match(text)
    rest = _direct(text[scene.end() :]) if scene else ""
    return rest if _ASKING.match(rest) else text
