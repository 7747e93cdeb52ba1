"""Fits the model that tells foreign and upside-down letters from the OCR network's inner state.

    CITESTREAM_CORPUS=... python -m training.ocr_scripts [FONTS]

FONTS (by default /usr/share/fonts) holds Debian's fonts-dejavu, -liberation2, -freefont-ttf,
-noto-core, -roboto-unhinted, -open-sans, -crosextra-carlito, -crosextra-caladea, -nanum,
-wqy-microhei and -arphic-uming.
"""

import re
import sys
from itertools import chain
from pathlib import Path

import numpy as np
import pymupdf
from PIL import Image
from sklearn.neural_network import MLPClassifier

from benchmarks.peers import corpus
from citestream.processors.inference.ocr_models import read_line
from citestream.processors.inference.ocr_scripts import INVERTED, KNOWN, WEIGHTS
from citestream.processors.readers.video.still import still
from training.printed_lines import FOREIGN, UNLABELLED, WRITABLE, Press, Printed, class_of

LINES = 16_000
#: Kept for `benchmarks.ocr_scripts`.
HELD_BACK = re.compile(r"OpenSans|Carlito|NanumMyeongjo|NotoSerif[A-Z]")
#: Real print, with its formulae, rules and leaders. All of it can be written.
DOCUMENTS = ["two-column-paper", "long-117p-geotopo", "warn-report-tables", "chinese-tables"]


def fonts(folder, held_back=False):
    found = sorted(Path(folder).rglob("*.tt[fc]"))
    return [font for font in found if bool(HELD_BACK.search(font.name)) == held_back]


def real_lines(press, count):
    for name in DOCUMENTS:
        document = pymupdf.open(corpus() / "pdf" / f"{name}.pdf")
        lines = [
            (page, pymupdf.Rect(line["bbox"]))
            for page in list(document)[:40]
            for block in page.get_text("dict", flags=0)["blocks"]
            for line in block["lines"]
            if line["dir"] == (1, 0)
            and not any(class_of(letter) for span in line["spans"] for letter in span["text"])
        ]
        for page, box in press.chance.sample(lines, min(count, len(lines))):
            box.x1 = min(box.x1, box.x0 + 14 * box.height)
            pixmap = page.get_pixmap(dpi=250, clip=box + pymupdf.Rect(-2, -1, 2, 1))
            if min(pixmap.width, pixmap.height) > 9:
                image = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)
                yield Printed(press.worn(image), "", np.full(image.width, KNOWN))


def examples(press):
    """A state and a label for some steps of each line. Neighbouring steps are much alike."""
    locales = (press.chance.choice(press.chance.choice([WRITABLE, FOREIGN])) for _ in range(LINES))
    for pixels, _, columns in filter(None, chain(real_lines(press, 600), map(press.line, locales))):
        is_inverted = press.chance.random() < 0.1
        states = read_line(
            np.ascontiguousarray(pixels[::-1, ::-1]) if is_inverted else pixels
        ).states
        labels = columns[((np.arange(len(states)) + 0.5) * len(columns) / len(states)).astype(int)]
        if is_inverted:
            labels = np.full(len(states), INVERTED)
        share = np.select([labels == UNLABELLED, labels <= INVERTED], [0, 0.5], 1)
        kept = press.grain.random(len(states)) < share
        yield states[kept].astype(np.float16), labels[kept]


def clutter(press):
    film = corpus() / "video/big-buck-bunny-30s.webm"
    photos = [still(film, ms) for ms in (2_000, 5_000, 12_000, 17_000)]
    photos.append(Image.open(corpus() / "image/photo-flower.jpg").convert("RGB"))
    for _ in range(LINES // 10):
        states = read_line(press.clutter(photos)).states
        yield states.astype(np.float16), np.full(len(states), KNOWN)


def fit(states, labels):
    mean, spread = states.mean(axis=0, dtype=np.float32), states[::9].std(axis=0, dtype=np.float32)
    model = MLPClassifier((192,), alpha=0.02, batch_size=512, max_iter=14, random_state=0)
    model.fit((states - mean) / spread, labels)
    (hidden, output), (hidden_bias, output_bias) = model.coefs_, model.intercepts_
    hidden = hidden / spread[:, None]
    weights = {"hidden": hidden, "hidden_bias": hidden_bias - mean @ hidden}
    weights |= {"output": output, "output_bias": output_bias}
    np.savez_compressed(WEIGHTS, **{name: value.astype("f2") for name, value in weights.items()})


if __name__ == "__main__":
    seen = fonts(sys.argv[1] if sys.argv[1:] else "/usr/share/fonts")
    steps = chain(examples(Press(seen, seed=0)), clutter(Press(seen, seed=2)))
    fit(*map(np.concatenate, zip(*steps, strict=True)))
