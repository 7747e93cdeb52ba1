"""Fits the model that tells a line drawn through a word from letters that touch.

CITESTREAM_CORPUS=... CITESTREAM_BENCHMARKS=... python -m training.strikes
"""

import io
import random

import cv2
import numpy as np
import pymupdf
from PIL import Image, ImageFilter
from sklearn.neural_network import MLPClassifier

from benchmarks.labelled import folder
from benchmarks.peers import corpus
from citestream.processors.inference.ocr_models import extent
from citestream.processors.readers.image import rapid, strikes

DOCUMENTS = ["chinese-tables", "two-column-paper", "scanned-full-page", "form"]
COPIES = 6


def pages():
    """`benchmarks.marks` has every fifth page of DP-Bench, from the first."""
    bench = sorted((folder() / "dpbench").glob("*.pdf"))
    paths = [*(corpus() / "pdf" / f"{name}.pdf" for name in DOCUMENTS), *bench[1::5], *bench[3::5]]
    for number, path in enumerate(paths):
        image = pymupdf.open(path)[0].get_pixmap(dpi=(150, 200, 150, 120)[number % 4]).pil_image()
        yield image, [line for line in rapid.read(image) if len(line.edges) > 2]


def draw(pen, line, start, end, level, chance):
    """A stroke along those letters, at this share of the line's height."""
    left, right, _, foot = np.array(line.corners)
    length, height = extent(np.array(line.corners))
    first = max(line.edges[start] * length, 0.2 * height) - chance.uniform(-0.05, 0.2) * height
    last = (
        min(line.edges[end] * length, length - 0.2 * height) + chance.uniform(-0.05, 0.2) * height
    )
    slant = chance.choice([0, 0.05, 0.15]) * chance.uniform(-1, 1) * (level < 0.7)
    ends = [
        16 * (left + along / length * (right - left) + (level + rise) * (foot - left))
        for along, rise in ((first, slant), (last, -slant))
    ]
    points = (end.astype(int).tolist() for end in ends)
    width = chance.choice([1, 1, 1, 2]) if height > 22 else 1
    cv2.line(pen, *points, chance.choice([255, chance.randint(60, 255)]), width, cv2.LINE_AA, 4)


def worn(pixels, chance):
    if chance.random() < 0.3:
        return pixels
    blurred = Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(chance.uniform(0.3, 1.1)))
    grey = np.asarray(blurred.convert("L")) / 255
    grain = np.random.default_rng(chance.getrandbits(32)).normal(0, 1, grey.shape)
    grey = 15 + 220 * grey ** chance.uniform(0.8, 1.8) + grain * chance.uniform(0, 12)
    if chance.random() < 0.15:
        grey = 255.0 * (grey > 140)
    buffer = io.BytesIO()
    picture = Image.fromarray(grey.clip(0, 255).astype(np.uint8))
    picture.save(buffer, "JPEG", quality=chance.randint(30, 90))
    return np.asarray(Image.open(buffer).convert("RGB"))


def crossed_out(image, lines, chance):
    """The pen's strokes, and the words of each line that they go through."""
    pen, crossed = np.zeros(image.size[::-1], np.uint8), []
    for line in lines:
        words = [word.span() for word in strikes.WORD.finditer(line.text)]
        at = chance.randrange(len(words) or 1)
        run, luck = words[at : at + chance.choice([1, 1, 1, 2, 5])], chance.random()
        if run and luck < 0.6:
            level = chance.uniform(0.46, 0.6) if luck < 0.5 else chance.uniform(0.8, 0.9)
            draw(pen, line, run[0][0], run[-1][1], level, chance)
        crossed.append(run if luck < 0.5 else [])
    return pen, crossed


def drawn_on(pixels, pen):
    return (pixels * (1 - pen[..., None] / 255)).astype(np.uint8)


def examples(image, lines, chance):
    pen, crossed = crossed_out(image, lines, chance)
    pixels = worn(drawn_on(np.asarray(image), pen), chance)
    for found, run in zip(strikes.candidates(lines, pixels), crossed, strict=True):
        yield from ((signs, word in run) for word, signs in found.items())


def main():
    chance = random.Random(0)
    found = [one for page in pages() for _ in range(COPIES) for one in examples(*page, chance)]
    signs, labels = (np.array(column) for column in zip(*found, strict=True))
    mean, spread = signs.mean(axis=0), signs.std(axis=0) + 1e-3
    model = MLPClassifier((64,), alpha=0.3, max_iter=40, random_state=0)
    model.fit((signs - mean) / spread, labels)
    (hidden, output), (hidden_bias, output_bias) = model.coefs_, model.intercepts_
    weights = {
        "hidden": hidden / spread[:, None],
        "hidden_bias": hidden_bias - (mean / spread) @ hidden,
        "output": output[:, 0],
        "output_bias": output_bias,
    }
    np.savez(strikes.WEIGHTS, **{name: one.astype(np.float32) for name, one in weights.items()})
    print(f"{labels.sum()} struck words and {(~labels).sum()} others")


if __name__ == "__main__":
    main()
