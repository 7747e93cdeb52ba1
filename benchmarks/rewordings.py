"""How `question` fares when the same things are asked in other words, model-written.

python -m benchmarks.rewordings [--part train]

Every second wording is `test`. The others may be looked at to find kinds of failure.
"""

import argparse

from benchmarks import answers, labelled
from citestream.processors.analysis.answers.intents import NONE, intent
from training.intents import example


def _half(items, part):
    return items[part == "test" :: 2]


def wordings(part):
    """For each kind of clause, and for none, its questions."""
    found = {}
    for line in (labelled.QUESTIONS / "reworded.contracts").read_text().splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        else:
            found.setdefault(kind, []).append(example(line, kind))
    return {kind: _half(own, part) for kind, own in found.items()}


def contracts(part):
    asked = {kind: [one.text for one in own] for kind, own in wordings(part).items()}
    del asked[NONE]
    return answers.cuad("test", asked)


def tables(part, reworded=True):
    """A line has the number of a TAT-QA table, that of its question, and the new wording."""
    known = labelled.tables("test")
    for line in _half((labelled.QUESTIONS / "reworded.tables").read_text().splitlines(), part):
        table, number, text = line.split(" ", 2)
        document, questions = known[int(table)]
        case = answers.table_case(questions[int(number)])._replace(findable=True)
        yield document, [case._replace(text=text) if reworded else case]


def mapping(part):
    """How often a wording is taken for its own kind, and with the right one of yes and no."""
    asked = [(one, intent(one.text)) for own in wordings(part).values() for one in own]
    taken = [(one, meant) for one, meant in asked if meant and meant.is_meant]
    right = [(one, meant) for one, meant in taken if meant.kind == one.label]
    near = sum(one.label == NONE for one, _ in asked)
    misled = sum(one.label == NONE for one, _ in taken)
    senses = [meant.means == one.sense for one, meant in right if meant.means and one.is_polar]
    print(
        f"\nOf {len(asked) - near} wordings, {len(right)} got their kind and "
        f"{len(taken) - len(right) - misled} another. Of {len(senses)} given yes or no, "
        f"{sum(senses)} got the right one. Of {near} near misses, {misled} got a kind."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("test", "train"), default="test")
    part = parser.parse_args().part
    print(answers.HEADER)
    answers.measure("contracts", contracts(part))
    answers.measure("tables", tables(part))
    answers.measure("tables, as TAT-QA words them", tables(part, reworded=False))
    mapping(part)


if __name__ == "__main__":
    main()
