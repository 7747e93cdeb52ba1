"""Tick boxes that are drawn on a page, as `☐` and `☒`."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pymupdf
from PIL import ImageStat
from pymupdf import mupdf

from ....schemas.evidence import Box
from ..layout.fragments import enclose, holds, overlaps
from .content import Char, PageContent, TextLine, as_shown, is_tick_sized, text_of, without
from .rendering import is_flat, render

#: With more, they are a pattern or a plot.
MOST_BOXES = 400

_ICONS = mupdf.PDF_ANNOT_TEXT, mupdf.PDF_ANNOT_FILE_ATTACHMENT
_TICKS = "xX×✓✔✕✖✗✘√●•■"


def tick_boxes(drawn: PageContent) -> list[Box]:
    """The small squares that stand alone, level with some words."""
    squares = [*drawn.squares, *_of_four_lines(drawn.rules)]
    if not 0 < len(squares) <= MOST_BOXES:
        return []
    distinct: list[Box] = []
    for square in squares:
        if not any(holds(other, square) for other in distinct):
            distinct.append(square)
    # Squares that touch are a comb, with one for each letter.
    alone = [box for box in distinct if sum(overlaps(_grown(box, 1.5), b) for b in distinct) == 1]
    columns = Counter(round(box[0]) for box in alone)
    return [
        box
        for box in alone
        if _is_labelled(box, drawn.lines, drawn.width if columns[round(box[0])] > 1 else 30)
    ]


def _is_labelled(box: Box, lines: Sequence[TextLine], reach: float) -> bool:
    around = box[0] - reach, box[1], box[2] + reach, box[3]
    return any(
        box[1] < (line["bbox"][1] + line["bbox"][3]) / 2 < box[3]
        and overlaps(around, line["bbox"])
        and sum(map(str.isalpha, text_of(line))) > 1
        for line in lines
    )


def _grown(box: Box, by: float) -> Box:
    return box[0] - by, box[1] - by, box[2] + by, box[3] + by


def _of_four_lines(rules: Sequence[Box]) -> Iterator[Box]:
    short = [box for box in rules if 5 < box[2] - box[0] + box[3] - box[1] < 22]
    uprights = sum([box[3] - box[1] > 5 for box in short])
    if not 4 <= len(short) <= MOST_BOXES or uprights < 2:
        return
    for left, top, right, bottom in short:
        square = left, top, right, top + right - left
        if right - left > bottom - top and is_tick_sized(square):
            sides = [side for side in short if holds(_grown(square, 1.5), side)]
            middles = [(round((x0 + x1) / 2), round((y0 + y1) / 2)) for x0, y0, x1, y1 in sides]
            whole = enclose(sides)
            if len(set(middles)) >= 4 and is_tick_sized(whole):
                yield whole


def read_ticks(page: pymupdf.Page, drawn: PageContent, boxes: Sequence[Box]) -> dict[Box, str]:
    """Each box as its character. Typed ticks are taken out of the lines, which list characters."""
    chars = [
        char for line in drawn.lines for span in line["spans"] for char in span.get("chars", [])
    ]
    lettered = [char["bbox"] for char in chars if char["c"].strip(f"{_TICKS}\xa0 ")]
    lettered += [as_shown(page, note.rect) for note in page.annots(_ICONS)]
    rendering = render(page, enclose(boxes), 3)
    ticked: dict[Box, bool] = {}
    solid: list[Box] = []
    for box in [box for box in boxes if not any(holds(box, letter) for letter in lettered)]:
        inside = rendering.patch(_grown(box, -0.25 * (box[2] - box[0])), 0)
        if not is_flat(inside) or min(ImageStat.Stat(inside).mean) > 200:
            ticked[box] = not is_flat(inside)
        elif max(ImageStat.Stat(inside).mean) < 60:
            solid.append(box)
    # Filled squares are a chart's key or a list's bullets, unless there are empty ones too.
    ticked |= dict.fromkeys(solid if not all(ticked.values()) else [], True)

    def is_inside(char: Char) -> bool:
        return any(holds(box, char["bbox"]) for box in ticked)

    drawn.lines[:] = [
        rest
        for line in drawn.lines
        for rest in (
            without(line, is_inside)
            if any(overlaps(box, line["bbox"]) for box in ticked)
            else [line]
        )
    ]
    return {box: "☒" if is_ticked else "☐" for box, is_ticked in ticked.items()}
