"""The numbers of an RTF file's list items, where it was saved without them.

anydoc does not count the items in tables, or empty ones, and cannot go on from an earlier stretch.
"""

import re

from ..numbering import STYLES, Counts, Level, List
from .rtf_groups import group_end

_ENTRY = re.compile(
    r"\\(list|listlevel|listoverride|lfolevel|listid|ls|levelnfcn?|levelstartat|levellegal"
    r"|levelnorestart|listoverridestartat)(?![a-z])(-?\d{1,10})?"
    r"|\\leveltext(?:\\leveltemplateid-?\d+)? ?((?:\\.|[^\\{}])*)"
)
_TABLES = re.compile(r"\\list(?:override)?table(?![a-z])")
_LETTER = re.compile(r"\\u(-?\d{1,5}) ?(?:\\'..|\?)?|\\'([\da-fA-F]{2})|\\?([^\r\n])")


class Lists:
    def __init__(self, rtf: str) -> None:
        """`rtf` has the file's tables."""
        self._lists, self._counts = dict[int, List](), Counts()
        families, levels, depth = dict[int, dict[int, Level]](), dict[int, Level](), -1
        own: List | None = None
        tables = (rtf[one.end() : group_end(rtf, one.end())] for one in _TABLES.finditer(rtf))
        for word, given, pattern in (one for table in tables for one in _ENTRY.findall(table)):
            number = int(given or 1)
            match word:
                case "list" | "listoverride":
                    levels, depth = {}, -1
                    own = List(0, levels, set()) if word == "listoverride" else None
                case "listid" if own:
                    levels |= families.get(number, {})
                    own = own._replace(family=number)
                case "listid":
                    families[number] = levels
                case "ls" if own:
                    self._lists[number] = own
                case "listoverridestartat" if own:
                    own.restarts.add(depth)
                case "listlevel" | "lfolevel":
                    depth += (word == "lfolevel") == (own is not None)
                case _:
                    levels[depth] = _with(levels.get(depth, Level(1)), word, number, pattern)

    def advance(self, number: int, depth: int) -> str:
        listed = self._lists.get(number)
        return self._counts.advance(listed, depth) if listed else ""


def _with(level: Level, word: str, number: int, pattern: str) -> Level:
    match word:
        case "levelnfc" | "levelnfcn":
            return level._replace(style=STYLES.get(number, "decimal"))
        case "levelstartat":
            return level._replace(start=number)
        case "levellegal":
            return level._replace(is_legal=bool(number))
        case "levelnorestart" if number:
            return level._replace(restarts_under=0)
        case "" if pattern.strip():
            length, *letters = (
                chr(int(code) % 2**16) if code else chr(int(byte, 16)) if byte else plain
                for code, byte, plain in _LETTER.findall(pattern)
            )
            return level._replace(pattern="".join(letters[: ord(length)]))
        case _:
            return level
