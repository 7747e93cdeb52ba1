"""Speakers in meetings spliced from real voices: python -m benchmarks.voices [SEED] [HOURS]

The voices are those of benchmarks.speakers that speak alone for six seconds. A short meeting uses
no sound twice; the long one must. Nothing is transcribed: each quarter of a second is a word.
"""

import random
import sys
from collections import Counter, defaultdict
from types import SimpleNamespace

import numpy as np

from benchmarks.speakers import matched, recordings
from citestream.processors.inference import speaker_files, voiceprints
from citestream.processors.readers.audio.plan import LONGEST_CHUNK_MS
from citestream.processors.readers.audio.samples import PER_MS, sound
from citestream.processors.readers.audio.speakers import finding, labelling
from citestream.processors.readers.audio.speakers.talkers import TALKERS
from citestream.processors.readers.audio.speech.regions import voices
from citestream.processors.readers.audio.speech.voice import Spoken
from citestream.processors.readers.contract import Reading
from citestream.schemas.config import Speech
from citestream.schemas.evidence import Block
from tests.support.speaker_models import speaker_models

WORD_MS, SHORT_MEETINGS = 250, 20


def solos():
    """All that each person says alone, end to end and at one loudness."""
    found = defaultdict(list)
    for path, turns in recordings():
        samples = sound(path, 0, 30_000).channels[0]
        speaking = {who: np.zeros(len(samples), bool) for *_, who in turns}
        for start, end, who in turns:
            speaking[who][round(start * 1000) * PER_MS : round(end * 1000) * PER_MS] = True
        for who, own in speaking.items():
            found[who].append(samples[own & (sum(speaking.values()) == 1)])
    joined = {who: np.concatenate(parts) for who, parts in found.items()}
    return {
        who: own * (0.05 / own.std()) for who, own in joined.items() if len(own) > 5900 * PER_MS
    }


def short(people, rng):
    """Turns of two to five people, one of whom speaks only once or twice."""
    left = {who: people[who] for who in rng.sample(sorted(people), rng.randint(2, 5))}
    brief = next(iter(left))
    left[brief] = left[brief][rng.randint(0, 2000) * PER_MS :][: rng.randint(1500, 4000) * PER_MS]
    while len(left) > 1:
        for who in rng.sample(sorted(left), len(left)):
            turn, left[who] = np.split(left[who], [rng.randint(1000, 7000) * PER_MS])
            yield who, turn
            if len(left[who]) < 700 * PER_MS:
                del left[who]


def long(people, rng, hours):
    """Turns of six people. Each speaks a third as often as the one before."""
    present, length = rng.sample(sorted(people), 6), 0
    while length < hours * 3_600_000 * PER_MS:
        (who,) = rng.choices(present, [3**-n for n in range(6)])
        turn = np.roll(people[who], rng.randrange(len(people[who])))
        turn = turn[: rng.randint(1000, 12_000) * PER_MS] * np.float32(rng.uniform(0.5, 1.5))
        length += len(turn) + 350 * PER_MS
        yield who, turn


def pieces(turns, rng):
    """The sound of each piece, and the start, the end and the speaker of its turns."""
    parts, spans, at = [], [], 0
    for who, turn in turns:
        length, pause = len(turn) // PER_MS, rng.randint(0, 700)
        parts.append(np.pad(turn[: length * PER_MS], (0, pause * PER_MS)))
        spans.append((at, at + length, who))
        at += length + pause
        if at > LONGEST_CHUNK_MS - 13_000:
            yield np.concatenate(parts), spans
            parts, spans, at = [], [], 0
    if parts:
        yield np.concatenate(parts), spans


def heard(models, turns, rng):
    """A reading for each piece, and who says each word."""
    readings, truth, offset = [], {}, 0
    for samples, spans in pieces(turns, rng):
        noise = np.random.default_rng(offset).normal(0, 0.002, len(samples)).astype(np.float32)
        (voice,) = voices((samples + noise)[None])
        said = {
            at: who
            for start, end, who in spans
            for at in range(start, end - WORD_MS, WORD_MS)
            if any(first <= at <= last - WORD_MS for first, last in voice.regions)
        }
        found = finding.talkers(
            models, voice, [Spoken("", at, at + WORD_MS, 1) for at in said], offset
        )
        truth |= {offset + at: who for at, who in said.items()}
        blocks = [
            Block(
                location="",
                text="a",
                producer="",
                start_ms=offset + at,
                end_ms=offset + at + WORD_MS,
            )
            for at in said
        ]
        readings.append(Reading(blocks=blocks, extra=TALKERS.dump_json(found).decode()))
        offset += len(samples) // PER_MS
    return readings, truth


def score(name, meetings):
    counts, shares = Counter(), []
    for readings, truth in meetings:
        blocks = [
            b
            for one in labelling.finish(SimpleNamespace(speakers=None), readings)
            for b in one.blocks
        ]
        right = matched(Counter((block.speaker, truth[block.start_ms]) for block in blocks))
        spoken = Counter(truth.values())
        shares += [right[who] / words for who, words in spoken.items()]
        counts.update(
            right=right.total(), words=len(truth), labels=len({b.speaker for b in blocks})
        )
    cells = [name, len(shares), counts["labels"], f"{counts['right'] / counts['words']:.1%}"]
    print("|", " | ".join(map(str, cells)), f"| {np.mean(shares):.1%} |", flush=True)


if __name__ == "__main__":
    seed, hours = map(float, [*sys.argv[1:], *["1", "3"][len(sys.argv) - 1 :]])
    rng, people = random.Random(seed), solos()
    models = voiceprints.load(
        speaker_files.files(Speech(speaker_model=speaker_models(), cache="."))
    )
    print(
        "| Meetings | People | Labels | Words right | For the mean person |\n" + "| --- " * 5 + "|"
    )
    score("Short", (heard(models, short(people, rng), rng) for _ in range(SHORT_MEETINGS)))
    score(f"{hours:g} hours", [heard(models, long(people, rng, hours), rng)])
