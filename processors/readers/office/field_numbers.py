"""What Word works out for a field whenever it shows it: as a rule, a clause's number."""

import re

from ..common.items import Item, Unread
from .fields import COUNTED, MARKED
from .numbering import LEVELS, Counts, Level, List

_NOT_CALCULATED = Unread("field_not_calculated")
_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_FORMATS = {"alphabetic": "a", "ALPHABETIC": "A", "roman": "i", "ROMAN": "I"}
_PLAIN = re.compile(r"\\\*\s*(?:MERGEFORMAT|CHARFORMAT|Arabic)\b", re.IGNORECASE)
_SWITCH = re.compile(r'\\(.)\s*(?:"([^"]*)"|([^\s\\]*))')


def _levels(firsts: str) -> dict[int, Level]:
    """From the first number of each."""
    return {
        depth: Level(
            1, _STYLES.get(first.strip("(.)"), "decimal"), re.sub(r"\w", chr(depth), first)
        )
        for depth, first in enumerate(firsts.split())
    }


_LEGAL = {n: Level(1, pattern=".".join(map(chr, range(n + 1))) + ".") for n in range(LEVELS)}
_OUTLINE = _levels("I. A. 1. a) (1) (a) (i) (a) (i)")
_NUMBER = _levels("1) a) i) (1) (a) (i) 1. a. i.")
_NAMED = {"numberdefault": _NUMBER, "outlinedefault": _OUTLINE, "legaldefault": _LEGAL}


class FieldNumbers:
    """Follows the body's paragraphs. After a number that is not sure, none is."""

    def __init__(self, counts: Counts) -> None:
        """`LISTNUM` goes on with the `counts` of the document's lists."""
        self._counts, self._is_lost, self._name = counts, False, ""
        self._heading, self._is_under = 0, False
        """The last numbered heading's level, and whether plain text was numbered after it."""

    def leave_out(self, text: str) -> None:
        """Word counts a number that is covered, and may count a hidden one."""
        self._is_lost |= bool(COUNTED.search(text))

    def filled(
        self,
        text: str,
        is_in_body: bool = False,
        heading: int | None = None,
        item: tuple[List, int] | None = None,
    ) -> tuple[str, list[Item]]:
        """A paragraph's text, and its gap if it has one. `item` is its own list and depth."""
        parts, is_whole = MARKED.split(text), True
        self._last, self._is_counted = item and (item[0], item[1] + 1), False
        for at in range(1, len(parts), 2):
            number, has_lead = None, bool(parts[at - 1].strip())
            if is_in_body and (field := COUNTED.match(parts[at])) and not self._is_lost:
                name, rest = field[1].upper(), _PLAIN.sub("", parts[at][field.end() :])
                switches = {key.lower(): a or b for key, a, b in _SWITCH.findall(rest)}
                if name != "LISTNUM":
                    number = self._by_heading(name, switches, heading)
                elif "l" in switches or has_lead or at == 1:
                    named = _SWITCH.sub("", rest).strip('" ').lower()
                    number = self._by_list(named, switches, begins=at == 1 and not has_lead)
                self._is_lost = number is None
            parts[at], is_whole = number or "", is_whole and bool(number)
        return "".join(parts).strip(), [] if is_whole else [_NOT_CALCULATED]

    def _by_heading(self, name: str, switches: dict[str, str], heading: int | None) -> str | None:
        depth, first = (heading or self._heading + 1) - 1, _FORMATS.get(switches.get("*", ""), "1")
        levels = {"AUTONUMLGL": _LEGAL, "AUTONUMOUT": _OUTLINE}.get(name)
        # The standard does not say how these count, or says it in two ways.
        if (
            self._is_counted
            or self._name not in ("", name)
            or depth > min(self._heading - bool(heading and self._is_under), LEVELS - 1)
            or (levels is _OUTLINE and (switches or not heading))
            or ("*" in switches and (levels or first == "1"))
        ):
            return None
        self._name, self._is_counted = name, True
        self._heading, self._is_under = heading or self._heading, not heading
        listed = List(name, levels or _levels(f"{first}. " * LEVELS), set())
        number = self._counts.advance(listed, depth)
        end = "" if "e" in switches else switches.get("s", ".")[:1]
        return number[:-1] + end if number.endswith(".") else number

    def _by_list(self, name: str, switches: dict[str, str], begins: bool) -> str | None:
        listed, depth = self._last or (None, -1)
        if name in _NAMED and not (listed and listed.family == name):
            listed, depth = List(name, _NAMED[name], set()), 0 if begins else -1
        if not all(re.fullmatch(r"[ls]\d{1,4}", key + given) for key, given in switches.items()):
            return None
        depth = int(switches.get("l", depth + 1)) - 1
        if not listed or depth not in listed.levels or name not in ("", listed.family):
            return None
        self._last = listed, depth
        if "s" in switches:
            start = listed.levels[depth]._replace(start=int(switches["s"]))
            listed = List(listed.family, listed.levels | {depth: start}, {depth})
        return self._counts.advance(listed, depth) or None
