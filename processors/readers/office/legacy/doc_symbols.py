"""Ordinary letters that a Word 97-2003 file sets in a symbol font, as the `m` of `μg`.

Neither library tells a run's font, so the letters are respelled in the file before it is read.
The structures are named as in [MS-DOC].
"""

import io
from collections.abc import Iterator
from itertools import pairwise
from struct import unpack_from

import olefile

from ...common.symbol_fonts import as_shown, is_symbolic

#: Stands for a symbol in text that is stored at a byte a character, where there is no room for it.
LOST = "¤"

#: Where the FIB gives the place and length of the runs' index, the fonts and the piece table.
_PLC_BTE_CHPX, _STTBF_FFN, _CLX = 0xFA, 0x112, 0x1A2
_SPRM_FONT, _SPRM_SYMBOL = 0x4A4F, 0x6A09
_PAGE, _COMPRESSED = 512, 1 << 30


def respelled(data: bytes) -> tuple[bytes, bool]:
    """The file with symbols in their letters' places, and whether any became `LOST`."""
    file, has_lost = io.BytesIO(data), False
    with olefile.OleFileIO(file) as container:
        stored = container.openstream("WordDocument").read()
        table = container.openstream("1Table" if stored[11] & 2 else "0Table").read()
        index, fonts, clx = (
            table[start : start + length]
            for at in (_PLC_BTE_CHPX, _STTBF_FFN, _CLX)
            for start, length in [unpack_from("<II", stored, at)]
        )
        text, narrow = bytearray(stored), list(_narrow_pieces(clx))
        for start, end, font in _runs(stored, index, dict(_symbol_fonts(fonts))):
            is_narrow = any(start in piece for piece in narrow)
            codec = "latin-1" if is_narrow else "utf-16-le"
            letters = stored[start:end].decode(codec, "replace")
            shown = "".join([as_shown(c, font) if c > " " else c for c in letters])
            if is_narrow:
                shown = shown.translate({ord("μ"): "µ", ord("−"): "-"})
                shown = "".join([c if c <= "\xff" else LOST for c in shown])
                has_lost = has_lost or LOST in shown
            if len(encoded := shown.encode(codec)) == end - start:
                text[start:end] = encoded
        if bytes(text) == stored:
            return data, False
        container.write_stream("WordDocument", bytes(text))
        return file.getvalue(), has_lost


def _symbol_fonts(sttb: bytes) -> Iterator[tuple[int, str]]:
    at = 4
    for number in range(int.from_bytes(sttb[:2], "little")):
        end = at + 1 + sttb[at]
        name = sttb[at + 40 : end].decode("utf-16-le", "replace").partition("\0")[0]
        if is_symbolic(name):
            yield number, name
        at = end


def _narrow_pieces(clx: bytes) -> Iterator[range]:
    """Where text is stored at a byte a character."""
    at = 0
    while clx[at] == 1:
        at += 3 + unpack_from("<H", clx, at + 1)[0]
    count = unpack_from("<I", clx, at + 1)[0] // 12
    for number, (first, last) in enumerate(pairwise(unpack_from(f"<{count + 1}I", clx, at + 5))):
        (place,) = unpack_from("<I", clx, at + 11 + 4 * count + 8 * number)
        if place & _COMPRESSED:
            start = (place - _COMPRESSED) // 2
            yield range(start, start + last - first)


def _runs(stored: bytes, index: bytes, fonts: dict[int, str]) -> Iterator[tuple[int, int, str]]:
    """The bytes and the font of each run that is in one of these fonts."""
    count, done = len(index) // 8, 0
    for number in dict.fromkeys(unpack_from(f"<{count}I", index, 4 * count + 4)):
        page = stored[number * _PAGE : (number + 1) * _PAGE]
        edges = unpack_from(f"<{page[-1] + 1}I", page)
        for (start, end), half in zip(pairwise(edges), page[4 * len(edges) :], strict=False):
            own = dict(_sprms(page[2 * half + 1 :][: page[2 * half]])) if half else {}
            # An inserted symbol names its own character, and the library reads that.
            if _SPRM_SYMBOL not in own and (font := fonts.get(own.get(_SPRM_FONT, -1))):
                yield max(start, done), end, font
                done = max(done, end)


def _sprms(grpprl: bytes) -> Iterator[tuple[int, int]]:
    at = 0
    while at + 2 < len(grpprl):
        (sprm,) = unpack_from("<H", grpprl, at)
        end = at + 2 + (1, 1, 2, 4, 2, 2, 1 + grpprl[at + 2], 3)[sprm >> 13]
        yield sprm, int.from_bytes(grpprl[at + 2 : end], "little")
        at = end
