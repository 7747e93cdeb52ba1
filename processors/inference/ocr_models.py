"""The two networks in RapidOCR's wheel: one finds lines of text, the other reads a line.

They are run directly. RapidOCR's own pipeline pads every line to the longest of its batch, asks a
third network about each, and looks for lines at full size, which together cost more than reading.
"""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution

import cv2
import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

from ..concurrency import cores
from . import onnx_session

Pixels = NDArray[np.uint8]
#: A line's four corners, clockwise from its top left.
Quad = NDArray[np.float32]

#: Pages are read side by side in several processes, so each takes only a few cores.
THREADS = min(4, cores())

_LINE_HEIGHT = 48
#: What the reading network makes of each step of a line, before and after it weighs the others.
_INNER = "p2o.pd_op.pool2d.1.0", "p2o.pd_op.add.78.0"

cv2.setNumThreads(1)


@dataclass(frozen=True)
class Letters:
    """One reading of a line, which the network takes in steps from left to right."""

    text: str
    confidence: float
    steps: NDArray[np.intp]
    """The step at which each character was seen."""
    states: NDArray[np.float32]
    """The network's inner state, a row for each step."""


@cache
def _session(model: str, threads: int) -> onnxruntime.InferenceSession:
    path = distribution("rapidocr").locate_file(f"rapidocr/models/PP-OCRv6_{model}_small.onnx")
    network = onnx.load(str(path))
    if model == "rec":
        network.graph.output.extend(onnx.ValueInfoProto(name=name) for name in _INNER)
    return onnx_session.session(network.SerializeToString(), threads)


@cache
def alphabet() -> list[str]:
    """What each of the reading network's outputs stands for. The first is `no letter here`."""
    letters = _session("rec", 1).get_modelmeta().custom_metadata_map["character"]
    return ["", *letters.removesuffix("\n").split("\n"), " "]


def _run(session: onnxruntime.InferenceSession, pixels: Pixels) -> list[NDArray[np.float32]]:
    batch = cv2.dnn.blobFromImage(pixels, 1 / 127.5, mean=(127.5, 127.5, 127.5), swapRB=True)
    return [np.asarray(output)[0] for output in session.run(None, {"x": batch})]


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    method = cv2.INTER_AREA if height < pixels.shape[0] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)


def find_lines(pixels: Pixels, scale: float) -> list[Quad]:
    """Look for lines in a copy at this scale. Their corners are in the original's pixels."""
    height, width = pixels.shape[:2]
    size = [max(1, round(side * scale / 32)) * 32 for side in (width, height)]
    likelihood = _run(_session("det", THREADS), resized(pixels, *size))[0][0]
    back = np.array([width / size[0], height / size[1]], np.float32)
    count, labels = cv2.connectedComponents((likelihood > 0.3).astype(np.uint8))
    labels = np.asarray(labels)
    sure = np.bincount(labels.ravel(), likelihood.ravel(), count) / np.bincount(
        labels.ravel()
    ).clip(1)
    mask = (labels > 0).astype(np.uint8)
    quads: list[Quad] = []
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y = outline[0, 0]
        centre, (across, down), angle = cv2.minAreaRect(outline)
        across, down = across + 1.5, down + 1.5
        if min(across, down) < 3 or sure[labels[y, x]] < 0.55:
            continue
        # The network marks a line's core, shrunk by its area over its perimeter.
        grow = 1.6 * across * down / (across + down)
        corners = cv2.boxPoints((centre, (across + grow, down + grow), angle)) + 0.5
        quads.append((np.roll(corners, -_top_left(corners), axis=0) * back).astype(np.float32))
    return quads


def _top_left(corners: NDArray[np.generic]) -> int:
    """The corner from which the next edge points most nearly to the right."""
    points = np.asarray(corners, np.float32)
    edges = np.roll(points, -1, axis=0) - points
    return int(np.argmax(edges[:, 0] / np.linalg.norm(edges, axis=1)))


def extent(quad: Quad) -> tuple[float, float]:
    """A line's length and height."""
    return float(np.linalg.norm(quad[1] - quad[0])), float(np.linalg.norm(quad[3] - quad[0]))


def cut_out(pixels: Pixels, quad: Quad) -> Pixels:
    """A line, level and at its own size: shrinking it in the same step would skip pixels."""
    across, down = (max(2, round(side)) for side in extent(quad))
    target = np.array([[0, 0], [across, 0], [0, down]], np.float32)
    matrix = cv2.getAffineTransform(quad[[0, 1, 3]], target)
    line = cv2.warpAffine(
        pixels, matrix, (across, down), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(line, np.uint8)


def read_line(line: Pixels, stretch: float = 1.0) -> Letters:
    """The time taken goes with `stretch`."""
    height, length = line.shape[:2]
    width = min(4800, max(16, round(stretch * _LINE_HEIGHT * length / height / 8) * 8))
    odds, *inner = _run(_session("rec", 1), resized(line, width, _LINE_HEIGHT))
    best = odds.argmax(axis=1)
    # A letter lasts for as many steps as it is repeated.
    steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
    letters = alphabet()
    spaced = "".join([letters[index] for index in best[steps]])
    text = spaced.strip()
    confidence = float(odds[steps, best[steps]].mean()) if text else 0.0
    first = len(spaced) - len(spaced.lstrip())
    return Letters(text, confidence, steps[first : first + len(text)], np.vstack(inner)[:, 0].T)
