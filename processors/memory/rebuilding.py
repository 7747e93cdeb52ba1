"""A source made again from its observations, when part is forgotten or its evidence is lost."""

from collections.abc import Iterator, Sequence

from ...schemas.evidence import Block, Decoded
from ...schemas.memory import Asset, Observed
from ..paging import Selection, pages
from ..stored import serialised, weight


class Rebuilt:
    def __init__(self, asset: Asset, observations: Sequence[Observed], is_whole: bool) -> None:
        self.is_whole = is_whole
        self.media_type = asset.media_type if is_whole else "text/plain"
        self.paths: list[str] = []
        self.size = 0
        """About the bytes of its evidence."""
        self._asset = asset
        places: dict[int, int] = {}
        for place, one in enumerate(observations):
            if not one.picture:
                places[one.block.index] = place
                self.paths.append(one.id)
                self.size += weight(one.block)
        self._observations = Selection(observations, [places[index] for index in sorted(places)])

    def text(self) -> Iterator[bytes]:
        """In slices."""
        for number, page in enumerate(pages((one.block.text for one in self._observations), len)):
            yield b"\n\n" * bool(number) + "\n\n".join(page).encode()

    def evidence(self) -> Iterator[bytes]:
        """Its JSON, in slices."""
        decoded = Decoded(
            media_type=self.media_type,
            decoder="memory",
            blocks=[],
            pictures=self._asset.pictures if self.is_whole else [],
            notes=[] if self.is_whole else ["Part of it was forgotten. Only the rest was read."],
        )
        return serialised(decoded, self._blocks())

    def _blocks(self) -> Iterator[Block]:
        """Each keeps its index, so an empty one stands in for any that is gone."""
        due = 0
        for block in (one.block for one in self._observations):
            for index in range(due, block.index):
                yield Block(index=index, location="", text="", producer="memory")
            yield block
            due = block.index + 1
