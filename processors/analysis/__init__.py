"""Evidence in, a verified analysis out."""

from importlib import import_module
from typing import TYPE_CHECKING

from .citing import citations, map_citations

if TYPE_CHECKING:
    from ..inference.llm import check_endpoint
    from .analyst import analyze, needs_model
    from .checking import verify

__all__ = ["analyze", "check_endpoint", "citations", "map_citations", "needs_model", "verify"]

_HOMES = {
    "analyze": ".analyst",
    "check_endpoint": "..inference.llm",
    "needs_model": ".analyst",
    "verify": ".checking",
}


def __getattr__(name: str) -> object:
    """Load on first use: the command line needs one of these at most, and must start quickly."""
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(_HOMES[name], __name__), name)
