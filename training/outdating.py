"""Fit whether a later sentence takes the place of an earlier one.

python -m training.outdating
"""

from itertools import product

from benchmarks.conversations import FITTED, FRIENDS, read
from benchmarks.facts import matters
from citestream.processors.language.sentences import split
from citestream.processors.memory import outdating
from citestream.processors.memory.changes import may_announce
from citestream.processors.memory.likeness import WEIGHTS
from citestream.processors.memory.outdating import Pair
from citestream.processors.memory.query_terms import as_question, asked, held
from training.fitting import logistic

#: Of the changes to other matters, one in so many is taken, since they are easy.
OTHERS = 12


def of_matters(found):
    for matter in found:
        others = [text for one in found if one is not matter for text in one["later"]]
        for n, earlier in enumerate(matter["said"]):
            laters = matter["later"] + matter["unchanged"] + matter["beside"] + others[n::OTHERS]
            for question, later in product((matter["asked"] * 2)[n : n + 2], laters):
                yield Pair(as_question(question), earlier, later), later in matter["later"]


def of_conversation(name):
    """Friends announce much, and next to none of it undoes what a question asks about."""
    turns, questions = read(name)
    places = {label: n for n, (*_, label) in enumerate(turns)}
    said = [text.partition(": ")[::2] for _, text, _ in turns]
    for question, labels in (one for one in questions if len(one[1]) == 1):
        speaker, text = said[n := places[labels[0]]]
        earlier = max(sentences(text), key=lambda one: len(asked(question) & set(held(one))))
        laters = (one for by, text in said[n + 1 :] if by == speaker for one in sentences(text))
        pairs = [Pair(question, earlier, one) for one in laters if may_announce(one)]
        yield from ((one, False) for one in sorted(pairs, key=Pair.nearness)[-2:])


def sentences(text):
    return [text[start:end] for start, end in split(text, "paragraph")]


def labelled():
    pairs = [one for name in FITTED if name in FRIENDS for one in of_conversation(name)]
    pairs += of_matters(list(matters("fitted")))
    return [(one, is_change) for one, is_change in pairs if one.nearness() >= outdating.NEAR]


def fit(pairs):
    """The model of each step. The later ones are fitted on the pairs that the first may pass."""
    rows = [(one, {}, is_change) for one, is_change in pairs]
    for name in outdating.STEPS:
        rows = [(one, signs | getattr(one, name)(), is_change) for one, signs, is_change in rows]
        model = logistic([signs for _, signs, _ in rows], [is_change for *_, is_change in rows])
        if name == outdating.STEPS[0]:
            rows = [row for row in rows if model.probability(row[1]) >= outdating.WORTH_READING / 2]
        yield name, model


def main():
    for name, model in fit(labelled()):
        model.save(name, WEIGHTS)


if __name__ == "__main__":
    main()
