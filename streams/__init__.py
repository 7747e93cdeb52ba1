"""Everything that touches Kafka, Redis or processes. Programs need only `Client`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .client import BlockingClient, Client, Selection
    from .settings import Settings

__all__ = ["BlockingClient", "Client", "Selection", "Settings"]


def __getattr__(name: str) -> object:
    """Imported on use, so that `citestream --help` and the pools' processes load none of it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".settings" if name == "Settings" else ".client", __name__), name)
