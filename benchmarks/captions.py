"""How brief a caption that is burnt into footage may be, and still be read.

CITESTREAM_CORPUS=corpus python -m benchmarks.captions [SEED]
"""

import random
import sys
import tempfile
from collections import Counter
from itertools import islice, product
from pathlib import Path

import av
from PIL import ImageDraw, ImageFont

from benchmarks.peers import corpus
from tests.support.reading import read_file, texts
from tests.support.recordings import write_video

FOOTAGE = "big-buck-bunny-30s.webm", "narrated-with-subtitles.mp4"
SECONDS = 0.4, 0.6, 1.0, 1.6
WORDS = "Fee", "Ann Lee, room", "The deposit is due by day", "Notice period:"
RATE, LENGTH, SIZE = 25, 24, (854, 480)


def captioned(footage, chance):
    """The frames, and each caption's seconds by its text. Half follow another at once."""
    with av.open(corpus() / "video" / footage) as media:
        frames = islice(media.decode(video=0), RATE * LENGTH)
        images = [frame.reformat(*SIZE).to_image() for frame in frames]
    captions, start = {}, chance.uniform(0.5, 2)
    while start < LENGTH - 2:
        seconds, text = chance.choice(SECONDS), f"{chance.choice(WORDS)} {chance.randint(100, 999)}"
        font, style = ImageFont.load_default(chance.randint(18, 34)), chance.randrange(3)
        place = chance.randint(20, 300), chance.choice([30, 400, 400])
        for image in images[round(start * RATE) : round((start + seconds) * RATE)]:
            draw = ImageDraw.Draw(image, "RGBA")
            if style == 0:
                draw.rectangle(draw.textbbox(place, text, font, stroke_width=5), (0, 0, 0, 150))
            ink = "yellow" if style == 1 else "white"
            draw.text(place, text, ink, font, stroke_width=style, stroke_fill="black")
        captions[text] = seconds
        start += seconds + chance.choice([0, chance.uniform(0.5, 3)])
    return [(number / RATE, image) for number, image in enumerate(images)], captions


def main(seed):
    chance, shown, read = random.Random(seed), Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        for footage, keyframes in product(FOOTAGE, ("50", "250")):
            frames, captions = captioned(footage, chance)
            path = write_video(Path(folder, "a.mp4"), frames, options={"g": keyframes})
            found = " ".join(texts(read_file(path)))
            shown.update(captions.values())
            read.update(seconds for text, seconds in captions.items() if text[-3:] in found)
    print("| Seconds on screen | Captions | Read |\n| --- | --- | --- |")
    for seconds in SECONDS:
        print(f"| {seconds} | {shown[seconds]} | {read[seconds]} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
