"""Tables and figures, as a small network in PyMuPDF's wheel sees them in a page's pixels."""

from functools import cache, cached_property
from importlib.metadata import distribution
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession
from PIL import Image

from ....schemas.evidence import Box
from ...inference.onnx_session import session
from .fragments import Fragment

_MODEL = "pymupdf/layout/resources/onnx/feature_imf1.onnx"
#: The side of the square that the network looks at, and two of the classes that it tells apart.
_SIDE = 300
_PICTURE, _TABLE = 3, 4


@cache
def _network() -> InferenceSession:
    return session(Path(str(distribution("pymupdf").locate_file(_MODEL))), threads=1)


class PixelLens:
    """A `Lens` on the image of a page that has this width and height."""

    def __init__(self, image: Image.Image, width: float, height: float) -> None:
        self._image = image
        self._scale = np.array([width, height, width, height]) / _SIDE

    @cached_property
    def _classes(self) -> NDArray[np.intp]:
        small = self._image.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
        grey = np.asarray(small, np.float32)
        grey = (grey - grey.min()) / max(1, np.ptp(grey))
        network = _network()
        (odds,) = network.run(["logits"], {network.get_inputs()[0].name: grey[None, None]})
        return np.asarray(odds)[0].argmax(axis=0)

    def tables(self) -> list[Box]:
        _, _, blobs, _ = cv2.connectedComponentsWithStats(
            (self._classes == _TABLE).astype(np.uint8)
        )
        return [
            tuple((np.array([x, y, x + across, y + down]) * self._scale).tolist())
            for x, y, across, down, area in np.asarray(blobs)[1:]
            if area > max(300, 0.7 * across * down)
        ]

    def is_figure(self, box: Box) -> bool:
        left, top, right, bottom = (np.array(box) / self._scale).clip(0).astype(int)
        inside = self._classes[top : bottom + 1, left : right + 1]
        return bool((inside == _PICTURE).sum() > max(0.25 * inside.size, (inside == _TABLE).sum()))

    def words(self, part: Fragment) -> list[tuple[float, float]]:
        return []
