"""Whether faint speech is heard, reported or lost: python -m benchmarks.faint

Four seconds of speech from CITESTREAM_CORPUS follow a speaker who is 30 dB louder, in a simulated
room. The thresholds were set on other recordings. Ordinary ones show what is doubted needlessly.
"""

from collections import Counter
from dataclasses import replace

import numpy as np
from platformdirs import user_cache_path

from benchmarks.peers import corpus
from citestream.processors.readers.audio.samples import RATE, mix, sound
from citestream.processors.readers.audio.speech import faint
from citestream.processors.readers.audio.speech.engines import WHISPER
from citestream.processors.readers.audio.speech.regions import voices
from citestream.schemas.config import Speech

QUIET = [("speech-10s.m4a", 1), ("speech-10s.m4a", 5), ("fleurs-spanish.ogg", 2), ("jfk.flac", 4)]
#: The seconds that an echo lasts, and the speech's level over the noise in dB.
ROOMS = [(0.1, 20), (0.3, 15), (0.3, 5), (0.7, 10), (0.7, 0)]
START_MS, END_MS = 9_000, 13_000


def clip(path, start, seconds):
    return mix(sound(path, start * 1000, (start + seconds) * 1000).channels)


def in_a_room(quiet, loud, echo, over_noise, chance):
    steps = np.arange(round(echo * RATE))
    echoes = chance.normal(size=len(steps)) * 10 ** (-3 * steps / len(steps))
    echoes[0] = np.linalg.norm(echoes) * 0.35 / echo
    far = np.convolve(quiet, echoes)[: len(quiet)]
    parts = [loud * 0.1 / loud.std(), np.zeros(3 * RATE), far * 0.003 / far.std(), np.zeros(RATE)]
    samples = np.concatenate(parts)
    hiss = chance.normal(0, 0.003 * 10 ** (-over_noise / 20), len(samples))
    return (samples + hiss).astype(np.float32)


def main():
    folder, chance, counts = corpus() / "audio", np.random.default_rng(0), Counter()
    speech = Speech(cache=user_cache_path("citestream"))
    loud = clip(folder / "ljspeech-printing.flac", 20, 6)
    for name, start in QUIET:
        for room in ROOMS:
            (voice,) = voices(in_a_room(clip(folder / name, start, 4), loud, *room, chance)[None])
            _, heard = faint.hear(WHISPER, speech, replace(voice, regions=[]), None)
            first = sum(end - start for start, end in voice.regions if end > START_MS)
            second = sum(end - start for start, end in voice.faint)
            counts["Found at the first look"] += first > (END_MS - START_MS) / 2
            counts["Found after the second"] += first + second > (END_MS - START_MS) / 2
            counts["With no word and no gap, at first"] += not first
            counts["With no word and no gap, in the end"] += not first + second
            said = [
                "".join(w.text for w in each.parts) if each.parts else "[gap]" for each in heard
            ]
            print(name, start, room, first, second, *said, flush=True)
    for title, count in counts.items():
        print(f"{title}: {count} of {len(QUIET) * len(ROOMS)}")
    files = [*folder.iterdir(), *(corpus() / "video").iterdir()]
    ordinary = [path for path in files if path.suffix != ".json"]
    doubted = [
        path.name
        for path in ordinary
        if any(voice.faint for voice in voices(sound(path, 0, 120_000).channels))
    ]
    print(f"Ordinary recordings with a doubted stretch: {doubted} of {len(ordinary)}")


if __name__ == "__main__":
    main()
