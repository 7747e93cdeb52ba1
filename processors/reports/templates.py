"""The templates in `assets/`. Every value that they print is escaped."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

ASSETS = Path(__file__).with_name("assets")

_ENVIRONMENT = Environment(
    loader=FileSystemLoader(ASSETS),
    autoescape=True,
    trim_blocks=True,
    undefined=StrictUndefined,
    auto_reload=False,
)
template = _ENVIRONMENT.get_template
