"""Meeting notes with no model, on labelled meetings: python -m benchmarks.meetings [train]

AMI is read from CITESTREAM_BENCHMARKS. The meetings in talks/ are model-written and model-labelled.
"""

import json
import re
import sys
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.labelled import folder
from citestream.processors.analysis.meetings.notes import FIRM
from citestream.processors.analysis.modes.meeting import take_notes
from citestream.schemas.evidence import Document
from tests.support.samples import from_file, from_text

TALKS = Path(__file__).with_name("talks")
#: After a sentence of talks/train.txt, the letters of its acts. ^ is where its task starts.
MARKS = re.compile(r"#[A-Z]+|\^")


class Talk(NamedTuple):
    title: str
    marked: list[str]
    expected: list[list[str]]
    """Each item's kind, an action's owner, and words that its text must hold."""

    def document(self) -> Document:
        return from_text(MARKS.sub("", "\n".join(self.marked)), "talk.txt")


def talks(part):
    for text in (TALKS / f"{part}.txt").read_text().strip().split("\n\n"):
        title, *lines = text.splitlines()
        expected = [line[2:].split(" | ") for line in lines if line.startswith("= ")]
        yield Talk(title[2:], [line for line in lines if not line.startswith("= ")], expected)


def ami(part):
    """Each meeting, with the start times of its labelled cues. Every third series is `test`."""
    paths = sorted((folder() / "ami").glob("*.vtt"))
    held_back = sorted({path.stem[:-1] for path in paths})[::3]
    for path in paths:
        if (path.stem[:-1] in held_back) == (part == "test"):
            document = from_file(path, path.stem)
            cues = re.findall(r"(\d+):(\d+):([\d.]+) --> .*\n<v ([^>]*)>", path.read_text())
            keys = [
                (round((int(h) * 3600 + int(m) * 60 + float(s)) * 1000), who)
                for h, m, s, who in cues
            ]
            labels = {"actions": set(), "decisions": set()}
            for item in json.loads(path.with_suffix(".json").read_text()):
                labels.get(item["kind"], set()).update(keys[n] for n in item["cues"])
            yield document, labels


def cue(block):
    return block.start_ms, block.speaker


def score_ami(meetings):
    counts, judged = Counter(), defaultdict(list)
    for document, labels in meetings:
        notes = take_notes([document])
        for kind, labelled in labels.items():
            if labelled:
                cited = set()
                for note in getattr(notes, kind):
                    own = {cue(document.blocks[c.block]) for c in note.citations}
                    judged[kind].append((note.confidence, bool(own & labelled)))
                    cited |= own
                counts.update(
                    {(kind, "right"): len(cited & labelled), (kind, "listed"): len(cited)}
                )
                counts[kind, "labelled"] += len(labelled)
    report("AMI", counts)
    for kind, items in judged.items():
        for low, high in pairwise((0, 0.2, FIRM, 0.8, 1.01)):
            if band := [item for item in items if low <= item[0] < high]:
                stated, minuted = map(fmean, zip(*band, strict=True))
                print(f"  {len(band)} {kind} at about {stated:.2f}: {minuted:.0%} were minuted")


def joined(short):
    """Eight at a time, as long meetings, in which loosely put items are looked for too."""
    for at in range(0, len(short), 8):
        own = short[at : at + 8]
        lines = [line for talk in own for line in talk.marked]
        yield Talk(f"From {own[0].title}", lines, [item for talk in own for item in talk.expected])


def score_talks(name, written, shows_errors=False):
    counts = Counter()
    for talk in written:
        notes = take_notes([talk.document()])
        found = {
            "action": [(action.owner, action.task) for action in notes.actions],
            "decision": [("", note.text) for note in notes.decisions],
            "superseded": [("", note.text) for note in notes.superseded],
        }
        for kind, listed in found.items():
            counts[kind, "listed"] += len(listed)
        for kind, *owner, words in talk.expected:
            counts[kind, "labelled"] += 1
            fitting = [
                (who, text)
                for who, text in found[kind]
                if who.lower() == "".join(owner).lower() and words.lower() in text.lower()
            ]
            if fitting:
                counts[kind, "right"] += 1
                found[kind].remove(fitting[0])
            elif shows_errors:
                print(f"{talk.title}: missed {kind} {owner} {words}")
        if shows_errors and any(found.values()):
            print(f"{talk.title}: wrong {found}")
    report(name, counts)


def report(name, counts):
    for kind in dict.fromkeys(kind for kind, _ in counts):
        right, listed, labelled = (counts[kind, n] for n in ("right", "listed", "labelled"))
        print(
            f"{name}, {kind}: {right} right of {listed} listed ({right / max(1, listed):.0%}) "
            f"and of {labelled} labelled ({right / max(1, labelled):.0%}); "
            f"F1 {200 * right / (listed + labelled):.0f}"
        )


if __name__ == "__main__":
    part = sys.argv[1] if sys.argv[1:] else "test"
    short = list(talks(part))
    score_talks("Talks", short, shows_errors=part != "test")
    score_talks("Talks, joined", joined(short))
    score_ami(ami(part))
