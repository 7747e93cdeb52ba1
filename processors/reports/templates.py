"""The templates in `assets/`. Every value that they print is escaped."""

import base64
import hashlib
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

ASSETS = Path(__file__).with_name("assets")

_ENVIRONMENT = Environment(
    loader=FileSystemLoader(ASSETS),
    autoescape=True,
    trim_blocks=True,
    undefined=StrictUndefined,
    auto_reload=False,
)
template = _ENVIRONMENT.get_template


def inlined(page: str) -> dict[str, str]:
    """A page's style and script, and the policy that lets it run those and load nothing."""
    base, own, script = (
        (ASSETS / name).read_text("utf-8") for name in ("base.css", f"{page}.css", f"{page}.js")
    )
    style = base + own
    return {
        "style": Markup(style),
        "script": Markup(script),
        "policy": "default-src 'none'; img-src data:; media-src data:; base-uri 'none'; "
        f"form-action 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}",
    }


def _allowed(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
