"""An analysis becomes a folder of reports, and such a folder is checked again."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .check.folder import Checked, verify_folder
    from .composing import render

__all__ = ["Checked", "render", "verify_folder"]

_HOMES = {"Checked": ".check.folder", "render": ".composing", "verify_folder": ".check.folder"}


def __getattr__(name: str) -> object:
    """Load on first use: the command line imports `formatting`, and must start quickly."""
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(_HOMES[name], __name__), name)
