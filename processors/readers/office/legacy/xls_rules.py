"""Conditional formatting in an Excel 97-2003 workbook, from the records of [MS-XLS]."""

from collections.abc import Iterable, Iterator
from struct import error, iter_unpack, unpack_from

from openpyxl.utils import get_column_letter
from xlrd.biffh import unpack_unicode, unpack_unicode_update_pos
from xlrd.book import Book

from ...common.sheets import Area
from ..cell_rules import BAR, BLANK, Rule
from ..conditions import CELL, COMPARISONS

#: Excel 2007 adds records with a longer head, and one that names the cells of an earlier record.
_CELLS, _RULE, _NEW_CELLS, _NEW_RULE, _MORE = 0x1B0, 0x1B1, 0x879, 0x87A, 0x87B
RULE_RECORDS = _CELLS, _RULE, _NEW_CELLS, _NEW_RULE, _MORE
_NEW_HEAD = 12
_COMPARISON, _FORMULA, _SCALE, _BAR = 1, 2, 3, 4
_OPERATORS = dict(enumerate(COMPARISONS.values(), 1))
_SIGNS = dict(enumerate(("<", "<=", "=", ">=", ">", "<>"), 9))
#: By number. Those that do not say how many arguments they are given take one, or `_ARGUMENTS`.
_FUNCTIONS = (
    {2: "ISNA", 3: "ISERROR", 8: "ROW", 32: "LEN", 34: "TRUE", 36: "AND", 37: "OR", 38: "NOT"}
    | {39: "MOD", 82: "SEARCH", 115: "LEFT", 116: "RIGHT", 118: "TRIM", 126: "ISERR"}
    | {127: "ISTEXT", 128: "ISNUMBER", 129: "ISBLANK"}
)
_ARGUMENTS = {"TRUE": 0, "MOD": 2}


def colour(book: Book, index: int, automatic: str) -> str:
    rgb = book.colour_map.get(index)
    return f"#{bytes(rgb).hex()}" if rgb else automatic


def rules_in(book: Book, records: Iterable[tuple[int, bytes]]) -> list[tuple[Area, Rule]]:
    return sorted(_placed(book, records), key=lambda one: one[1] is not BAR)


def _placed(book: Book, records: Iterable[tuple[int, bytes]]) -> Iterator[tuple[Area, Rule]]:
    areas, known = list[Area](), dict[int, list[Area]]()
    for kind, whole in records:
        body = whole if kind in (_CELLS, _RULE) else whole[_NEW_HEAD:]
        if kind in (_CELLS, _NEW_CELLS):
            number, count = unpack_from("<2xH8xH", body)
            areas = known[number >> 1] = [
                Area(range(top + 1, bottom + 2), range(left + 1, right + 2))
                for top, bottom, left, right in iter_unpack("<4H", body[14 : 14 + 8 * count])
            ]
        elif kind == _MORE:
            areas = known.get(unpack_from("<4xH", body)[0], [])
        elif rule := _rule(book, body, kind == _NEW_RULE):
            yield from ((area, rule) for area in areas)


def _rule(book: Book, body: bytes, is_new: bool) -> Rule | None:
    kind, operator, one, other = unpack_from("<BBHH", body)
    if is_new and not any(body[6:10]):  # A colour scale, bars or icons.
        return BAR if kind in (_SCALE, _BAR) else None  # A scale's colours are not read.
    try:
        changes, at = _changes(book, body, 10 if is_new else 6)
    except (LookupError, ValueError, error):
        return Rule("", code=BLANK)  # It may do anything, to any cell.
    at = 10 + unpack_from("<I", body, 6)[0] if is_new else at
    form = {_COMPARISON: _OPERATORS.get(operator, ""), _FORMULA: "{0}"}.get(kind, "")
    formulas = _spelled(body[at : at + one]), _spelled(body[at + one : at + one + other])
    return Rule(form.format(*formulas), (1, 1), *changes)


def _changes(
    book: Book, body: bytes, at: int
) -> tuple[tuple[str | None, str | None, str | None], int]:
    """The ink, paper and number format of a `DXFN`, and where it ends."""
    flags, more = unpack_from("<IH", body, at)
    has_code, has_font, has_alignment, has_border, has_fill, has_lock = (
        flags >> bit & 1 for bit in range(25, 31)
    )
    at, ink, paper, code = at + 6, None, None, None
    if has_code and more & 1:
        code, at = unpack_unicode(body, at + 2, 2), at + unpack_from("<H", body, at)[0]
    elif has_code:
        own, at = book.format_map.get(body[at + 1]), at + 2
        code = own and own.format_str
    if has_font and (index := unpack_from("<i", body, at + 80)[0]) >= 0:
        ink = colour(book, index, "black")
    at += 118 * has_font + 8 * has_alignment + 8 * has_border
    if has_fill:
        pattern, colours = unpack_from("<HH", body, at)
        pattern = 1 if flags >> 16 & 1 else pattern >> 10
        if pattern and not flags >> 18 & 1:
            paper = colour(book, colours >> 7 & 0x7F, "") if pattern == 1 else ""
    return (ink, paper, code), at + 4 * has_fill + 2 * has_lock


def _spelled(tokens: bytes) -> str:
    """A formula as it is typed, or empty if it has a part that no known condition has."""
    stack, at = list[str](), 0
    try:
        while at < len(tokens):
            kind, at = tokens[at], at + 1
            match kind if kind < 0x20 else kind & 0x1F | 0x20:
                case 0x13:
                    stack.append(f"-{stack.pop()}")
                case 0x17:
                    text, at = unpack_unicode_update_pos(tokens, at, 1)
                    stack.append('"' + text.replace('"', '""') + '"')
                case 0x19 if tokens[at] in (0x01, 0x40, 0x41):  # Spaces, or a mark to recalculate.
                    at += 3
                case 0x1D:
                    stack.append("TRUE" if tokens[at] else "FALSE")
                    at += 1
                case 0x1E | 0x1F:
                    stack.append(repr(unpack_from("<H" if kind == 0x1E else "<d", tokens, at)[0]))
                    at += 2 if kind == 0x1E else 8
                case 0x21 | 0x22 as call:
                    is_counted = call == 0x22
                    name = _FUNCTIONS[unpack_from("<H", tokens, at + is_counted)[0]]
                    count = tokens[at] if is_counted else _ARGUMENTS.get(name, 1)
                    given = [stack.pop() for _ in range(count)]
                    stack.append(f"{name}({','.join(reversed(given))})")
                    at += 2 + is_counted
                case 0x2C:  # A cell, by its distance or its place.
                    row, column, relative = unpack_from("<HBB", tokens, at)
                    other = f"?{tokens[at : at + 4].hex()}"
                    cells = {
                        0x80: f"${get_column_letter(column + 1)}1",
                        0xC0: other if column else CELL,
                    }
                    stack.append(other if row else cells.get(relative, other))
                    at += 4
                case _:
                    right, left = stack.pop(), stack.pop()
                    stack.append(left + _SIGNS[kind] + right)
    except (LookupError, error):
        return ""
    return "".join(stack)
