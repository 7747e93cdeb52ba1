"""A long Word 97-2003 file as several short ones, since office-oxide reads only whole files.

Each holds a stretch of the text with its text boxes, or else the notes and headers; and only those
structures of [MS-DOC] that the library looks at.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from struct import pack, pack_into, unpack_from

from .....schemas.config import Limits
from ...sizes import check_memory, stretch_size
from . import doc_looks as fib
from .compound import written
from .doc_bars import BODY_BOXES, BODY_SHAPES, HEADERS, anchors, boxes
from .doc_looks import PAGE, Looks
from .doc_properties import OUTLINE, Paragraph

#: Bytes of memory for each character, and for each paragraph or cell.
_GROWTH, _MARK_BYTES = 64, 5000
#: For each character of a stretch, with its share of paragraphs and cells.
STRETCH_GROWTH = 256
#: Where the FIB gives the headers' stories and text boxes, and the comments with their authors.
_OF_THE_REST = HEADERS, 0x26A, 0xBA, 0xC2, 0x1BA
_FIB_BYTES, _MAGIC_AND_VERSION, _IN_TABLE_1 = 1024, b"\xec\xa5\xc1\0", 0x200
_BOXES_STORY = 6
#: The library guesses at headings in a file's first line, and in a file that gives no outline.
_EARLIER, _TOP_LEVEL = "Earlier.\r", pack("<HB", OUTLINE, 0)


def stretches(looks: Looks, limits: Limits) -> Iterator[tuple[bytes, int]]:
    """Files of the text, and last one of the rest, each with how many elements it leads in with."""
    body, ends = looks.stories[0], looks.section_ends
    is_outlined = any(paragraph.is_outlined for paragraph in looks.paragraphs(body))
    anchored, loose = _boxes(looks)
    for span in _spans(looks, limits):
        goes_on = span.start > 0 and span.start not in ends
        lead = _EARLIER if goes_on else "\r"
        shift = len(lead) - span.start
        own = anchored[bisect_left(anchored, (span.start,)) : bisect_left(anchored, (span.stop,))]
        texts = [range(start, stop) for _, start, stop in own]
        inner = ends[bisect_right(ends, span.start) : bisect_right(ends, span.stop)]
        parts = {
            fib.PLC_SED: _plc([0, *(end + shift for end in inner)], bytes(12 * len(inner))),
            BODY_SHAPES: _plc(
                [*(at + shift for at, _, _ in own), span.stop + shift],
                b"".join(pack("<I22x", number) for number in range(len(own))),
            ),
            BODY_BOXES: _box_list(texts),
        }
        _check(looks, [span, *texts], limits)
        yield _file(looks, lead, is_outlined, {0: [span], _BOXES_STORY: texts}, parts), int(goes_on)
    rest = {number: [span] for number, span in enumerate(looks.stories) if number}
    rest[_BOXES_STORY] = loose
    _check(looks, [span for spans in rest.values() for span in spans], limits)
    count = max(len(ends), 1)
    parts = {at: looks.part(at) for at in _OF_THE_REST} | {
        fib.PLC_SED: _plc(range(count + 1), bytes(12 * count)),
        BODY_BOXES: _box_list(loose),
    }
    yield _file(looks, "\f" * (count - 1) + "\r", False, rest, parts), 0


def _spans(looks: Looks, limits: Limits) -> Iterator[range]:
    size, start, end = stretch_size(STRETCH_GROWTH, limits), 0, looks.stories[0].stop
    while start < end:
        pairs = pairwise(looks.paragraphs(range(start + size, end)))
        edges = (
            two.span.start
            for one, two in pairs
            if _may_part(one, two, is_overdue=two.span.start - start > 2 * size)
        )
        yield range(start, start := next(edges, end))


def _may_part(one: Paragraph, following: Paragraph, is_overdue: bool) -> bool:
    """The library puts a text box after the table or the list that it hangs on."""
    is_in_list = one.list_number and following.list_number and not is_overdue
    return not (one.is_within_a_row or following.is_in_table or is_in_list)


def _check(looks: Looks, spans: list[range], limits: Limits) -> None:
    check_memory(size := sum(map(len, spans)), _GROWTH, limits)
    marks = sum(text.count("\r") + text.count("\7") for text in map(looks.letters, spans))
    check_memory(size, _GROWTH + marks * _MARK_BYTES / max(size, 1), limits)


def _boxes(looks: Looks) -> tuple[list[tuple[int, int, int]], list[range]]:
    """Where each of the body's text boxes hangs, begins and ends; and those that hang nowhere."""
    places = {number: at for at, number, _, _ in anchors(looks.part(BODY_SHAPES))}
    story = looks.stories[_BOXES_STORY]
    found = list(boxes(looks.part(BODY_BOXES), story.start)) or [(0, story)]
    end = looks.stories[0].stop
    # The last is only a placeholder.
    hung = [places.get(number, end) for number, _ in found[:-1]] + [end]
    pairs = list(zip(hung, (span for _, span in found), strict=True))
    anchored = sorted((at, span.start, span.stop) for at, span in pairs if at < end)
    return anchored, [span for at, span in pairs if at >= end]


