"""Key points with no model, on sources that nothing was fitted on: python -m benchmarks.points

The documents in points/written.txt are model-written, and ^ opens each of their main sentences.
points/pages.txt has the first words of those on DP-Bench's pages. Both are model-labelled.
"""

import re
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks import labelled
from benchmarks.meetings import ami, cue
from benchmarks.scoring import overlaps
from citestream.processors.analysis.answers.main_terms import main_terms
from citestream.processors.analysis.extractive.excerpts import excerpts
from citestream.processors.analysis.extractive.keypoints import key_points
from tests.support.samples import from_file, from_text

LABELS = Path(__file__).with_name("points")


def opens(openings):
    return lambda point: point.text.startswith(tuple(openings))


def written():
    _, *named = re.split(r"(?m)^\[(.*)\]\n", (LABELS / "written.txt").read_text())
    for name, text in zip(named[::2], named[1::2], strict=True):
        document = from_text(text.replace("^", "").replace("\n", "\n\n"), "written.md")
        yield name, document, opens(re.findall(r"\^(.{25})", text))


def pages():
    for line in (LABELS / "pages.txt").read_text().splitlines():
        number, openings = line.split(" ", 1)
        document = from_file(labelled.folder() / "dpbench" / f"{number}.pdf")
        yield "DP-Bench", document, opens(openings.split(" | "))


def contracts(part="test"):
    """A point is right if it is a labelled clause of any kind."""
    for name, own in (("CUAD", labelled.contracts(part)), ("ContractNLI", labelled.ndas(part))):
        for document, labels in own:
            spans = [span for label in labels.values() for span in label["spans"] if len(span) > 40]
            yield name, document, lambda point, spans=spans: overlaps(point.text, spans)


def meetings(part="test"):
    """A point is right if the minutes cite it for an action or a decision."""
    for document, labels in ami(part):
        cited = labels["actions"] | labels["decisions"]
        yield "AMI", document, lambda p, cited=cited: any(cue(s.block) in cited for s in p.pieces)


def main():
    counts = defaultdict(Counter)
    for source in (written, pages, contracts, meetings):
        for name, document, is_right in source():
            points = key_points(excerpts(document), find=main_terms)
            counts[name].update(sources=1, points=len(points), right=sum(map(is_right, points)))
    for name, own in counts.items():
        print(f"{name}, {own['sources']} sources: {own['right']} of {own['points']} are labelled")


if __name__ == "__main__":
    main()
