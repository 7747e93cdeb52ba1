"""Text in pixels, with RapidOCR's models."""

from functools import cache

import numpy as np
from PIL import Image
from rapidocr import RapidOCR

from ...schemas.evidence import Block
from .pictures import flatten

_engine = cache(lambda: RapidOCR(params={"Global.log_level": "error"}))


def recognize(image: Image.Image, location: str) -> list[Block]:
    """The text of an image, in reading order."""
    found = _engine()(np.asarray(flatten(image)))
    if not found.txts:
        return []
    return [
        Block(
            location=location,
            text=text,
            kind="ocr",
            producer="rapidocr",
            confidence=score,
            box=(*(quad.min(0) / image.size).tolist(), *(quad.max(0) / image.size).tolist()),
        )
        for quad, text, score in zip(found.boxes, found.txts, found.scores, strict=True)
    ]
