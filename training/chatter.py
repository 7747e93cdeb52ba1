"""List the terms that fill talk and tell nothing of its subject.

python -m training.chatter
"""

import json
from collections import Counter

from benchmarks.labelled import folder
from benchmarks.meetings import ami
from citestream.processors.analysis.extractive.keypoints import CHATTER
from citestream.processors.language.tokens import terms

#: A term must be so many times commoner in talk than in its minutes, which share its subject.
RATIO = 4
#: It must be this share of all the terms that are said.
LEAST = 0.001


def main():
    said, minuted = Counter(), Counter()
    for document, _ in ami("train"):
        said.update(term for block in document.blocks for term in terms(block.text))
        items = json.loads((folder() / "ami" / f"{document.id}.json").read_text())
        minuted.update(term for item in items for term in terms(item["text"]))
    shares = {term: count / said.total() for term, count in said.items() if len(term) > 1}
    idle = (
        term
        for term, share in shares.items()
        if share > max(LEAST, RATIO * minuted[term] / minuted.total())
    )
    CHATTER.write_text("".join(f"{term}\n" for term in sorted(idle)))


if __name__ == "__main__":
    main()
