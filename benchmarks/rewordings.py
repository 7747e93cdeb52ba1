"""How `question` fares when the same things are asked in other words, model-written.

python -m benchmarks.rewordings [--part train] [reworded]

Every second wording is `test`. The others may be looked at to find kinds of failure. Keywords are
left out of the scores, as they get a ranked passage that claims no confidence.
"""

import argparse

from benchmarks import answers, labelled
from citestream.processors.analysis.answers.intents import NONE, intent
from citestream.processors.analysis.answers.question import is_question, parse
from training.intents import example


def _half(items, part):
    return items[part == "test" :: 2]


def wordings(name, part):
    """For each kind of clause, and for none, its questions."""
    found = {}
    for line in (labelled.QUESTIONS / f"{name}.contracts").read_text().splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        else:
            found.setdefault(kind, []).append(example(line, kind))
    return {
        k: [one for one in _half(own, part) if is_question(one.text)] for k, own in found.items()
    }


def contracts(name, part):
    asked = {kind: [one.text for one in own] for kind, own in wordings(name, part).items()}
    asked.pop(NONE, None)
    return answers.cuad("test", asked)


def tables(name, part, reworded=True):
    """A line has the number of a TAT-QA table, that of its question, and the new wording."""
    known = labelled.tables("test")
    for line in _half((labelled.QUESTIONS / f"{name}.tables").read_text().splitlines(), part):
        table, number, text = line.split(" ", 2)
        document, questions = known[int(table)]
        case = answers.table_case(questions[int(number)])
        if is_question(text):
            yield document, [case._replace(text=text) if reworded else case]


def mapping(name, part):
    """How often a wording is taken for its own kind, and with the right one of yes and no."""
    asked = [
        (one, intent(parse(one.text).asking))
        for own in wordings(name, part).values()
        for one in own
    ]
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
    parser.add_argument("set", nargs="?", choices=("casual", "reworded"), default="casual")
    arguments = parser.parse_args()
    chosen = arguments.set, arguments.part
    print(answers.HEADER)
    answers.measure("contracts", contracts(*chosen))
    answers.measure("tables", tables(*chosen))
    answers.measure("tables, as TAT-QA words them", tables(*chosen, reworded=False))
    if arguments.set == "reworded":  # Only these have near misses, and marks for yes and no.
        mapping(*chosen)


if __name__ == "__main__":
    main()
