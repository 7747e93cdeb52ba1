"""Statements with their evidence and a label, split into a part to fit on and one to measure on."""

import json
import os
import random
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

PUBLIC = ("wice", "factcheck")


@dataclass(frozen=True)
class Labelled:
    claim: str
    evidence: list[str]
    supported: bool
    kind: str = ""


def public(name, held_out):
    """A third of the claims are held out, each with all its passages."""
    path = Path(os.environ["CITESTREAM_BENCHMARKS"], f"claims-{name}.jsonl")
    rows = [Labelled(**json.loads(line)) for line in path.read_text().splitlines()]
    return [row for row in rows if (zlib.crc32(row.claim.encode()) % 3 == 0) == held_out]


def misstatements(path):
    """Each line gives a source, a faithful restatement of it and a false one."""
    rows = map(json.loads, Path(path).read_text().splitlines())
    return [
        Labelled(row[side], [row["source"]], side == "faithful", row["kind"])
        for row in rows
        for side in ("faithful", "false")
    ]


def padded(rows, others):
    """Each source among that many others, which are on other subjects."""
    chance, sources = random.Random(0), [row.evidence[0] for row in rows]
    for row in rows:
        words = {word for word in f"{row.claim} {row.evidence[0]}".split() if len(word) > 4}
        apart = sorted({source for source in sources if words.isdisjoint(source.split())})
        evidence = chance.sample(apart, others)
        evidence.insert(chance.randint(0, others), row.evidence[0])
        yield replace(row, evidence=evidence)
