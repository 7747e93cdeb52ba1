"""The outline and its exhibits as one HTML file that loads nothing."""

import base64
import hashlib
import platform
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

from ...schemas.analysis import Citation
from ...schemas.evidence import Box
from ...schemas.outcome import Report
from .charts import draw
from .exhibits import Exhibit, Image, Key, key
from .formatting import cited_place, clock
from .outline import PROMISE, WHY_REJECTED, Outline, adds_to, cited_in, generator, verdict
from .redline import sides


def page(report: Report, outline: Outline, exhibits: Mapping[Key, Exhibit]) -> bytes:
    def seen(citations: Sequence[Citation]) -> Image | None:
        shown = (exhibits.get(key(citation)) for citation in citations if citation.sha256)
        return next((exhibit.image for exhibit in shown if exhibit), None)

    images = {e.image.anchor: e.image for e in exhibits.values() if e.image}
    drawn = "page1" in images or any(exhibit.sound for exhibit in exhibits.values())
    total = len(set(map(key, cited_in(outline.sections))))
    counts = {
        "as text only": sum(exhibit.text_only for exhibit in exhibits.values()),
        "as a quote and a place only": total - len(exhibits),
    }
    omitted = " and ".join(f"{count:,} {how}" for how, count in counts.items() if count)
    return _TEMPLATE.render(
        report=report,
        outline=outline,
        exhibits=exhibits,
        images=images.values(),
        seen=seen,
        omitted=omitted and f"Of its {total:,} citations, this file shows {omitted}.",
        drawn_by=drawn_by() if drawn else "",
    ).encode()


@cache
def drawn_by() -> str:
    """What the bytes of page images and sound clips depend on, besides their sources."""
    libraries = (f"{name} {version(name)}" for name in ("pymupdf", "pillow", "av"))
    return ", ".join([*libraries, platform.system(), platform.machine()])


def _template() -> Template:
    assets = Path(__file__).with_name("assets")
    style, script, source = (
        (assets / name).read_text("utf-8") for name in ("report.css", "report.js", "report.html.j2")
    )
    environment = Environment(autoescape=True, trim_blocks=True, undefined=StrictUndefined)
    helpers = (adds_to, cited_place, clock, draw, key, outlines, sides, uri, verdict)
    return environment.from_string(
        source,
        {helper.__name__: helper for helper in helpers}
        | {
            "style": Markup(style),
            "script": Markup(script),
            "policy": "default-src 'none'; img-src data:; media-src data:; base-uri 'none'; "
            f"form-action 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}",
            "generator": generator(),
            "promise": PROMISE,
            "why_rejected": WHY_REJECTED,
        },
    )


def _allowed(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"


def uri(media_type: str, data: bytes) -> Markup:
    # Base64 needs no escaping, and is by far the longest text on the page.
    return Markup("data:{};base64,").format(media_type) + Markup(base64.b64encode(data).decode())


def outlines(boxes: Sequence[Box], image: Image) -> str:
    """An SVG path around the boxes, in the image's pixels."""
    across, down = image.width, image.height
    return "".join(
        f"M{left * across - 2:.0f} {top * down - 1:.0f}H{right * across + 2:.0f}"
        f"V{bottom * down + 1:.0f}H{left * across - 2:.0f}Z"
        for left, top, right, bottom in boxes
    )


# Compiled on import, so that a worker which preloads this module pays for it once.
_TEMPLATE = _template()
