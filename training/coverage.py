"""Fit how likely a recalled passage is to answer its question.

python -m training.coverage
"""

from benchmarks.conversations import FITTED, conversation
from benchmarks.labelled import written
from citestream.processors.inference.embedding import embed
from citestream.processors.memory import coverage, passages
from citestream.processors.memory.entries import task_of
from citestream.processors.memory.likeness import WEIGHTS
from tests.support.memory import filed, found_for, indexed
from training.fitting import logistic


def read(index, question):
    """The id and text of each passage that recall looks at, and its signs unread and read."""
    found = found_for(index, question, meaning=True)
    asking = passages.Asking(question, coverage.speakers(found))
    for path, passage in coverage.to_read(found, question).items():
        if asking.is_about(passage):
            signs = asking.signs(passage)
            yield path, passage.text, (signs, {**signs, **asking.read(passage)[0]})


def of_conversation(name):
    """For each question, its passages' signs and whether they answer."""
    index, questions = conversation(name, long=False)
    for question, wanted in questions:
        yield [(signs, task_of(path) in wanted) for path, _, signs in read(index, question)]


def of_document(document, questions):
    index = indexed(filed("t", document, vector=embed))
    for question, label in questions:
        yield [(signs, states(text, label)) for _, text, signs in read(index, question)]


def states(text, label):
    words = label.casefold().removeprefix("yes:").removeprefix("no:")
    options = (one.split(";") for one in words.split("|") if one)
    return any(all(part.strip() in text.casefold() for part in parts) for parts in options)


def fit(questions):
    pairs, labels = zip(*(one for own in questions for one in own), strict=True)
    return [logistic(examples, labels) for examples in zip(*pairs, strict=True)]


def main():
    questions = [one for name in FITTED for one in of_conversation(name)]
    questions += [one for pair in written("train") for one in of_document(*pair)]
    for name, model in zip(passages.MODELS, fit(questions), strict=True):
        model.save(name, WEIGHTS)


if __name__ == "__main__":
    main()
