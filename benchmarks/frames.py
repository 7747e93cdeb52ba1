"""Scene frames against FFmpeg's scene filter, on two minutes of 720p H.264.

CITESTREAM_CORPUS=corpus python -m benchmarks.frames

Needs the `ffmpeg` program. The videos are cut together from the corpus once, and kept in the
temporary folder. Our time includes making the pictures, which FFmpeg's does not; OCR is left out.
"""

import os
import random
import re
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.pieces import processes, read_in
from citestream.schemas.request import Observation
from tests.support.reading import job_for

SECONDS = 120
ENCODINGS = {
    "at cuts": [],
    "every 2 s, off cuts": ["-g", "60", "-sc_threshold", "0"],
    "every 8 s, off cuts": ["-g", "250", "-sc_threshold", "0"],
}
# Stretches without a cut of their own.
FOOTAGE = [
    ("big-buck-bunny-30s.webm", 3),
    ("narrated-with-subtitles.mp4", 2),
    ("big-buck-bunny-30s.webm", 16),
    ("narrated-with-subtitles.mp4", 20),
    ("big-buck-bunny-30s.webm", 23.2),
]


def ffmpeg(*arguments):
    command = ["ffmpeg", "-hide_banner", "-nostats", "-y", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stderr


def videos():
    folder = Path(tempfile.gettempdir(), "citestream-frames-benchmark")
    paths = {name: folder / f"{number}.mp4" for number, name in enumerate(ENCODINGS)}
    if (folder / "done").exists():
        return paths
    folder.mkdir(exist_ok=True)
    corpus, chance = Path(os.environ["CITESTREAM_CORPUS"], "video"), random.Random(1)
    inputs, shots, total = [], [], 0
    while total < SECONDS:
        name, start = FOOTAGE[len(shots) % len(FOOTAGE)]
        length, zoom = chance.uniform(3, 6.5), chance.uniform(0.6, 0.9)
        # A slow pan keeps every pixel moving, as a hand-held camera does.
        pan = f"crop=iw*{zoom}:ih*{zoom}:(iw-ow)*t/{chance.uniform(7, 20)}:(ih-oh)/2"
        inputs += ["-ss", start, "-t", length, "-i", corpus / name]
        shots.append(f"[{len(shots)}:v]fps=30,{pan},scale=1280:720,setsar=1[s{len(shots)}];")
        total += length
    joined = "".join(f"[s{number}]" for number in range(len(shots)))
    graph = f"{''.join(shots)}{joined}concat=n={len(shots)},split=3[v0][v1][v2]"
    outputs = []
    for number, (name, options) in enumerate(ENCODINGS.items()):
        outputs += ["-map", f"[v{number}]", "-t", SECONDS, "-c:v", "libx264", "-preset", "veryfast"]
        outputs += [*options, paths[name]]
    ffmpeg(*inputs, "-filter_complex", graph, *outputs)
    (folder / "done").touch()
    return paths


def main():
    print("| Keyframes | FFmpeg | Ours | Speed-up | Its cuts that we find | Our frames |")
    print("| --- | --- | --- | --- | --- | --- |")
    no_ocr = [Observation(text="A frame note stands in for OCR.", start_ms=0)]
    with processes() as pool:
        for name, path in videos().items():
            job = job_for(path, observations=no_ocr)
            read_in(pool, job)
            began = time.perf_counter()
            log = ffmpeg("-i", path, "-vf", "select='gt(scene,0.3)',showinfo", "-f", "null", "-")
            theirs = time.perf_counter() - began
            cuts = [float(found) * 1000 for found in re.findall(r"pts_time:([\d.]+)", log)]
            began = time.perf_counter()
            times = [picture.start_ms for picture in read_in(pool, job).pictures]
            ours = time.perf_counter() - began
            found = sum(any(-1 <= ms - cut <= 300 for ms in times) for cut in cuts)
            print(
                f"| {name} | {theirs:.2f} s | {ours:.2f} s | {theirs / ours:.1f}x "
                f"| {found} of {len(cuts)} | {len(times)} |"
            )


if __name__ == "__main__":
    main()
