"""A fact in other words: how often `ask` finds it, follows its change, and rightly keeps silent.

    python -m benchmarks.facts

Each matter in `conversations/facts` has ways to ask about it, to state it, and to say that it has
changed, news that leaves it unchanged, and lines beside it that share its words and answer nothing.
Every question is put to every such scope, among a few lines of small talk.
"""

import asyncio
from collections import Counter
from itertools import product

from benchmarks.conversations import FOLDER
from tests.support.memory import answered, indexed, recalled, talk

SMALL_TALK = "Good morning.", "It is raining again.", "Lunch was good."


def matters(part):
    """Each as its lists of lines, by their names."""
    for matter in (FOLDER / "facts" / f"{part}.txt").read_text().split("\n\n"):
        lines = (line.partition(":") for line in matter.splitlines())
        yield {name: [*filter(None, map(str.strip, rest.split("|")))] for name, _, rest in lines}


def scopes(matter):
    """Each case, with its lines and the one that answers."""
    yield from (("Stated", [text], text) for text in matter["said"])
    pairs = list(product(matter["said"], matter["later"]))
    yield from (("Changed", pair, pair[1]) for pair in pairs[::2])
    pairs = list(product(matter["said"], matter["unchanged"]))
    yield from (("Unchanged", pair, pair[0]) for pair in pairs[::2])
    yield from (("Never stated", [text], None) for text in matter["beside"])


def outcomes(matter):
    for case, texts, right in scopes(matter):
        index = indexed(
            talk(*(one for pair in zip(SMALL_TALK, texts, strict=False) for one in pair))
        )
        for question in matter["asked"]:
            given = asyncio.run(answered(index, question)).data["answer"]
            is_supported = recalled(index, question, meaning=True).coverage == "supported"
            verdict = "silent" if given is None else "right" if given in (right or "") else "wrong"
            yield case, verdict, is_supported != bool(given)


def main():
    rows = [row for matter in matters("held-out") for row in outcomes(matter)]
    counts = Counter(row[:2] for row in rows)
    print("| Held out | Right | Silent | Wrong |\n| --- | --- | --- | --- |")
    for case in ("Stated", "Changed", "Unchanged", "Never stated"):
        print(
            f"| {case} |",
            " | ".join(str(counts[case, v]) for v in ("right", "silent", "wrong")),
            "|",
        )
    print(f"\n`coverage` and `ask` disagree on {sum(row[2] for row in rows)} of {len(rows)}.")


if __name__ == "__main__":
    main()
