"""The share of the words' time that has the right speaker: python -m benchmarks.speakers

It reads the AMI clips in CITESTREAM_BENCHMARKS and the call in CITESTREAM_CORPUS. Labels are
matched to people one to one. Where several speak at once any of them is right, and where nobody
does, the time is not counted.
"""

import json
import os
from collections import Counter
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path
from scipy.optimize import linear_sum_assignment

from benchmarks.labelled import folder
from citestream.schemas.config import Speech
from tests.support.reading import read_file
from tests.support.speaker_models import speaker_models

STEP_MS = 10


def recordings():
    """Each file, with the start, the end and the speaker of each of its turns."""
    for path in sorted((folder() / "speakers").glob("*.wav")):
        rows = map(str.split, path.with_suffix(".rttm").read_text().splitlines())
        yield path, [(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in rows]
    path = Path(os.environ["CITESTREAM_CORPUS"], "audio/two-speaker-call.wav")
    turns = json.loads(path.with_suffix(".labels.json").read_bytes())["segments"]
    yield path, [(turn["start"], turn["end"], turn["speaker"]) for turn in turns]


def score(blocks, turns):
    """The seconds of words that have the right speaker, and those that have any."""
    together, spoken = Counter(), 0
    for block in blocks:
        for *_, start, end in block.words:
            for at in range(start, end, STEP_MS):
                speaking = {who for first, last, who in turns if first <= at / 1000 < last}
                together.update((block.speaker, who) for who in speaking)
                spoken += bool(speaking)
    return matched(together).total() * STEP_MS / 1000, spoken * STEP_MS / 1000


def matched(together):
    """From counts by label and person: how much of each person has their one label."""
    if not together:
        return Counter()
    labels, people = (list(dict.fromkeys(own)) for own in zip(*together, strict=True))
    table = np.array([[together[label, who] for who in people] for label in labels])
    pairs = zip(*linear_sum_assignment(table, maximize=True), strict=True)
    return Counter({people[column]: table[row, column] for row, column in pairs})


if __name__ == "__main__":
    speech = Speech(
        model="base+small", speaker_model=speaker_models(), cache=user_cache_path("citestream")
    )
    print("| Recording | People | Labels | Words | Right |\n| --- | --- | --- | --- | --- |")
    totals = np.zeros(2)
    for path, turns in recordings():
        blocks = read_file(path, speech=speech).blocks
        right, spoken = score(blocks, turns)
        totals += right, spoken
        counts = f"{len({turn[2] for turn in turns})} | {len({b.speaker for b in blocks})}"
        share = f"{right / spoken:.0%}" if spoken else ""
        print(f"| {path.stem} | {counts} | {spoken:.0f} s | {share} |", flush=True)
    print(f"| All | | | {totals[1]:.0f} s | {totals[0] / totals[1]:.1%} |")
