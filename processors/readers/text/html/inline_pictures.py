"""Pictures that a page holds itself, as `data:` addresses."""

import re
from base64 import b64decode
from collections.abc import Iterable
from typing import IO

from ...common.items import LINKED_FILE, PICTURE, Enclosed, Item, content_key
from ...common.stretches import text_stretches
from ...contract import Job
from ...failures import damaged

_ADDRESS = re.compile(r"data:[\w/+.-]*;base64,([A-Za-z0-9+/=\s]*)")


def picture(address: str) -> Item:
    if not address.startswith("data:"):
        return LINKED_FILE
    if not (found := _ADDRESS.match(address)):
        return PICTURE
    return Enclosed(content_key(found[1]), "The picture", len(found[1]) * 3 // 4, PICTURE.code)


def extract(job: Job, key: str, out: IO[bytes]) -> None:
    out.write(find((text for _, text in text_stretches(job, [], _edge, growth=2)), key))


def _edge(text: str) -> int:
    """After a character that no address has."""
    return max(map(text.rfind, "<>()\"'")) + 1


def find(stretches: Iterable[str], key: str) -> bytes:
    for found in (one for markup in stretches for one in _ADDRESS.finditer(markup)):
        if content_key(found[1]) == key:
            return b64decode(f"{found[1]}==")
    raise damaged("text/html", "a picture's address")
