"""Long files, a stretch at a time, so that memory follows the stretch and not the file."""

from collections.abc import Callable, Iterable, Iterator
from io import StringIO
from itertools import chain, pairwise
from typing import TypeVar

from ....schemas.evidence import Gap
from ...paging import pages
from ..contract import Job
from ..sizes import LINE_BYTES, check_held, check_size
from .encoding import file_chunks

T = TypeVar("T")

#: So many lines or passages on each side of a stretch show what it continues and leads to.
MARGIN = 2000
#: Of a stretch of passages: some thousand pages of text.
STRETCH_WEIGHT = 2**23
_PASSAGE_WEIGHT = 200


def text_stretches(
    job: Job, gaps: list[Gap], edge: Callable[[str], int], growth: int
) -> Iterator[tuple[int, str]]:
    """A file's text, each stretch after the number of lines before it.

    `edge` gives a late offset at which a text may be cut, or 0. `growth` is the memory that the
    reader takes for each character.
    """
    check_size(job.path.stat().st_size, job)
    held, lines = "", 0
    for chunk in file_chunks(job, gaps, max(job.limits.max_reader_memory // (3 * LINE_BYTES), 1)):
        if held and (cut := edge(held)):
            yield lines, held[:cut]
            held, lines = held[cut:], lines + held.count("\n", 0, cut)
        check_held(held := held + chunk, growth, job)
    yield lines, held


def after_last_line(text: str) -> int:
    return text.rfind("\n") + 1


def file_lines(job: Job, gaps: list[Gap], growth: int) -> Iterator[str]:
    """With their ends."""
    for _, text in text_stretches(job, gaps, after_last_line, growth):
        yield from StringIO(text, newline="\n")


def with_margins(stretches: Iterable[list[T]]) -> Iterator[tuple[list[T], list[T], list[T]]]:
    """Each stretch between the end of the one before it and the start of the next."""
    before: list[T] = []
    for own, following in pairwise(chain(stretches, [list[T]()])):
        yield before, own, following[:MARGIN]
        before = own[-MARGIN:]


def in_context(items: Iterable[T], text: Callable[[T], str]) -> Iterator[tuple[list[T], range]]:
    """Each stretch of items with its margins, and the places in that list that are its own."""
    stretches = pages(items, lambda item: _PASSAGE_WEIGHT + len(text(item)), STRETCH_WEIGHT)
    for before, own, after in with_margins(stretches):
        yield before + own + after, range(len(before), len(before) + len(own))
