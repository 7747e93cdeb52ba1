"""What `report.html` holds of each source, for whoever is about to send it."""

from collections.abc import Iterable, Iterator, Sequence

from ...schemas.evidence import Block
from .exhibits import Exhibit
from .formatting import cited_place, place, span


def contents(source: str, exhibits: Iterable[Exhibit]) -> Iterator[str]:
    """A sentence for each kind of thing that the exhibits show of one source."""
    own = [exhibit for exhibit in exhibits if exhibit.citation.source_id == source]
    pages = {page.number: page for exhibit in own for page in exhibit.pages}
    cited = [page for page in pages.values() if page.is_cited]
    pictured = {f"page:{number}" for number in pages}
    blocks = {b.index: b for e in own for b in e.context.drawn_on if b.location not in pictured}
    pictures = [exhibit for exhibit in own if exhibit.image and not exhibit.pages]
    clips = sorted((e.sound.start_ms, e.sound.end_ms) for e in own if e.sound)
    listed = {
        "Cited pages, as pictures and text": _ranges(page.number for page in cited),
        "Of those, with comments or uncited tables or text painted over": _ranges(
            page.number for page in cited if page.is_covered
        ),
        "Neighbouring pages, with only the text or table that runs on there": _ranges(
            number for number, page in pages.items() if not page.is_cited
        ),
        "Whole pictures": [cited_place(e.citation) for e in pictures if not e.is_covered],
        "Pictures, with uncited tables or text painted over": [
            cited_place(e.citation) for e in pictures if e.is_covered
        ],
        "Text": _places([blocks[index] for index in sorted(blocks)]),
        "Sound": [span(*clip) for clip in clips],
    }
    for what, places in listed.items():
        if named := list(dict.fromkeys(places)):
            yield f"{what}: {'; '.join(named)}."


def _ranges(numbers: Iterable[int]) -> list[str]:
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][-1] + 1 == number:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    return ["–".join(map(str, run)) for run in runs]


def _places(blocks: Sequence[Block]) -> Iterator[str]:
    """Blocks that follow each other in one part of the source are named as one range."""
    runs: list[list[Block]] = []
    for block in blocks:
        last = runs[-1][-1] if runs else None
        if last and last.index + 1 == block.index and _part(last) == _part(block):
            runs[-1].append(block)
        else:
            runs.append([block])
    for first, last in ((run[0], run[-1]) for run in runs):
        if first.start_ms is not None:
            yield span(first.start_ms, last.end_ms or last.start_ms)
        elif first.location == last.location:
            yield place(first.location)
        else:
            yield f"{place(first.location)} to {last.location.removeprefix(_part(last))}"


def _part(block: Block) -> str:
    return "" if block.start_ms is not None else block.location.rstrip("0123456789")
