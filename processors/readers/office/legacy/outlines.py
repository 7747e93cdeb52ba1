"""A document as anydoc gives it, with lists flattened into numbered paragraphs."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import anydoc

from .....schemas.errors import CitestreamError
from ...common.list_numbers import numeral

_NUMERALS = {
    "lower_alpha": "lowerLetter",
    "upper_alpha": "upperLetter",
    "lower_roman": "lowerRoman",
    "upper_roman": "upperRoman",
}


class Entry(NamedTuple):
    block: anydoc.Block
    label: str = ""
    depth: int | None = None
    """For the first paragraph of a list item."""


def entries(blocks: Sequence[anydoc.Block], depth: int = 0) -> Iterator[Entry]:
    for block in blocks:
        if block.list is not None:
            for number, item in enumerate(block.list.items, block.list.start):
                style = _NUMERALS.get(block.list.marker, "decimal")
                usual = "" if block.list.marker == "bullet" else f"{numeral(number, style)}."
                is_worded = bool(item.blocks) and item.blocks[0].content is not None
                if is_worded:
                    yield Entry(item.blocks[0], item.marker_label or usual, depth + 1)
                yield from entries(item.blocks[is_worded:], depth + 1)
        elif block.blocks is not None:
            yield from entries(block.blocks, depth)
        else:
            yield Entry(block)


def inlines(content: Sequence[anydoc.Inline] | None) -> Iterator[anydoc.Inline]:
    """Those inside links too."""
    for inline in content or ():
        yield from inlines(inline.content) if inline.kind == "link" else [inline]


@contextmanager
def refusals() -> Generator[None]:
    try:
        yield
    except anydoc.EncryptedError as error:
        message = "The file is protected by a password. Send a copy without one."
        raise CitestreamError("password_protected", message) from error
    except anydoc.ResourceLimitError as error:
        message = "The file is too large or too deeply nested for its type. Save it as .docx."
        raise CitestreamError("limit_exceeded", message) from error
