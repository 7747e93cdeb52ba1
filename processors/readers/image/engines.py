"""OCR engines: ours, and any that a package offers. Importing this loads no model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

from ...inference import tesseract
from ...plugins import Registry
from .text_line import TextLine

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class OcrEngine:
    """Offered under the entry point `citestream.ocr`, and chosen by `CITESTREAM_OCR_ENGINE`."""

    identity: Callable[[], str]
    """The library and model, with their versions. It labels the blocks, and evidence is reused
    only while it stays the same. It is called for every source, so it must be quick."""
    read: Callable[["Image"], Sequence[TextLine]]
    """The lines of an RGB picture, in any order."""
    sees_text: Callable[["Image"], bool] = lambda image: True
    """A quick look for large text, which spares most frames of camera footage a reading."""


_ENGINES = Registry("ocr", OcrEngine)
#: Ours without its doubts, for seeking a known string. Its text is no evidence.
SPELLING = "rapidocr:spelling"


def ocr_engine(name: str) -> OcrEngine:
    if name == SPELLING:
        return OcrEngine(_identity, _spell)
    return _ENGINES.chosen(name, "CITESTREAM_OCR_ENGINE")


@cache
def _identity() -> str:
    ours = f"rapidocr {version('rapidocr')} PP-OCRv6", f"onnxruntime {version('onnxruntime')}"
    return ", ".join(filter(None, [*ours, tesseract.identity()]))


def _read(image: "Image") -> list[TextLine]:
    from .rapid import read

    return read(image)


def _spell(image: "Image") -> list[TextLine]:
    from .rapid import spell

    return spell(image)


def _sees_text(image: "Image") -> bool:
    from .rapid import sees_text

    return sees_text(image)


RAPIDOCR = OcrEngine(_identity, _read, _sees_text)
