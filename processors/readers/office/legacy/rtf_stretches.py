"""A long RTF file as several short ones, each with the same tables and inside the same groups."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .....schemas.config import Limits
from ...sizes import check_memory, is_short, stretch_size
from .compound import Buffer, release
from .rtf_groups import MORE_TEXT, without_tail
from .rtf_payloads import PAYLOAD, lift, lifted

#: Bytes of memory for each byte of RTF, with what is read from it.
GROWTH = 100

_TABLES = b"fonttbl|colortbl|stylesheet|listtable|listoverridetable"
#: The words that set how the text after them is read.
_LASTING = (
    b"plain|f|fs|b|striked?|v|deleted|uc|cf|highlight|chcbpat|cb|super|sub|nosupersub|pard|s|cbpat"
    b"|intbl|itap|ls|ilvl|outlinelevel|pnlvlblt|pnlvlbody|pndec|q[lcrj]|li|sb|sa|sl|slmult|ansicpg"
)
#: Those that begin a group which is never parted.
_APART = (
    b"field|footnote|annotation|(?:header|footer)[lrf]?|shp|shpgrp|do|object|info|mmath|listtext"
    b"|pntext|nonshppict|background"
)
_TOKEN = re.compile(
    rb"[{}]|\\(?:[\\{}]|(?P<payload>%s)|(?P<end>[\r\n]|(?:par|sect)(?![a-z]) ?)"
    rb"|(?P<apart>\*|(?:%s)(?![a-z\d]))|(?P<table>%s)|(?P<row>cell|row)(?![a-z])"
    rb"|(?P<word>%s)(?![a-z])(?P<number>-?\d{0,10}))" % (PAYLOAD, _APART, _TABLES, _LASTING)
)
_MORE_TEXT = re.compile(MORE_TEXT.encode())


@dataclass
class _Group:
    start: int
    paragraph: dict[bytes, bytes]
    """The numbers that the words since `pard` gave."""
    is_apart: bool = False
    is_removed: bool = False
    is_table: bool = False
    words: dict[bytes, None] = field(default_factory=dict[bytes, None])
    """Its own lasting ones, in the order in which each came last."""


class _Edge(NamedTuple):
    at: int
    lifted: int
    """How many bytes of payloads lie before it."""
    groups: list[bytes]


def stretches(source: Buffer, limits: Limits) -> Iterator[str]:
    size = stretch_size(GROWTH, limits)
    if is_short(len(source), GROWTH, limits):
        yield without_tail(lifted(source, 0, len(source)))
        return
    tables: dict[bytes, None] = {}
    start = _Edge(0, 0, [])
    for end in _edges(source, size, tables, limits):
        head = b"{\\rtf1%s}" % b"".join(tables)
        check_memory(len(head), GROWTH, limits)
        opening = b"".join([head, *start.groups]) if start.at else b""
        rtf = opening.decode("latin-1") + lifted(source, start.at, end.at) + "}" * len(end.groups)
        release(source)
        yield rtf
        start = end


def _edges(source: Buffer, size: int, tables: dict[bytes, None], limits: Limits) -> Iterator[_Edge]:
    """Each follows a paragraph outside any table, and no item of an inner list follows it."""
    groups = [_Group(0, {})]
    at = skipped = done = 0
    end = len(source)
    edge, is_in_row, most = None, False, limits.max_reader_memory // GROWTH
    while token := _TOKEN.search(source, at):
        group, at = groups[-1], token.end()
        if at - skipped - done > most:
            break
        if token[0] == b"{":
            groups.append(_Group(token.start(), group.paragraph, group.is_apart, group.is_removed))
        elif token[0] == b"}" and len(groups) > 1:
            if groups.pop().is_table:
                tables[lifted(source, group.start, at).encode("latin-1")] = None
            if len(groups) == 1 and not _MORE_TEXT.search(source, at):
                end = at
                break
        elif token["payload"]:
            stand_in, at = lift(source, token)
            skipped += min(at, len(source)) - token.start() - len(stand_in)
        elif token["apart"] or token["table"]:
            group.is_apart, group.is_table = True, group.is_table or bool(token["table"])
        elif token["word"] == b"ansicpg":
            tables[b"%s " % token[0]] = None
        elif group.is_apart:
            continue
        elif word := token["word"]:
            if word in (b"v", b"deleted", b"plain"):
                group.is_removed = word != b"plain" and token["number"] != b"0"
            group.words.pop(token[0], None)
            group.words[token[0]] = None
            group.paragraph = {} if word == b"pard" else group.paragraph | {word: token["number"]}
        elif token["row"]:
            is_in_row = token["row"] == b"cell"
        elif token["end"]:
            own = group.paragraph
            if edge and (own.get(b"ilvl", b"0") == b"0" or edge.at - edge.lifted - done > most / 2):
                yield edge
                done = edge.at - edge.lifted
            is_free = not (is_in_row or b"intbl" in own or own.get(b"itap", b"0") > b"1")
            is_due = at - skipped - done >= (most / 2 if group.is_removed else size)
            edge = (
                _Edge(at, skipped, list(map(_opening, groups[1:]))) if is_free and is_due else None
            )
    check_memory((at if token else end) - skipped - done, GROWTH, limits)
    yield _Edge(end, skipped, [])


def _opening(group: _Group) -> bytes:
    return b"{%s " % b"".join(group.words) if group.words else b"{"
