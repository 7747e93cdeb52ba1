"""A long page as shorter ones, each with the page's styles and inside the same elements."""

import re
from collections.abc import Iterator
from dataclasses import replace
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from .....schemas.evidence import Gap
from ...common.stretches import text_stretches
from ...contract import Job

_GROWTH = 64
_HEAD_BYTES = 4096
_CHARSET = re.compile(rb"""(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w.:-]+)""")
_DOCTYPE = re.compile(r"(?is)\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+(<!doctype[^>]*>)")
_LAST_BLOCK = re.compile(r"(?is).*(<(?:p|div|h[1-6]|li|dt|section|article)[\s>])")
_LAST_WHOLE = re.compile(r"(?is).*(<(?:table|ol)[\s>])")
#: What lies in one of these is read, numbered or left out as one.
_WHOLE = {
    *("table", "ol", "li", "pre", "select", "svg", "math", "sup", "template", "datalist"),
    *("iframe", "object", "video", "audio", "rt", "rp"),
}
#: A parser leaves this where it stands, even between a table's rows.
_PROBE = '<input type="hidden" id="citestream-probe">'
#: Stands for the neighbours that were cut off, which a style may ask about.
_NEIGHBOUR = "<wbr>"


def pages_of(job: Job, gaps: list[Gap]) -> Iterator[str]:
    """A page that is short enough is the only one."""
    with job.path.open("rb") as file:
        own = _CHARSET.search(file.read(_HEAD_BYTES))
    job = replace(job, charset=job.charset or (own and own[1].decode()))
    stretches = _Cutter().stretches(job, gaps)
    first, second = next(stretches), next(stretches, None)
    if second is None:
        yield first[1]
        return
    # A style sheet holds for all of the page, wherever it stands.
    sheets = dict.fromkeys(
        sheet for _, markup in _Cutter().stretches(job, []) for sheet in _sheets(markup)
    )
    for stretch in ([first, second], stretches):
        yield from (doctype + "".join(sheets) + markup for doctype, markup in stretch)


class _Cutter:
    """Asks the parser itself which elements are open where a page is cut."""

    def __init__(self) -> None:
        self._doctype = ""
        self._opening = ""
        self._next_opening: str | None = None

    def stretches(self, job: Job, gaps: list[Gap]) -> Iterator[tuple[str, str]]:
        """Each after the page's doctype, on which parsing depends."""
        for _, markup in text_stretches(job, gaps, self._edge, _GROWTH):
            if self._next_opening is None:
                yield self._doctype, self._opening + markup
            else:
                yield self._doctype, self._opening + markup + _NEIGHBOUR
                self._opening, self._next_opening = self._next_opening + _NEIGHBOUR, None

    def _edge(self, markup: str) -> int:
        if not self._opening and (doctype := _DOCTYPE.match(markup)):
            self._doctype = doctype[1]
        for quarters in (4, 3, 2, 1):
            for last in (_LAST_BLOCK, _LAST_WHOLE):
                if not (found := last.match(markup, 0, len(markup) * quarters // 4)):
                    continue
                start = self._doctype + self._opening + markup[: found.start(1)]
                around = _open_elements(start)
                if found.start(1) and around and _WHOLE.isdisjoint(one.tag for one in around):
                    self._next_opening = "".join(map(_start_tag, reversed(around)))
                    return found.start(1)
        return 0


def _open_elements(markup: str) -> list[LexborNode]:
    """Innermost first. There are none inside a comment, a script or a tag."""
    node = LexborHTMLParser(markup + _PROBE).css_first("#citestream-probe")
    around: list[LexborNode] = []
    while node is not None and (node := node.parent) is not None and node.is_element_node:
        around.append(node)
    return around


def _start_tag(node: LexborNode) -> str:
    named = (f' {name}="{escape(value or "")}"' for name, value in node.attributes.items())
    return f"<{node.tag}{''.join(named)}>"


def _sheets(markup: str) -> Iterator[str]:
    """A page's styles, and what shows that it has more elsewhere."""
    for node in LexborHTMLParser(markup).css("style, link[rel~=stylesheet i], script[src]"):
        yield node.html or ""
