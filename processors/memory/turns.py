"""What the index notes of an observation besides its words: who said it, and in what talk."""

import hashlib
import re
from enum import IntFlag

from ...schemas.evidence import Block
from ...schemas.memory import Observed
from ..language.dates import MONTHS, WEEKDAYS
from ..language.sentences import Span
from ..language.tokens import words
from ..readers.common.turns import turn

#: Of a plain text, these may be a turn. A page, a row or a frame is none.
_SAID_KINDS = ("paragraph", "list-item")
_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|(?:last|next|this) (?:\w+day|night"
    r"|week(?:end)?|month|year|spring|summer|autumn|fall|winter)|(?:19|20)\d\d"
    rf"|{'|'.join(WEEKDAYS)}|(?-i:{'|'.join(map(str.title, MONTHS))}))s?\b",
    re.IGNORECASE,
)
FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur|me)\b")


class Trait(IntFlag):
    ASKS = 1
    """It ends with a question, which the next turn may answer."""
    DATED = 2
    OWN = 4
    """Its speaker tells of themselves."""


def spoken(block: Block) -> tuple[str | None, str]:
    """Who speaks, if the block says so, and their words without that label."""
    name, said = turn(block.text) or (None, block.text)
    return block.speaker or name, said


def unlabelled(block: Block, span: Span) -> str:
    """A span's words, less any of the speaker's label."""
    label = len(block.text.rstrip()) - len(spoken(block)[1].rstrip())
    return block.text[max(span[0], label) : span[1]]


def thread(observed: Observed) -> str | None:
    """Names the conversation that it is a turn of."""
    block, session = observed.block, observed.scope.session
    is_typed = block.kind in _SAID_KINDS and block.location.startswith("line:")
    if session and (is_typed or block.speaker):
        return session
    if block.speaker:
        return observed.id.rpartition("/")[0]
    return "" if is_typed and turn(block.text) else None


def place(observed: Observed) -> str:
    """Sorts turns into their order. Of those sent in one millisecond, `t9` comes before `t10`."""
    asset = observed.id.rpartition("/")[0]
    times = f"{observed.at_ms + 10**14:015} {observed.received_ms:013}"
    return f"{times} {len(asset):03}{asset} {observed.block.index:08}"


def traits(text: str) -> Trait:
    found = Trait.ASKS if "?" in text[-40:] else Trait(0)
    found |= Trait.DATED if _TIME.search(text) else 0
    return found | (Trait.OWN if FIRST_PERSON.search(text) else 0)


def wording(observed: Observed) -> int:
    """Equal for a passage that is repeated. A row means nothing without its own table."""
    block = observed.block
    table = block.table and (block.table, block.location)
    said = repr((block.speaker, table, words(block.text))).encode()
    return int.from_bytes(hashlib.blake2b(said, digest_size=7).digest())