def _box_list(texts: Sequence[range]) -> bytes:
    edges = list(accumulate([*map(len, texts), 0], initial=0))
    return _plc(edges, b"".join(pack("<14xI4x", number) for number in range(len(texts) + 1)))


def _plc(edges: Sequence[int], entries: bytes) -> bytes:
    return pack(f"<{len(edges)}I", *edges) + entries


def _clx(modifiers: bytes, pieces: list[tuple[int, int, int]]) -> bytes:
    """Each piece has its length, its offset and its modifier."""
    edges = list(accumulate((length for length, _, _ in pieces), initial=0))
    table = _plc(edges, b"".join(pack("<2xIH", *piece[1:]) for piece in pieces))
    return modifiers + pack("<BI", 2, len(table)) + table


def _file(
    looks: Looks,
    lead: str,
    is_outlined: bool,
    stories: dict[int, list[range]],
    parts: dict[int, bytes],
) -> bytes:
    text = bytearray(_FIB_BYTES) + lead.encode()
    pieces = [(len(lead), 2 * _FIB_BYTES | fib.COMPRESSED, 0)]
    page = bytearray(pack("<2IB", _FIB_BYTES, len(text), 16 * is_outlined).ljust(PAGE, b"\0"))
    page[32:38], page[-1] = b"\3\0\0" + _TOP_LEVEL, 1
    formats = {fib.PLC_BTE_CHPX: list[bytes](), fib.PLC_BTE_PAPX: [bytes(page)]}
    for number, spans in sorted(stories.items()):
        for piece, where in (found for span in spans for found in looks.located(span)):
            start = len(text)
            text += looks.text[where.start : where.stop].ljust(len(where), b"\0")
            offset = 2 * start | fib.COMPRESSED if piece.is_narrow else start
            pieces.append((len(where) // (2 - piece.is_narrow), offset, piece.modifier))
            for index, kept in formats.items():
                kept += (_moved(one, where, start) for one in looks.pages(index, where))
        if not number:  # The library drops any text after the last paragraph that has a format.
            pieces.append((1, 2 * (_FIB_BYTES + len(lead) - 1) | fib.COMPRESSED, 0))
    text += bytes(-len(text) % PAGE)
    parts = parts | {fib.STSH: looks.part(fib.STSH), fib.CLX: _clx(looks.modifiers, pieces)}
    for index, kept in formats.items():
        numbers = range(len(text) // PAGE, len(text) // PAGE + len(kept))
        edges = [unpack_from("<I", one)[0] for one in kept]
        parts[index] = _plc([*edges, len(text)], _plc(numbers, b""))
        text += b"".join(kept)
    lengths = [sum(map(len, stories.get(number, ()))) for number in range(len(looks.stories))]
    lengths[0] += len(lead) + (0 in stories)
    return _packed(text, unpack_from("<H", looks.text, 6)[0], lengths, parts)


def _moved(page: bytes, old: range, start: int) -> bytes:
    """A page of formats, for text that has moved to `start`. What it says of any other is void."""
    edges = unpack_from(f"<{page[-1] + 1}I", page)
    moved = [start + min(max(edge - old.start, 0), len(old)) for edge in edges]
    return _plc(moved, page[4 * len(edges) :])


def _packed(text: bytearray, language: int, lengths: list[int], parts: dict[int, bytes]) -> bytes:
    pack_into("<4s2xH2xH", text, 0, _MAGIC_AND_VERSION, language, _IN_TABLE_1)
    pack_into(f"<{len(lengths)}I", text, fib.STORIES, *lengths)
    table = bytearray(4)  # To the library, what lies at 0 is absent.
    for at, part in parts.items():
        pack_into("<2I", text, at, len(table), len(part))
        table += part
    return written({"WordDocument": bytes(text), "1Table": bytes(table)})
