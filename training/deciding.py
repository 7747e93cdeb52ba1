"""Fit how likely a turn is to answer a question, after each step of reading it.

python -m training.deciding
"""

import re

from benchmarks.conversations import FITTED, FOLDER, conversation, misattributed
from benchmarks.facts import matters
from benchmarks.labelled import written
from citestream.processors.inference.embedding import embed
from citestream.processors.language.tokens import terms
from citestream.processors.memory import deciding
from citestream.processors.memory.coverage import Grounds
from citestream.processors.memory.entries import task_of
from citestream.processors.memory.likeness import WEIGHTS
from citestream.processors.memory.passages import Asking, Passage
from citestream.processors.memory.query_terms import as_question
from tests.support.memory import filed, indexed, sought
from training.fitting import logistic

#: One question in so many is asked about the wrong friend too, and one as keywords.
MISTAKEN, AS_KEYWORDS = 5, 8
#: A step is fitted on the passages to which the one before gives these chances.
LEAST = 0, 0.01, 0.05, 0.08
DECLINES = (FOLDER / "facts" / "declines.txt").read_text().splitlines()


def of_conversation(name):
    """Each question, with the passages that are read for it and whether they answer."""
    index, questions = conversation(name, long=False)
    mistaken = [(text, set()) for text, _ in misattributed(name, questions)[::MISTAKEN]]
    keywords = [(keywords_of(text), wanted) for text, wanted in questions[::AS_KEYWORDS]]
    for question, wanted in questions + mistaken + keywords:
        said = Grounds.of(*sought(index, question, meaning=True)).said
        yield question, {one: task_of(path) in wanted for one, path in said.items()}


def keywords_of(question):
    return " ".join(word for word in question.rstrip("?").split() if terms(word) or word == "my")


def of_matter(matter):
    passages = {Passage(text): True for text in matter["said"] + matter["later"]}
    passages |= {Passage(text): False for text in matter["beside"]}
    for question in matter["asked"]:
        prompt = re.sub(r"\bI\b", "you", as_question(question).replace("my ", "your "))
        # The same question always meets the same one.
        decline = DECLINES[len(question) % len(DECLINES)]
        replies = {Passage(text, before=prompt): True for text in matter["replied"]}
        yield question, passages | replies | {Passage(decline, before=prompt): False}


def of_document(document, questions):
    index = indexed(filed("t", document, vector=embed))
    for question, label in questions:
        read = Grounds.of(*sought(index, question, meaning=True)).written
        yield question, {one: states(one.text, label) for one in read}


def states(text, label):
    words = label.casefold().removeprefix("yes:").removeprefix("no:")
    options = (one.split(";") for one in words.split("|") if one)
    return any(all(part.strip() in text.casefold() for part in parts) for parts in options)


def fit(questions):
    """The model of each step."""
    askings = [(Asking(as_question(text), own), own) for text, own in questions]
    rows = [
        (a, one, is_right) for a, own in askings for one, is_right in own.items() if a.is_about(one)
    ]
    chances = [1] * len(rows)
    for name, least in zip(deciding.STEPS, LEAST, strict=True):
        step, is_read = getattr(deciding, name), name in deciding.STEPS[2:]
        rows = [
            (asking, step(asking, one), is_right)
            for (asking, one, is_right), chance in zip(rows, chances, strict=True)
            if chance >= least and not (is_read and asking.is_yes_no)
        ]
        model = logistic([one.signs for _, one, _ in rows], [is_right for *_, is_right in rows])
        chances = [model.probability(one.signs) for _, one, _ in rows]
        yield name, model


def labelled():
    questions = [one for name in FITTED for one in of_conversation(name)]
    questions += [one for matter in matters("fitted") for one in of_matter(matter)]
    return questions + [one for pair in written("train") for one in of_document(*pair)]


def main():
    for name, model in fit(labelled()):
        model.save(name, WEIGHTS)


if __name__ == "__main__":
    main()
