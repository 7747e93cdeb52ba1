"""A picture of a window, with the text that shows a secret painted over."""

import asyncio
import io
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from ..redaction import bare

if TYPE_CHECKING:
    from playwright.async_api import Locator, Page

#: Left, top, width and height.
_Box = list[float]
#: An answer of Chromium's `DOMSnapshot.captureSnapshot`, or a part of one.
_Snapshot = dict[str, Any]

_PAINT = "#ff00ff"
_MARGIN = 2
_FRAMES = {"IFRAME", "FRAME", "OBJECT", "EMBED"}
_SHOWN_ATTRIBUTES = {"placeholder", "alt", "value"}


async def screenshot(page: "Page", fields: "list[Locator]", secrets: Collection[str]) -> bytes:
    """`fields` are masked whatever they show. The search is made here, so no page learns of it."""
    if not secrets:
        return await page.screenshot()
    pattern = re.compile("|".join(re.escape(bare(secret)) for secret in secrets))
    session = await page.context.new_cdp_session(page)

    async def look() -> list[_Box]:
        found: _Snapshot = await session.send(  # pyright: ignore[reportUnknownMemberType]
            "DOMSnapshot.captureSnapshot", {"computedStyles": []}
        )
        return await asyncio.to_thread(list, _boxes(found, 0, pattern))

    # Before and after, since the page may change meanwhile.
    before = await look()
    picture = await page.screenshot(mask=fields, mask_color=_PAINT)
    return await asyncio.to_thread(_painted, picture, before + await look())


def _boxes(snapshot: _Snapshot, number: int, secret: re.Pattern[str]) -> Iterator[_Box]:
    document, strings = snapshot["documents"][number], [*snapshot["strings"], ""]  # -1 is none.
    nodes, layout = document["nodes"], document["layout"]

    def sparse(name: str) -> dict[int, int]:
        return dict(zip(nodes[name]["index"], nodes[name]["value"], strict=True))

    texts = [bare(strings[text]) for text in layout["text"]]
    ends = list(accumulate(map(len, texts)))
    running = {
        place
        for found in secret.finditer("".join(texts))
        for place in range(
            bisect_right(ends, found.start()), bisect_right(ends, found.end() - 1) + 1
        )
        if texts[place]
    }
    # What a field or a list of options shows is laid out apart from the page's text.
    shown = [*sparse("inputValue").items(), *sparse("textValue").items()]
    for node, named in enumerate(nodes["attributes"]):
        pairs = zip(named[::2], named[1::2], strict=True)
        shown += [(node, value) for name, value in pairs if strings[name] in _SHOWN_ATTRIBUTES]
        above = nodes["parentIndex"][node]
        while strings[nodes["nodeName"][above]] in ("OPTION", "OPTGROUP"):
            above = nodes["parentIndex"][above]
            shown.append((above, nodes["nodeValue"][node]))
    whole = {node for node, text in shown if secret.search(bare(strings[text]))}

    inner = sparse("contentDocumentIndex")
    for place, node in enumerate(layout["nodeIndex"]):
        # A frame in another process cannot be looked into, and so is masked too.
        is_showing_frame = strings[nodes["nodeName"][node]] in _FRAMES and (
            node not in inner or any(_boxes(snapshot, inner[node], secret))
        )
        if place in running or node in whole or is_showing_frame:
            left, top, *size = layout["bounds"][place]
            yield [left - document["scrollOffsetX"], top - document["scrollOffsetY"], *size]


def _painted(picture: bytes, boxes: list[_Box]) -> bytes:
    from PIL import Image, ImageDraw

    image, out = Image.open(io.BytesIO(picture)), io.BytesIO()
    for left, top, width, height in boxes:
        corners = left - _MARGIN, top - _MARGIN, left + width + _MARGIN, top + height + _MARGIN
        ImageDraw.Draw(image).rectangle(corners, _PAINT)
    image.save(out, "PNG")
    return out.getvalue()
