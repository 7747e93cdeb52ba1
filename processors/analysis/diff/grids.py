"""Text that kept its words and its order, but is now in another column or sheet."""

from collections.abc import Sequence

from ....schemas.evidence import Document
from ..sentences import Sentence
from .parts import PartOf
from .versions import Lens, Unit, cells_of

_Pair = tuple[Unit, Unit]


def in_other_columns(same: Sequence[_Pair], lens: Lens) -> list[_Pair]:
    """Between formats, the bars that show a row's empty cells are not compared."""
    # Formats may divide a table differently. A header that has the same columns shows they did not.
    alike: set[tuple[int | None, int | None]] = set()
    found: list[_Pair] = []
    for pair in same if lens.formats_differ else ():
        was, now = (unit[0].block for unit in pair)
        old, new = (
            {column: lens.tokens(text) for column, text in cells_of(row).items()}
            for row in (was, now)
        )
        if old == new and (was.header or now.header or was.row == 1):
            alike.add((was.table, now.table))
        elif old != new and (was.table, now.table) in alike and [*old.values()] == [*new.values()]:
            found.append(pair)
    return found


def in_other_parts(
    pairs: Sequence[_Pair], told: set[Sentence], before: Document, after: Document, part_of: PartOf
) -> list[_Pair]:
    """All that went from one sheet or attachment to another. One that is renamed moves nothing."""
    kept = set(map(part_of, before.blocks)) & set(map(part_of, after.blocks))
    routes: dict[tuple[str, str], _Pair] = {}
    for old, new in pairs if any(kept) else ():
        was, now = part_of(old[0].block), part_of(new[0].block)
        if was and now and was != now and kept & {was, now} and new[0] not in told:
            gone, come = routes.setdefault((was, now), ([], []))
            gone += old
            come += new
    return list(routes.values())
