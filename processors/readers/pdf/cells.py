"""Neighbouring cells of a tight table, which MuPDF takes for one line, parted at their rule."""

import re
from bisect import bisect
from collections import defaultdict
from itertools import groupby, pairwise
from operator import itemgetter

from ....schemas.evidence import Box
from ..layout.fragments import enclose, holds
from .content import PageContent, Span, TextLine, Trace, Word, text_of

_WORD = re.compile(r"\S+")


def crossings(drawn: PageContent) -> dict[int, list[float]]:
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
            if start < x < end and " " in text_of(drawn.lines[number]).strip():
                found.setdefault(number, []).append(x)
    return found


def divided(drawn: PageContent, traced: Trace, crossed: dict[int, list[float]]) -> list[TextLine]:
    """Part lines where a rule passes between two words. One through a word is no cell's edge."""
    by_start: defaultdict[str, list[list[Word]]] = defaultdict(list)
    for _, group in groupby(traced.words, itemgetter(5, 6)):
        words = list(group)
        by_start[words[0][4]].append(words)
    lines: list[TextLine] = []
    for number, line in enumerate(drawn.lines):
        if number not in crossed:
            lines.append(line)
            continue
        found = list(_WORD.finditer(text_of(line)))
        boxes = _boxes(line, [word[0] for word in found], by_start[found[0][0]])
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
    return lines


def _boxes(line: TextLine, texts: list[str], candidates: list[list[Word]]) -> list[Box]:
    """The boxes of a line's words, from among the lines that begin with the same one."""
    for words in candidates:
        if holds(line["bbox"], words[0][:4]) and [word[4] for word in words] == texts:
            return [word[:4] for word in words]
    return []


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
