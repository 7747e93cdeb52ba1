"""Neighbouring cells of a tight table, which MuPDF takes for one line, parted at their rule."""

from bisect import bisect
from dataclasses import replace
from itertools import groupby

from ..layout.fragments import enclose
from .drawing import Drawing, Line, Span


def crossings(drawn: Drawing) -> dict[int, list[float]]:
    """By the number of each level line that upright rules pass through, where they do."""
    uprights = [box for box in drawn.rules if box[3] - box[1] > 8]
    if len(uprights) < 3:
        return {}
    boxes = [(line["bbox"], n) for n, line in enumerate(drawn.lines) if line["dir"][0] > 0.99]
    lines = sorted(((box[1] + box[3]) / 2, box[0] + 3, box[2] - 3, n) for box, n in boxes)
    found: dict[int, list[float]] = {}
    for left, top, right, bottom in uprights:
        x = (left + right) / 2
        for _, start, end, number in lines[bisect(lines, (top,)) : bisect(lines, (bottom,))]:
            if start < x < end and _has_words_beyond(drawn.lines[number], x):
                found.setdefault(number, []).append(x)
    return found


def _has_words_beyond(line: Line, x: float) -> bool:
    """Cells are often padded with spaces, which may run over their rule."""
    last = line["spans"][-1]
    padding = len(last["text"]) - len(last["text"].rstrip())
    return x < line["bbox"][2] - 0.25 * last["size"] * padding - 3


def divided(drawn: Drawing, crossed: dict[int, list[float]]) -> Drawing:
    """Takes a drawing that lists characters. A rule through a letter is no cell's edge."""
    lines: list[Line] = []
    for number, line in enumerate(drawn.lines):
        if number not in crossed:
            lines.append(line)
            continue
        ink = [c["bbox"] for span in line["spans"] for c in span.get("chars", []) if c["c"] != " "]
        xs = sorted(x for x in crossed[number] if not any(b[0] - 0.2 < x < b[2] for b in ink))
        cells: dict[int, list[Span]] = {}
        for span in line["spans"]:
            for cell, group in groupby(span.get("chars", []), lambda c: bisect(xs, c["bbox"][0])):
                chars = list(group)
                part = span.copy()
                part["chars"], part["text"] = chars, "".join([char["c"] for char in chars])
                part["bbox"] = enclose([char["bbox"] for char in chars])
                cells.setdefault(cell, []).append(part)
        for spans in cells.values():
            lines.append(
                {"spans": spans, "dir": line["dir"], "bbox": enclose(s["bbox"] for s in spans)}
            )
    return replace(drawn, lines=lines)
