"""What becomes of a brief phrase in another language: python -m benchmarks.phrases

One to three seconds of FLEURS from CITESTREAM_CORPUS are put into English speech, with or without
pauses round them. The thresholds were set on other draws.
"""

import random
from collections import Counter

import numpy as np
from platformdirs import user_cache_path

from benchmarks.faint import clip
from benchmarks.labelled import folder
from benchmarks.peers import corpus
from citestream.processors.readers.audio.samples import PER_MS
from citestream.processors.readers.audio.speech.engines import WHISPER
from citestream.processors.readers.audio.speech.regions import voices
from citestream.schemas.config import Speech

FOREIGN = {"de": "fleurs-german.mp3", "es": "fleurs-spanish.ogg"}
ENGLISH = ["ljspeech-printing.flac", "jfk.flac", "speech-10s.m4a"]


def utterances(name):
    (voice,) = voices(clip(corpus() / "audio" / name, 0, 120)[None])
    found = [voice.samples[start * PER_MS : end * PER_MS] for start, end in voice.regions]
    return [one * (0.05 / one.std()) for one in found if len(one) > 1_000 * PER_MS]


def trials(languages, count, seed):
    """The sound, the phrase's language, and its start and end."""
    chance, english = random.Random(seed), [utterances(name) for name in ENGLISH]
    foreign = {code: utterances(FOREIGN[code]) for code in languages}
    for number in range(count):
        code, host = languages[number % len(languages)], chance.choice(english)
        before, after = (chance.choice(host)[: 7_000 * PER_MS] for _ in range(2))
        phrase = chance.choice(foreign[code])[: chance.choice([1_200, 2_000, 3_000]) * PER_MS]
        pause = np.zeros(chance.choice([50, 350, 800]) * PER_MS, np.float32)
        start = (len(before) + len(pause)) // PER_MS
        sound = np.concatenate([before, pause, phrase, pause, after])
        yield sound, code, start, start + len(phrase) // PER_MS


def main():
    speech, counts = Speech(model="base+small", cache=user_cache_path("citestream")), Counter()

    def hear(sound):
        return [each for voice in voices(sound[None]) for each in WHISPER.hear(speech, voice, None)]

    for sound, code, start, end in trials(["es", "de"], 20, seed=4):
        there = [
            each
            for each in hear(sound)
            if 2 * (min(end, each.span[1]) - max(start, each.span[0])) > end - start
        ]
        is_gap = any(each.parts is None for each in there)
        said = [w.text for one in there for w in one.parts or [] if start < w.end and w.start < end]
        is_heard = said and any(each.language == code for each in there)
        result = "a gap" if is_gap else "heard in its language" if is_heard else "not noticed"
        print(code, end - start, result, "".join(said), flush=True)
        counts[result] += 1
    print(dict(counts))
    meetings = sorted((folder() / "speakers").glob("*.wav"))
    for path in [*(corpus() / "audio" / name for name in ENGLISH), *meetings]:
        odd = [one.span for one in hear(clip(path, 0, 30)) if not one.parts or one.language != "en"]
        print(f"{path.name}, all English: doubted {odd}", flush=True)


if __name__ == "__main__":
    main()
