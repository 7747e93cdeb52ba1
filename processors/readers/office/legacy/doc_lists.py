"""The lists of a Word 97-2003 file. The structures are named as in [MS-DOC]."""

from collections.abc import Iterator
from struct import iter_unpack, unpack_from

from ..numbering import LEVELS, STYLES, Level, List
from .compound import Buffer
from .doc_looks import Looks

_PLF_LST, _PLF_LFO = 0x2E2, 0x2EA
_IS_LEGAL, _HAS_OWN_RESTART = 4, 8
_IS_SIMPLE, _OVERRIDES_START, _OVERRIDES_FORMAT = 1, 0x10, 0x20


def lists(looks: Looks) -> Iterator[List]:
    """In the order of their numbers, which count from 1."""
    heads, overrides = looks.part(_PLF_LST), looks.part(_PLF_LFO)
    if not (heads and overrides):
        return
    at, families = sum(unpack_from("<II", looks.text, _PLF_LST)), dict[int, list[Level]]()
    for family, flags in iter_unpack("<I22xBx", heads[2:][: 28 * unpack_from("<H", heads)[0]]):
        levels = families[family] = []
        for _ in range(1 if flags & _IS_SIMPLE else LEVELS):
            level, at = _level(looks.table, at)
            levels.append(level)
    at = 4 + 16 * unpack_from("<I", overrides)[0]
    for family, count in iter_unpack("<I8xB3x", overrides[4:at]):
        levels, restarts = (
            (families.get(family, [Level(style="bullet")]) * LEVELS)[:LEVELS],
            set[int](),
        )
        at += 4
        for _ in range(count):
            (start, flags), at = unpack_from("<IB3x", overrides, at), at + 8
            depth = min(flags & 15, LEVELS - 1)
            if flags & _OVERRIDES_FORMAT:
                levels[depth], at = _level(overrides, at)
            elif flags & _OVERRIDES_START:
                levels[depth] = levels[depth]._replace(start=start)
            restarts |= {depth} if flags & _OVERRIDES_START else set()
        yield List(family, dict(enumerate(levels)), restarts)


def _level(stored: Buffer, at: int) -> tuple[Level, int]:
    """With where it ends."""
    start, style, flags, runs, paragraph, limit = unpack_from("<IBB18x3Bx", stored, at)
    at += 28 + runs + paragraph
    end = at + 2 + 2 * unpack_from("<H", stored, at)[0]
    pattern = stored[at + 2 : end].decode("utf-16-le", "replace")
    limit = limit if flags & _HAS_OWN_RESTART else LEVELS
    return Level(start, STYLES.get(style, "decimal"), pattern, bool(flags & _IS_LEGAL), limit), end
