"""Fit the map from a question to its kind of clause, and to what the clause then means.

python -m training.intents
"""

import random
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.labelled import articles, tables
from citestream.processors.analysis.answers import intents
from citestream.processors.analysis.answers.intents import DETAIL, NONE, IntentModels
from citestream.processors.analysis.answers.question import parse
from citestream.processors.inference import embedding
from citestream.processors.language.tokens import terms
from training.fitting import SEED, linear, logistic

FOLDS = 8
#: Words that a question may swap for each other, and still ask the same.
ALIKE = [
    ["agreement", "contract", "NDA", "deal", "document", "lease", "arrangement"],
    ["the supplier", "the customer", "the vendor", "the distributor", "the company", "a party"],
    ["the recipient", "the receiving party", "a party"],
    ["clause", "provision", "section"],
    ["licence", "license"],
    ["employees", "staff", "personnel"],
    ["Is there", "Does the contract have", "Does this agreement include", "Does it contain"],
]
ENDINGS = ["under this agreement", "in this contract", "according to the agreement", "here"]
#: Questions to make from a kind's name, each after its mark.
FORMS = [
    "+ Is there a {}?",
    "+ Does the agreement provide for any {}?",
    "What is the {}?",
    "What does the contract say about the {}?",
    "Find the {}.",
    "{}",
]
DETAIL_FORMS = [
    "What is the penalty for breaching the {}?",
    "Who pays the costs of the {}?",
    "Why was the {} agreed?",
    "Can the {} be changed or waived?",
    "Does the {} apply to subcontractors?",
    "Which countries does the {} cover?",
    "How often is the {} reviewed?",
    "Where must a letter about the {} be sent?",
    "What is the {} of the escrow account?",
    "Who must be told about the {}?",
]
embed = cache(embedding.embed)


class Example(NamedTuple):
    text: str
    label: str
    sense: str = "passage"
    """`yes` or `no` if that is the answer when the clause is there."""

    @property
    def is_polar(self):
        return self.sense != "passage"

    @property
    def is_whole(self):
        return self.label != NONE and not self.label.endswith(DETAIL)


def questions():
    """The questions that were written out, and those that are made from names."""
    rng = random.Random(SEED)
    written, made = [], []
    for line in Path(__file__).with_name("questions.txt").read_text().splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line.startswith("= "):
            forms = [*FORMS, *(f"~ {form}" for form in rng.sample(DETAIL_FORMS, 2))]
            made += [example(form.format(line[2:]), kind) for form in forms]
        elif line and not line.startswith("#"):
            written.append(example(line, kind))
    others = [q["question"] for _, asked in (*tables("train"), *articles("train")) for q in asked]
    made += [Example(text, NONE) for text in rng.sample(others, 400) if embed(text)]
    return written, made


def example(line, kind):
    mark, text = re.fullmatch(r"(?:([-+~]) )?(.*)", line).groups()
    label = kind + DETAIL if mark == DETAIL and kind != NONE else kind
    return Example(text, label, {"+": "yes", "-": "no"}.get(mark, "passage"))


@cache
def reworded(one):
    """The example, and a variant that keeps its filler words from counting."""
    rng = random.Random(f"{SEED} {one.text}")
    text = one.text
    for alike in ALIKE:
        text = re.sub(rf"\b(?:{'|'.join(alike)})\b", rng.choice(alike), text)
    if text == one.text or rng.random() < 0.2:
        text = f"{text.rstrip('?.')} {rng.choice(ENDINGS)}?"
    return one, one._replace(text=text)


def fit_kinds(written, made):
    varied = [variant for one in written for variant in reworded(one)] + made
    features = [intents.describe(one.text, embed(one.text)) for one in varied]
    kinds = logistic(features, [one.label for one in varied], 30, least=2, smallest=0.1)

    kept = written + [one for one in made if one.text.startswith("What is the") and one.is_whole]
    directions = [intents.direction(embed(one.text)) for one in kept]
    cosines = np.round(np.array([list(parts.values()) for parts in directions]).T * 128) / 128
    examples = linear(
        [one.label for one in kept], list(directions[0]), cosines, np.zeros(len(kept))
    )

    used = {
        (term, one.label)
        for one in varied
        for term in terms(f"{one.text} {intents.wanted_term(parse(one.text).wanted)}")
        if one.is_whole
    }
    # What many kinds are asked with, such as "agreement", is usual for all.
    spread = Counter(term for term, _ in used)
    names, labels = sorted(spread), [label for label in kinds.labels if not label.endswith(DETAIL)]
    usual = [[(t, k) in used or (spread[t] > 5 and t[0] != "0") for k in labels] for t in names]
    words = linear(labels, names, np.array(usual, float), np.zeros(len(labels)))
    return IntentModels(kinds, examples, words)


def fit_senses(examples):
    whole = [variant for one in examples if one.is_whole for variant in reworded(one)]
    features = [intents.describe_sense(one.text, one.label) for one in whole]
    return logistic(features, [one.sense for one in whole], 8, least=2)


def unseen(written, made):
    """Each written question, its kind, signs and senses, by models fitted without it."""
    for fold in range(FOLDS):
        rest = [one for n, one in enumerate(written) if n % FOLDS != fold]
        models, senses = fit_kinds(rest, made), fit_senses(rest + made)
        for one in written[fold::FOLDS]:
            kind, _, signs = models.nearest(one.text, embed(one.text))
            if kind != NONE:
                yield one, kind, signs, senses.shares(intents.describe_sense(one.text, kind))


def main():
    written, made = questions()
    tried = list(unseen(written, made))
    odds = logistic([signs for _, _, signs, _ in tried], [k == one.label for one, k, *_ in tried])
    models = fit_kinds(written, made)
    models.kinds.save("intents")
    models.examples.save("intent_examples")
    models.words.save("intent_words")
    odds.save("intent_odds")
    fit_senses(written + made).save("intent_senses")

    mapped = [(one, k, senses) for one, k, signs, senses in tried if odds.probability(signs) > 0.5]
    right = [(one, senses) for one, kind, senses in mapped if kind == one.label]
    meant = [
        sense == one.sense
        for one, senses in right
        for sense in ("yes", "no")
        if senses[sense] > intents.SURE_OF_SENSE
    ]
    print(f"{len(written)} unseen questions, {sum(one.is_whole for one in written)} with a kind.")
    print(f"{len(mapped)} were given a kind, {len(right)} rightly.")
    print(f"{len(meant)} were given yes or no, {sum(meant)} rightly.")


if __name__ == "__main__":
    main()
