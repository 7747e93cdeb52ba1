"""The levels of headings, from their numbers and from how prominent their type is."""

from ....schemas.evidence import Block
from ...language.markers import dotted_depth
from .fragments import Fragment


def prominence(line: Fragment) -> int:
    """Stands for a heading's level until `ranked` has seen them all. Larger type counts most."""
    return 4 * round(line.size) + 2 * line.bold + line.text.isupper() + 1


def ranked(blocks: list[Block]) -> list[Block]:
    """A heading stands under the nearest one before it that is more prominent."""
    above: list[tuple[int, int]] = []
    found = list(blocks)
    for index, block in enumerate(blocks):
        if block.is_heading and block.level:
            rank = block.level, -(dotted_depth(block.text) or 1)
            while above and above[-1] <= rank:
                above.pop()
            above.append(rank)
            found[index] = block.model_copy(update={"level": len(above)})
    return found
