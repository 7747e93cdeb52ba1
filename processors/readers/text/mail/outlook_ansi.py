"""An ANSI `.msg` file as a Unicode one.

oxmsg lacks several Asian code pages, and reads every recipient's and attachment's name as Latin.
"""

import re
import struct

from oxmsg.storage import Storage, Stream

from ...common.encoding import decode

PROPERTIES = "__properties_version1.0"
_ANSI, _UNICODE = 0x1E, 0x1F
_ANSI_STREAM = re.compile(r"__substg1\.0_([0-9A-F]{4})001E")
#: The tags of the message's own code page, and of the one in which it was sent.
_CODE_PAGES = (b"\x03\0\xfd\x3f", b"\x03\0\xde\x3f")
_CHARSETS = {932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5"} | {
    number: f"windows-{number}" for number in (874, *range(1250, 1259))
}
#: The code pages in which mail is sent, each with the one that Windows stores such text in.
_STORED_IN = {28591: 1252, 28605: 1252, 28592: 1250, 28597: 1253, 28599: 1254, 54936: 936} | {
    **dict.fromkeys((20866, 21866, 28595), 1251),
    **dict.fromkeys((50220, 50221, 50222, 51932), 932),
}


def in_unicode(storage: Storage, charset: str | None = None) -> Storage:
    """`charset` is that of the message which holds it."""
    properties = next((one.bytes_ for one in storage.streams if one.name == PROPERTIES), b"")
    charset = _charset(properties) or charset
    streams: list[Stream] = []
    for one in storage.streams:
        if tag := _ANSI_STREAM.fullmatch(one.name):
            old, new = (struct.pack("<HH", kind, int(tag[1], 16)) for kind in (_ANSI, _UNICODE))
            properties = properties.replace(old, new)
            text = decode(one.bytes_.rstrip(b"\0"), charset)
            streams.append(Stream(f"{one.path[:-1]}F", text.encode("utf-16-le")))
        elif one.name != PROPERTIES:
            streams.append(one)
    streams += (Stream(one.path, properties) for one in storage.streams if one.name == PROPERTIES)
    inner = (in_unicode(one, charset) for one in storage.storages)
    return Storage(storage.path, tuple(streams), tuple(inner))


def _charset(properties: bytes) -> str | None:
    """A tag is followed by four bytes of flags, and then by its value."""
    places = (at for tag in _CODE_PAGES if (at := properties.find(tag)) >= 0)
    numbers = (int.from_bytes(properties[at + 8 : at + 12], "little") for at in places)
    return next(filter(None, (_CHARSETS.get(_STORED_IN.get(n, n)) for n in numbers)), None)
