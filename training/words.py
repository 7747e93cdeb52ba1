"""List English stems and names, so that a rare word in a question is not taken for a slip.

python -m training.words [LIST]

LIST has a word on each line. The default is that of Debian's `wamerican-large` 2020.12.07.
"""

import argparse
from pathlib import Path

import numpy as np

from citestream.processors.analysis.answers.spelling import FILE
from citestream.processors.language.tokens import word_stems

SCOWL = Path("/usr/share/dict/american-english-large")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", nargs="?", type=Path, default=SCOWL)
    listed = parser.parse_args().list.read_text().split()
    words = [word for word in listed if word.isascii() and word.isalpha()]
    names = [word.lower() for word in words if word.istitle()]
    np.savez_compressed(FILE, stems=_packed(word_stems(" ".join(words))), names=_packed(names))


def _packed(words):
    return np.bytes_(" ".join(sorted(set(words))))


if __name__ == "__main__":
    main()
