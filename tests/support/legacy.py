"""Older Office files, and the shapes in them. No library writes `.doc` or draws in `.xls`."""

import io
import re
from itertools import accumulate
from pathlib import Path
from struct import pack, pack_into
from typing import NamedTuple

import olefile
import xlwt

#: It lends its styles, its fonts, and a list that counts 3., 3.1 and (a).
_SAMPLE = Path(__file__).parents[1] / "processors/readers/office/clauses.doc"
_NUMBERS = {"rotation": 4, "fillColor": 0x181, "fillOpacity": 0x182, "lineWidth": 0x1CB}
_NUMBERS |= {"hspNext": 0x8A, "posh": 0x38F, "cropFromRight": 0x103}
_FAT_SECTOR, _END, _FREE, _SECTOR = 0xFFFFFFFD, 0xFFFFFFFE, 0xFFFFFFFF, 4096
CELL, ROW = pack("<HB", 0x2416, 1), pack("<HBHB", 0x2416, 1, 0x2417, 1)
DRAWING = b"\1\0\t\0\0\3".ljust(18, b"\0")  # A metafile.


class Shape(NamedTuple):
    kind: int
    box: tuple
    """In points, from the column and the paragraph."""
    properties: dict = {}
    words: str = ""
    picture: bytes = b""
    is_wrapped: bool = False
    is_behind: bool = False
    is_on_page: bool = False
    looks: bytes = b""
    """Of its words, in a `.doc` file."""

    def rtf(self):
        sides = zip(("left", "top", "right", "bottom"), self.box, strict=True)
        place = "".join(rf"\shp{side}{20 * points}" for side, points in sides)
        place += r"\shpbxpage\shpbypage" * self.is_on_page
        values = {"shapeType": self.kind} | self.properties
        values |= {"pib": rf"{{\pict\pngblip {self.picture.hex()}}}"} if self.picture else {}
        own = "".join(rf"{{\sp{{\sn {name}}}{{\sv {value}}}}}" for name, value in values.items())
        own += rf"{{\shptxt {self.words}\par}}" if self.words else ""
        how = rf"\shpwr{3 - self.is_wrapped}\shpfblwtxt{self.is_behind:d}"
        return rf"{{\shp{{\*\shpinst{place}{how}{own}}}}}"

    def drawn(self, number):
        """As in [MS-ODRAW]. Its picture has the same number in the store."""
        values = {_NUMBERS[name]: value for name, value in self.properties.items()}
        values |= {0x104: number} if self.picture else {}
        table = b"".join(pack("<HI", *pair) for pair in values.items())
        head = _record(0xF00A, pack("<II", number, 0), self.kind)
        return head + _record(0xF00B, table, len(values))


def _record(kind, body, instance=0, is_container=False):
    return pack("<HHI", instance << 4 | 15 * is_container, kind, len(body)) + body


def _store(shapes):
    kinds = (0xF01A if shape.picture == DRAWING else 0xF01E for shape in shapes)
    stored = (_record(k, bytes(17) + s.picture, 0x6E0) for k, s in zip(kinds, shapes, strict=True))
    entries = b"".join(_record(0xF007, bytes(36) + one) for one in stored)
    return _record(0xF000, entries, is_container=True)


def _plc(edges, entries=b""):
    return pack(f"<{len(edges)}I", *edges) + entries


def item(level):
    return pack("<HBHH", 0x260A, level, 0x460B, 7)


