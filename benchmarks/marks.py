"""Strikes that OCR finds, and marks that it invents: python -m benchmarks.marks

It renders DP-Bench pages from CITESTREAM_BENCHMARKS at 150 dpi, and every third as a poor scan.
Then it draws a line a pixel wide through some words of each. No fit saw these pages, and the
thresholds were set on others.
"""

import random
import re
from collections import Counter

import cv2
import numpy as np
import pymupdf
from PIL import Image, ImageOps

from benchmarks.labelled import folder
from benchmarks.ocr import poorly_scanned
from citestream.processors.readers.image import ocr, rapid, strikes

PENS = {"black": 0, "pencil": 0.5, "faint pencil": 0.7}


def pages():
    for number, path in enumerate(sorted((folder() / "dpbench").glob("*.pdf"))[::5]):
        pixmap = pymupdf.open(path)[0].get_pixmap(dpi=150)
        image = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)
        # A pencil leaves no mark on a black page.
        image = image if np.median(image) > 127 else ImageOps.invert(image)
        yield path.stem, poorly_scanned(image) if number % 3 == 2 else image


def cross_out(pen, line, word, grey, slant):
    left, right, _, foot = np.array(line.corners)
    ends = [
        16 * (left + line.edges[at] * (right - left) + (0.52 + rise) * (foot - left))
        for at, rise in zip(word.span(), (slant, -slant), strict=True)
    ]
    cv2.line(pen, *(end.astype(int).tolist() for end in ends), [1 - grey], 1, cv2.LINE_8, 4)


def main():
    chance, counts = random.Random(0), Counter()
    for name, image in pages():
        scan = ocr.scan(image, 1, "rapidocr")
        text = " ".join(part.text for parts in scan.turns.values() for part in parts)
        read = rapid.read(image)
        lines, unread = [line for line in read if line.text], sum(not one.is_whole for one in read)
        if (found := re.findall("~~.*?~~|[☐☒✓]", text)) or len(scan.illegible) > unread:
            print(name, found, f"{len(scan.illegible) - unread} more gaps", flush=True)
        pen, drawn = np.zeros(image.size[::-1], np.float32), {}
        for number in range(0, len(lines), 4):
            words = list(re.finditer(r"(?<!\S)[A-Za-z0-9]{2,}(?!\S)", lines[number].text))
            if words and lines[number].edges:
                drawn[number] = word, kind = chance.choice(words), chance.choice(list(PENS))
                cross_out(pen, lines[number], word, PENS[kind], chance.uniform(-0.08, 0.08))
        shade = 1 - (1.4 * cv2.GaussianBlur(pen, (3, 3), 0.6)).clip(0, 1)
        marked = strikes.marked(lines, (np.asarray(image) * shade[..., None]).astype(np.uint8))
        for number, (word, kind) in drawn.items():
            line = marked[number]
            missed = "lost" if line.is_whole and "~~" not in line.text else "gap"
            wrong = "other words marked" if "~~" in line.text else missed
            counts[kind, "marked" if f"~~{word[0]}~~" in line.text else wrong] += 1
    for (kind, result), count in sorted(counts.items()):
        print(f"{kind}, {result}: {count}")


if __name__ == "__main__":
    main()
