"""The outline and its exhibits as one HTML file that loads nothing."""

import base64
import platform
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from markupsafe import Markup

from ...schemas.analysis import Citation
from ...schemas.outcome import Report
from .charts import draw
from .contents import contents
from .context import head, tail
from .exhibits import Exhibit, Key, key
from .formatting import cited_place, clock, speaker
from .images import Image
from .outline import (
    PROMISE,
    WHY_REJECTED,
    Outline,
    adds_to,
    cited_in,
    legend,
    qualities,
    verdict,
)
from .redline import sides
from .templates import inlined, template
from .versions import generator


def page(report: Report, outline: Outline, exhibits: Mapping[Key, Exhibit]) -> bytes:
    def seen(citations: Sequence[Citation]) -> Image | None:
        shown = (exhibits.get(key(citation)) for citation in citations if citation.sha256)
        return next((exhibit.image for exhibit in shown if exhibit), None)

    pages = {page.image.anchor: page for e in exhibits.values() for page in e.pages}
    images = {e.image.anchor: e.image for e in exhibits.values() if e.image}
    images |= {anchor: page.image for anchor, page in pages.items()}
    total = len(set(map(key, cited_in(outline.sections))))
    counts = {
        "as text only": sum(exhibit.text_only for exhibit in exhibits.values()),
        "as a quote and a place only": total - len(exhibits),
    }
    omitted = " and ".join(f"{count:,} {how}" for how, count in counts.items() if count)
    has_sound = any(exhibit.sound for exhibit in exhibits.values())
    is_drawn = pages or has_sound or any(e.is_on_screen or e.is_covered for e in exhibits.values())
    scripts = {"report": exhibits, "sheets": images, "sound": has_sound}
    html = _TEMPLATE.render(
        report=report,
        outline=outline,
        exhibits=exhibits,
        pages=pages.values(),
        images=images.values(),
        seen=seen,
        generator=generator(report.mode or ""),
        omitted=omitted and f"Of its {total:,} citations, this file shows {omitted}.",
        drawn_by=drawn_by() if is_drawn else "",
    )
    return inlined(html, "report", *filter(scripts.get, scripts)).encode()


@cache
def drawn_by() -> str:
    """What the bytes of page images and sound clips depend on, besides their sources."""
    libraries = (f"{name} {version(name)}" for name in ("pymupdf", "pillow", "av"))
    return ", ".join([*libraries, platform.system(), platform.machine()])


def _constants() -> dict[str, Any]:
    helpers = (adds_to, cited_place, clock, contents, draw, head, key, legend, qualities)
    named = {one.__name__: one for one in (*helpers, sides, speaker, tail, uri, verdict)}
    return named | {"promise": PROMISE, "why_rejected": WHY_REJECTED}


def uri(media_type: str, data: bytes) -> Markup:
    # Base64 needs no escaping, and is by far the longest text on the page.
    return Markup("data:{};base64,").format(media_type) + Markup(base64.b64encode(data).decode())


# Compiled on import, so that a worker which preloads this module pays for it once.
_TEMPLATE = template("report.html.j2", globals=_constants())
