"""What several parts of the reader ask of an element."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode


def children(node: LexborNode, *tags: str) -> Iterator[LexborNode]:
    return (child for child in node.iter() if child.tag in tags)


def integer(node: LexborNode, name: str, default: int) -> int:
    match = re.match(r"\s*(-?\d{1,9})", node.attributes.get(name) or "")
    return int(match[1]) if match else default
