"""Text that stays on screen: kept once, under its slide's title, with the time that it shows."""

from itertools import groupby

from ....schemas.evidence import Block, seconds
from ...language.markers import MARKER

#: Text that comes back this soon was only missed or hidden for a moment.
_MOMENT_MS = 10_000
_TITLE_CHARACTERS = 120
_TITLE_TOP = 0.35


def wording(block: Block) -> str:
    """What stays the same when OCR reads the same text twice."""
    return "".join(block.text.casefold().split())


def cleared(ms: int) -> Block:
    """Stands for a frame that shows no text, and so ends what showed before."""
    return Block(location=seconds(ms), text="", kind="ocr", producer="", start_ms=ms)


def follow(ordered: list[Block]) -> list[Block]:
    """From blocks in time order, where each frame that was read brings all of its text."""
    kept: list[Block] = []
    #: The slide's text, and what of it shows now, as positions in `kept` by wording.
    slide: dict[str, list[int]] = {}
    showing: set[int] = set()
    tables: dict[tuple[int, int], int] = {}
    began = 0
    for ms, group in groupby(ordered, lambda block: block.start_ms or 0):
        blocks = list(group)
        kept += [block for block in blocks if not _is_on_screen(block)]
        if not (frame := [block for block in blocks if _is_on_screen(block)]):
            continue
        for position in showing:
            kept[position] = kept[position].model_copy(update={"end_ms": ms})
        showing = set()
        if not (frame := [block for block in frame if block.text.strip()]):
            continue
        recent = {t: at for t, at in slide.items() if ms - (kept[at[0]].end_ms or 0) < _MOMENT_MS}
        if not _is_same_slide(set(recent), set(map(wording, frame))):
            recent, began = {}, ms
        slide, positions = {}, list[int]()
        for block in frame:
            if not (earlier := recent.get(wording(block))):
                table = block.table and tables.setdefault((began, block.table), len(tables) + 1)
                kept.append(block.model_copy(update={"table": table}))
            positions.append(earlier.pop(0) if earlier else len(kept) - 1)
            slide.setdefault(wording(block), []).append(positions[-1])
        showing = set(positions)
        _put_under_title(kept, frame, positions)
    return kept


def _is_on_screen(block: Block) -> bool:
    return block.kind == "ocr" and block.producer != "supplied"


def _is_same_slide(before: set[str], now: set[str]) -> bool:
    """A new slide may share some of the last, such as its title, and then keeps its own copy."""
    shared = len(now & before)
    return shared > 0 and (now <= before or before <= now or shared > 3 * len(now - before))


def _put_under_title(kept: list[Block], frame: list[Block], positions: list[int]) -> None:
    """The title is the frame's first heading, or else a short line that stands over all else."""
    at = next((n for n, block in enumerate(frame) if block.is_heading), 0)
    title, position = frame[at], positions[at]
    is_on_top = title.box is not None and title.box[1] < _TITLE_TOP
    is_plain = title.table is None and not MARKER.match(title.text)
    if not (title.is_heading or (is_on_top and is_plain and len(title.text) <= _TITLE_CHARACTERS)):
        return
    for below in positions[at + 1 :]:
        if below > position and kept[below].parent is None:
            kept[position] = kept[position].model_copy(update={"level": 1})
            kept[below] = kept[below].model_copy(update={"parent": position})
