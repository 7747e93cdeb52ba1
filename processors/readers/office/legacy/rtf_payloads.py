"""An RTF file's pictures and objects, which stay in the file until they are asked for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..word_pages import TWIPS
from .compound import Buffer
from .rtf_groups import group_end

#: The words that begin a group of bytes, and the one before some that are not spelled out.
PAYLOAD = rb"(?:pict|objdata|datastore|themedata|fontemb)(?![a-z])|bin(?P<raw>\d{1,10}) ?"

_CHUNK = 2**20
_START = re.compile(rb"\\\\|\\(?:%s)" % PAYLOAD)
_TOKEN = re.compile(
    rb"\\bin(?P<raw>\d{1,10}) ?|\\[a-zA-Z]+(?:-?\d+)? ?|\\.|[{}]|(?P<hex>[^\\{}]{1,%d})" % _CHUNK,
    re.DOTALL,
)
_PICTURE, _SPELLED = re.compile(r"\\\\|(\\pict)(?![a-z])"), re.compile(r" [\da-f]{32}")
_MEASURE = re.compile(r"\\pic(crop[ltrb]|[wh]goal|scale[xy])(-?\d{1,9})")
_NOT_HEX = bytes(set(range(256)) - set(b"0123456789abcdefABCDEF"))


class Picture(NamedTuple):
    """What stands in a picture's group in place of its bytes."""

    at: int
    size: int

    @classmethod
    def of(cls, stored: bytes) -> "Picture":
        return cls(int.from_bytes(stored[:8]), int.from_bytes(stored[8:16]))

    def spelled(self) -> bytes:
        return b" %016x%016x" % self


class StandIn(NamedTuple):
    picture: Picture
    size: tuple[float, float]
    """In points, as it is shown."""
    crop: list[float]
    """The fractions that are cut from its left, top, right and bottom."""


def stand_ins(rtf: str) -> Iterator[tuple[int, StandIn]]:
    """Those of text that is `lifted`, each after the place of the word that begins it."""
    end = 0
    while word := _PICTURE.search(rtf, end):
        end = group_end(rtf, word.end()) if word[1] else word.end()
        if not (spelled := _SPELLED.fullmatch(rtf, max(end - 33, word.end()), end)):
            continue
        # Its margins and its size are both given as they are before it is scaled.
        own = {name: int(twips) for name, twips in _MEASURE.findall(rtf, word.end(), end)}
        whole = [own.get(f"{side}goal", 0) for side in "whwh"]
        cuts = [own.get(f"crop{side}", 0) for side in "ltrb"]
        width, height = (
            max(whole[n] - cuts[n] - cuts[n + 2], 0) * own.get(f"scale{axis}", 100) / (100 * TWIPS)
            for n, axis in enumerate("xy")
        )
        crop = [cut / size if size else 0 for cut, size in zip(cuts, whole, strict=True)]
        yield word.start(), StandIn(Picture.of(bytes.fromhex(spelled[0])), (width, height), crop)


def lifted(source: Buffer, start: int, end: int) -> str:
    """This part of the file, without its payloads."""
    kept = bytearray()
    while found := _START.search(source, start, end):
        kept += source[start : found.start()]
        stand_in, start = (found[0], found.end()) if found[0] == b"\\\\" else lift(source, found)
        kept += stand_in
    return (kept + source[start:end]).decode("latin-1")


def lift(source: Buffer, word: re.Match[bytes]) -> tuple[bytes, int]:
    """What stands in for the payload that this word begins, and where that ends."""
    if word["raw"]:
        return b"{}", word.end() + int(word["raw"])
    kept, size, end = bytearray(word[0]), 0, word.end()
    for token, is_own in _tokens(source, word.end()):
        end = token.end() + int(token["raw"] or 0)
        if is_own:
            size += 2 * int(token["raw"] or 0) or len(token[0].translate(None, _NOT_HEX))
        elif not token["raw"] and len(kept) < _CHUNK:
            kept += token[0]
    if word[0] == rb"\pict" and size > 1:
        kept += Picture(word.end(), size // 2).spelled()
    return bytes(kept), end


def content(source: Buffer, at: int) -> Iterator[bytes]:
    """The bytes of a `Picture`."""
    odd = b""
    for token in (token for token, is_own in _tokens(source, at) if is_own):
        end = min(token.end() + int(token["raw"] or 0), len(source))
        for start in range(token.end(), end, _CHUNK):
            yield source[start : min(start + _CHUNK, end)]
        digits = odd + (token["hex"] or b"").translate(None, _NOT_HEX)
        odd = digits[len(digits) // 2 * 2 :]
        yield bytes.fromhex(digits.removesuffix(odd).decode())


def _tokens(source: Buffer, at: int) -> Iterator[tuple[re.Match[bytes], bool]]:
    """Up to the end of the group, each with whether it is of the group's own payload."""
    depth = 0
    while token := _TOKEN.match(source, at):
        if not token.lastgroup and (depth := depth + {b"{": 1, b"}": -1}.get(token[0], 0)) < 0:
            return
        yield token, bool(token.lastgroup) and not depth
        at = token.end() + int(token["raw"] or 0)
