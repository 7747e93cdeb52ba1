"""OCR beside stock RapidOCR, on pages rendered at 150 dpi and scored by their own text layers.

    CITESTREAM_CORPUS=... python -m benchmarks.ocr

The score is the F1 of the words (of the characters, in Chinese), whatever their order.
"""

import io
import re
import time
from collections import Counter

import numpy as np
import pymupdf
from PIL import Image, ImageFilter
from rapidocr import RapidOCR

from benchmarks.peers import corpus
from citestream.processors.readers.image import ocr

PAGES = [
    ("Dense paper", "two-column-paper.pdf", 1, False),
    ("Paper, poorly scanned", "two-column-paper.pdf", 4, True),
    ("Table", "warn-report-tables.pdf", 2, False),
    ("Chinese", "chinese-tables.pdf", 0, False),
]


def poorly_scanned(image):
    """Skewed, blurred, grainy and compressed hard."""
    image = image.rotate(1.2, Image.Resampling.BICUBIC, fillcolor="white")
    grey = np.asarray(image.filter(ImageFilter.GaussianBlur(0.7)).convert("L"))
    grainy = 0.85 * grey + np.random.default_rng(0).normal(15, 10, grey.shape)
    buffer = io.BytesIO()
    Image.fromarray(grainy.clip(0, 255).astype(np.uint8)).save(buffer, "JPEG", quality=40)
    return Image.open(buffer).convert("RGB")


def score(lines, truth):
    found, wanted = (
        Counter(re.findall(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+", text))
        # A word that was split at a line's end counts as its two halves, for both readers.
        for text in (" ".join(lines).replace("\u00ad", " "), truth)
    )
    return 2 * (found & wanted).total() / (found.total() + wanted.total())


def main():
    stock = RapidOCR(params={"Global.log_level": "error"})
    engines = {
        "Citestream": lambda image: [
            b.text for b in ocr.recognize(image, "image:1", "rapidocr").blocks
        ],
        "RapidOCR": lambda image: stock(image).txts,
    }
    print("| Page | Reader | Wall s | CPU s | Words right |\n| --- | --- | --- | --- | --- |")
    for index, (title, name, number, is_poor) in enumerate(PAGES):
        page = pymupdf.open(corpus() / "pdf" / name)[number]
        pixmap = page.get_pixmap(dpi=150)
        image = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)
        image = poorly_scanned(image) if is_poor else image
        for engine, read in engines.items():
            if not index:
                read(image.crop((0, 0, 600, 300)))
            wall, cpu = time.perf_counter(), time.process_time()
            lines = read(image)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            right = score(lines, page.get_text(flags=0))
            print(f"| {title} | {engine} | {wall:.2f} | {cpu:.2f} | {right:.1%} |")


if __name__ == "__main__":
    main()
