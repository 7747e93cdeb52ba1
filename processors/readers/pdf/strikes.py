"""Text that is struck through, by a drawn line or by an annotation, marked as Word's is."""

from bisect import bisect
from collections.abc import Iterator
from itertools import groupby

from ..common.items import struck
from .content import Char, PageContent, Span

#: A strike's left, right and height on the page.
Strike = tuple[float, float, float]


def strikes(drawn: PageContent) -> dict[int, list[Strike]]:
    """By the number of each level line of text, the thin lines that pass through its letters."""
    level = [box for box in drawn.rules if box[2] - box[0] > 3 and box[3] - box[1] < 2.5]
    if not level:
        return {}
    bases = sorted(
        (line["spans"][-1]["origin"][1], number)
        for number, line in enumerate(drawn.lines)
        if line["spans"] and line["dir"][0] > 0.99
    )
    found: dict[int, list[Strike]] = {}
    for left, top, right, bottom in level:
        y = (top + bottom) / 2
        met = [
            (number, drawn.lines[number]["bbox"], span["size"])
            for _, number in bases[bisect(bases, (y + 0.8,)) : bisect(bases, (y + 12,))]
            for span in drawn.lines[number]["spans"]
            if span["bbox"][0] < right - 2
            and left + 2 < span["bbox"][2]
            and _passes(y, span["origin"][1], span["size"])
            and any(map(str.isalnum, span["text"]))
        ]
        # A chart's grid or a leader runs on past the text that it happens to cross.
        if met and (
            min(box[0] - size for _, box, size in met) < left
            and right < max(box[2] + size for _, box, size in met)
        ):
            for number in {number for number, _, _ in met}:
                found.setdefault(number, []).append((left, right, y))
    return found


def _passes(y: float, base: float, size: float) -> bool:
    return 0.14 * size < base - y < 0.48 * size


def mark_struck(drawn: PageContent, found: dict[int, list[Strike]]) -> None:
    """The lines must list their characters."""
    for number, lines in found.items():
        spans = drawn.lines[number]["spans"]
        # A fraction's bar touches its own small letters.
        least = 0.8 * max(span["size"] for span in spans)
        for span in [span for span in spans if span["size"] > least or len(span["text"]) > 3]:
            span["chars"] = list(_marked(span, lines))
            span["text"] = "".join([char["c"] for char in span["chars"]])


def _marked(span: Span, lines: list[Strike]) -> Iterator[Char]:
    through = [line for line in lines if _passes(line[2], span["origin"][1], span["size"])]

    def is_struck(char: Char) -> bool:
        middle = (char["bbox"][0] + char["bbox"][2]) / 2
        return any(left < middle < right for left, right, _ in through)

    for is_out, group in groupby(span.get("chars", []), is_struck):
        chars = list(group)
        text = "".join([char["c"] for char in chars])
        if not is_out or not any(map(str.isalnum, text)):
            yield from chars
            continue
        start, end = len(text) - len(text.lstrip()), len(text.rstrip())
        opening, _, closing = struck("\0").partition("\0")
        yield from chars[:start]
        yield from (Char(c=mark, bbox=chars[start]["bbox"]) for mark in opening)
        yield from chars[start:end]
        yield from (Char(c=mark, bbox=chars[end - 1]["bbox"]) for mark in closing)
        yield from chars[end:]
