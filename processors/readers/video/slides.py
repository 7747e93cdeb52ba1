"""Text that stays on screen from frame to frame."""

from ....schemas.evidence import Block


def wording(block: Block) -> str:
    """What stays the same when OCR reads the same text twice."""
    return "".join(block.text.casefold().split())
