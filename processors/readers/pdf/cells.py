"""Neighbouring cells of a tight table, which MuPDF takes for one line, parted at their rule."""

import re
from bisect import bisect
from collections import defaultdict
from dataclasses import replace
from itertools import groupby, pairwise
from operator import itemgetter

import pymupdf

from ....schemas.evidence import Box
from ..layout.fragments import enclose
from .drawing import Drawing, Line, Span, holds, text_of

_WORD = re.compile(r"\S+")


def crossings(drawn: Drawing, texts: list[str]) -> dict[int, list[float]]:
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
            if start < x < end and " " in texts[number].strip():
                found.setdefault(number, []).append(x)
    return found


def divided(drawn: Drawing, traced: pymupdf.TextPage, crossed: dict[int, list[float]]) -> Drawing:
    """Part lines where a rule passes between two words. One through a word is no cell's edge."""
    by_text: defaultdict[tuple[str, ...], list[list[Box]]] = defaultdict(list)
    for _, group in groupby(traced.extractWORDS(), itemgetter(5, 6)):
        words = list(group)
        by_text[tuple([word[4] for word in words])].append([word[:4] for word in words])
    lines: list[Line] = []
    for number, line in enumerate(drawn.lines):
        if number not in crossed:
            lines.append(line)
            continue
        found = list(_WORD.finditer(text_of(line)))
        alike = by_text[tuple([word[0] for word in found])]
        boxes = next((boxes for boxes in alike if holds(line["bbox"], boxes[0])), [])
        cuts = [
            index
            for index, (before, after) in enumerate(pairwise(boxes), 1)
            if any(before[2] - 1 < x < after[0] + 1 for x in crossed[number])
        ]
        if not cuts:
            lines.append(line)
            continue
        for first, last in pairwise([0, *cuts, len(boxes)]):
            spans = _between(line["spans"], found[first].start(), found[last - 1].end())
            lines.append({"spans": spans, "dir": line["dir"], "bbox": enclose(boxes[first:last])})
    return replace(drawn, lines=lines)


def _between(spans: list[Span], start: int, end: int) -> list[Span]:
    kept: list[Span] = []
    for span in spans:
        cut = slice(max(0, start), max(0, end))
        if text := span["text"][cut]:
            part = span.copy()
            part["text"] = text
            if "chars" in part:
                part["chars"] = part["chars"][cut]
            kept.append(part)
        start, end = start - len(span["text"]), end - len(span["text"])
    return kept
