"""What a master or a layout draws on its slides, which is read once."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from .colours import leaves_out
from .items import (
    DOUBTFUL_TEXT,
    EMBEDDED_FILE,
    HIDDEN_TEXT,
    Enclosed,
    Item,
    Passage,
)

_HIDING = DOUBTFUL_TEXT, HIDDEN_TEXT


@dataclass
class Masters:
    _given: set[Item] = field(default_factory=set[Item])
    _hidden: dict[Hashable, list[tuple[str, Item]]] = field(
        default_factory=dict[Hashable, list[tuple[str, Item]]]
    )
    """Why each was not seen whole on its first slide. Empty once it has been on any."""

    def new_on(self, slide: str, master: Hashable, items: Iterable[Item]) -> Iterator[Item]:
        """`items` are the master's as this slide shows them, and are read only if need be."""
        if self._hidden.get(master) == []:
            return
        found = [one for one in items if not _is_unseen(one)]
        found = [
            Passage(i.text, "footer", box=i.box) if isinstance(i, Passage) else i for i in found
        ]
        new = [one for one in dict.fromkeys(found) if not (one in self._given or one in _HIDING)]
        self._given.update(new)
        yield from new
        reasons = [one for one in found if one in _HIDING]
        if any(isinstance(one, Passage) for one in new) and not all(map(leaves_out, reasons)):
            yield DOUBTFUL_TEXT  # What is quoted here may be seen only on another slide.
            reasons = list(filter(leaves_out, reasons))
        if not reasons or master not in self._hidden:
            self._hidden[master] = [(slide, one) for one in dict.fromkeys(reasons)]

    def never_seen(self) -> Iterator[tuple[str, Item]]:
        """The gaps and notes of what no slide has shown."""
        yield from dict.fromkeys(one for located in self._hidden.values() for one in located)


def _is_unseen(item: Item) -> bool:
    """The data that add-ins keep on a master, and the parts of its pictures that slides cover."""
    if isinstance(item, Enclosed):
        return item.gap in (EMBEDDED_FILE.code, DOUBTFUL_TEXT.code)
    return item == EMBEDDED_FILE
