"""How OCR treats letters that its network cannot write, and whether it cries wolf.

    CITESTREAM_BENCHMARKS=... python -m benchmarks.ocr_scripts [FONTS [SEED]]

The made-up lines are in fonts that the fit did not see (`training.ocr_scripts` lists them), and
each is a picture of its own. The real pages are DP-Bench's, which are in English.
"""

import os
import sys
from collections import Counter
from pathlib import Path

import pymupdf
from PIL import Image, ImageOps

from citestream.processors.inference import tesseract
from citestream.processors.readers.image import foreign, rapid
from training.ocr_scripts import fonts
from training.printed_lines import WRITABLE, Press, class_of

LOCALES = ["vi_VN", "ru_RU", "el_GR", "ko_KR", "ar_AA", "he_IL", "th_TH", "hi_IN", "hy_AM", "gu_IN"]


def outcome(printed):
    """Of a line's foreign words: all read rightly, a gap, or wrong without a gap."""
    picture = Image.fromarray(printed.pixels)
    lines = rapid.read(ImageOps.expand(picture, 24, picture.getpixel((0, 0))))
    if not all(line.is_whole for line in lines):
        return "gap"
    text = "".join(line.text.replace(" ", "") for line in lines)
    wanted = [word.strip(".,") for word in printed.text.split() if any(map(class_of, word))]
    return "right" if all(word in text for word in wanted) else "silent"


def made_up(folder, count, seed):
    press = Press(fonts(folder, held_back=True), seed=seed)
    print(f"Second reader: {tesseract.identity() or 'none'}")
    print("| Lines | Right | Gap | Wrong, with no gap |\n| --- | --- | --- | --- |")
    for name, locales in [
        *((name, [name] * count) for name in LOCALES),
        ("Writable", WRITABLE * 8),
    ]:
        found = Counter(map(outcome, filter(None, map(press.line, locales))))
        if found:
            print(f"| {name} | {found['right']} | {found['gap']} | {found['silent']} |", flush=True)


def real(step):
    lines = marked = pages = gaps = 0
    for path in sorted(Path(os.environ["CITESTREAM_BENCHMARKS"], "dpbench").glob("*.pdf"))[1::step]:
        found = rapid.read(pymupdf.open(path)[0].get_pixmap(dpi=150).pil_image())
        lines, pages = lines + len(found), pages + 1
        marked += sum(not line.text or foreign.ILLEGIBLE in line.text for line in found)
        gaps += not all(line.is_whole for line in found)
    print(f"English pages: {marked} of {lines} lines marked; {gaps} of {pages} pages have a gap.")


if __name__ == "__main__":
    folder = sys.argv[1] if sys.argv[1:] else "/usr/share/fonts"
    made_up(folder, 30, int(sys.argv[2]) if sys.argv[2:] else 1)
    real(8)