def doc(
    paragraphs,
    shapes=(),
    pictures=(),
    padding=0,
    header=(),
    footer=(),
    deleted="",
    note=(),
    is_endnote=False,
):
    """Each paragraph is its text with its mark, then its properties.

    `\\b` anchors each shape, and `\\1` each of the `pictures`, which are shapes too. `\\2` is the
    mark of the `note`.
    """
    with olefile.OleFileIO(_SAMPLE) as sample:
        text = bytearray(sample.openstream("WordDocument").read(1024))
        table = bytearray(sample.openstream("1Table").read())
    boxed = {number: f"{one.words}\r" for number, one in enumerate(shapes, 1) if one.words}
    body, story = "".join(words for words, _ in paragraphs), "".join(boxed.values())
    head, foot = ("".join(words for words, _ in one) + "\r" * bool(one) for one in (header, footer))
    margins = [one for part in (header, footer) if part for one in (*part, ("\r", b""))]
    noted = "".join(words for words, _ in note)
    in_boxes = [(boxed[number], shapes[number - 1].looks) for number in boxed]
    notes = [*margins, *note] if is_endnote else [*note, *margins]
    paragraphs = [*paragraphs, *notes, *in_boxes, ("\r", b"")]
    whole = "".join(words for words, _ in paragraphs)
    edges = list(accumulate((2 * len(words) for words, _ in paragraphs), initial=1024))
    text += whole.encode("utf-16-le")
    text += bytes(-len(text) % 512 + padding)
    first = len(text) // 512
    stored = [_inline(one) for one in pictures]
    text += _runs(whole, accumulate(map(len, stored), initial=0), deleted)
    data = b"".join(stored)
    for start in range(0, len(paragraphs), 10):
        own = [properties for _, properties in paragraphs[start : start + 10]]
        places = b"".join(pack("<B12x", 100 + 10 * place) for place in range(len(own)))
        stored = (pack("<BB2x", 0, (len(one) + 3) // 2) + one.ljust(16, b"\0") for one in own)
        page = _plc(edges[start : start + 11], places).ljust(200, b"\0") + b"".join(stored)
        text += page.ljust(511, b"\0") + bytes([len(own)])
    pages = [number % 2**16 for number in range(first + 1, len(text) // 512)]  # As LibreOffice.
    ends = [at + 1 for at, letter in enumerate(body) if letter == "\f"] + [len(body)]
    hooks = [at for at, letter in enumerate(body) if letter == "\b"]
    in_margins = [at for at, letter in enumerate(head + foot) if letter == "\b"]
    anchors = list(map(_anchor, range(1, 2**20), shapes))
    drawing = b"".join(shape.drawn(number) for number, shape in enumerate(shapes, 1))
    parts = {
        0x20A if is_endnote else 0xAA: _plc([body.find("\2"), len(body)], b"\1\0") if note else b"",
        0x212 if is_endnote else 0xB2: _plc([0, len(noted), len(noted)]),
        0xCA: _plc([0, *ends], pack("<2xi6x", -1) * len(ends)),
        0xFA: _plc([1024, edges[-1]], _plc([first % 2**16])),
        0x102: _plc([*edges[:-1:10], edges[-1]], _plc(pages)),
        0x1A2: pack("<BI", 2, 16) + _plc([0, len(whole)], pack("<2xI2x", 1024)),
        0x1DA: _plc([*hooks, len(body)], b"".join(anchors[: len(hooks)])),
        0x1E2: _plc([*in_margins, len(head + foot)], b"".join(anchors[len(hooks) :])),
        0xF2: _plc([0] * 8 + [len(head)] * 2 + [len(head + foot)] * 4) if margins else b"",
        0x22A: _store(shapes) + b"\0" + _record(0xF002, drawing, is_container=True),
        0x25A: _plc(
            list(accumulate([*map(len, boxed.values()), 0], initial=0)),
            b"".join(pack("<14xI4x", number) for number in [*boxed, 0]),
        ),
    }
    below, last = (0, len(noted)) if is_endnote else (len(noted), 0)
    pack_into("<8I", text, 0x4C, len(body), below, len(head + foot), 0, 0, last, len(story), 0)
    for at, part in parts.items():
        pack_into("<II", text, at, len(table), len(part))
        table += part
    return written({"WordDocument": bytes(text), "1Table": bytes(table), "Data": data})


def _anchor(number, shape):
    flags = (0x0A if shape.is_on_page else 0x14) | (3 - shape.is_wrapped) << 5
    edges = (20 * points for points in shape.box)
    return pack("<I4iH4x", number, *edges, flags | shape.is_behind << 14)


def _inline(shape):
    """As the stream `Data` holds one."""
    stored = shape.drawn(1) + _store([shape])[8:]
    return pack("<IHH60x", 68 + len(stored), 68, 100) + stored


def _runs(text, offsets, deleted):
    """A page of formats, in which each picture is a run, and so are the `deleted` letters."""
    parts = [part for part in re.split(f"({re.escape(deleted) or '(?!)'}|\1)", text) if part]
    stored = []
    for part in parts:
        own = pack("<HBHI", 0x0855, 1, 0x6A03, next(offsets)) if "\1" in part else b""
        own += pack("<HB", 0x0800, 1) * (part == deleted)
        stored.append((bytes([len(own)]) + own).ljust(14, b"\0"))
    edges = list(accumulate((2 * len(part) for part in parts), initial=1024))
    page = _plc(edges, bytes(range(70, 70 + 7 * len(parts), 7))).ljust(140, b"\0")
    return (page + b"".join(stored)).ljust(511, b"\0") + bytes([len(parts)])


def xls(rows, shape):
    """Its cells are 48 points by 15."""
    book = xlwt.Workbook()
    sheet = book.add_sheet("Pay")
    for row, cells in enumerate(rows):
        for column, value in enumerate(cells):
            sheet.write(row, column, value)
    corners = []
    for points, size, parts in zip(shape.box, (48, 15) * 2, (1024, 256) * 2, strict=True):
        corners += points // size, points % size * parts // size
    drawn = shape.drawn(1) + _record(0xF010, pack("<2x8H", *corners))
    drawn = _record(0xF004, drawn + _record(0xF00D, b"") * bool(shape.words), is_container=True)
    stream, store, end = book.get_biff_data(), _store([shape]), pack("<HH", 0x0A, 0)
    start = stream.rindex(b"\x09\x08\x10\x00\x00\x06\x10\x00")
    head = stream[: start - 4] + pack("<HH", 0xEB, len(store)) + store + end
    head = head.replace(pack("<I", start) + b"\0\0\3", pack("<I", len(head)) + b"\0\0\3")
    return written(
        {"Workbook": head + stream[start:-4] + pack("<HH", 0xEC, len(drawn)) + drawn + end}
    )


def png(image):
    image.save(stored := io.BytesIO(), "PNG")
    return stored.getvalue()


def written(streams):
    """A compound file of a few streams, each padded to whole sectors. olefile cannot make one."""
    names = sorted(streams, key=lambda name: (len(name), name.upper()))
    fat, body = [_END], []
    entries = [_entry("Root Entry", 5, _FREE, 1, _END, 0)]
    for number, name in enumerate(names, 1):
        count = len(streams[name]) // _SECTOR + 1
        following = number + 1 if number < len(names) else _FREE
        entries.append(_entry(name, 2, following, _FREE, len(fat), count * _SECTOR))
        fat += [*range(len(fat) + 1, len(fat) + count), _END]
        body.append(streams[name].ljust(count * _SECTOR, b"\0"))
    own = range(len(fat), len(fat) + len(fat) // (_SECTOR // 4 - 1) + 1)
    fat += [_FAT_SECTOR] * len(own)
    head = olefile.MAGIC + pack(
        "<16x5H6x9I", 0x3E, 4, 0xFFFE, 12, 6, 1, len(own), 0, 0, _SECTOR, _END, 0, _END, 0
    )
    head += pack(f"<{len(own)}I", *own).ljust(436, b"\xff")
    table = pack(f"<{len(fat)}I", *fat).ljust(len(own) * _SECTOR, b"\xff")
    directory = b"".join(entries).ljust(_SECTOR, b"\0")
    return b"".join([head.ljust(_SECTOR, b"\0"), directory, *body, table])


def _entry(name, kind, right, child, start, size):
    spelled = f"{name}\0".encode("utf-16-le")
    return pack("<64sHBB3I36xIQ", spelled, len(spelled), kind, 1, _FREE, right, child, start, size)
