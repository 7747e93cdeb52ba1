"""Fit the models that tell what a rule in plain words asks for, and whether a contract has it.

CITESTREAM_BENCHMARKS=benchmarks python -m training.rules

Run it again after training.clauses.
"""

import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.labelled import contracts, ndas
from citestream.processors.analysis.answers.clauses import Clause, describe, standings
from citestream.processors.analysis.answers.linear import load
from citestream.processors.analysis.extractive.excerpts import excerpts
from citestream.processors.analysis.extractive.ranking import ExcerptIndex
from citestream.processors.analysis.review import plain, provisions
from citestream.processors.language.tokens import terms
from tests.support.analysis import document
from training import clauses
from training.fitting import SEED, linear, logistic, matrix

STANCES = {"+": "wants", "-": "bars", "!": "opposite", "~": "detail", "?": "detail"}
DENIED = "x"
FRAMES = {
    "wants": [
        *("The agreement must contain {}.", "The contract should include {}.", "There must be {}."),
        *("It needs to have {}.", "The document has to provide for {}.", "We require {}."),
        *("Must have {}", "The NDA must not lack {}.", "Check for {}.", "{} is required."),
    ],
    "bars": [
        *("The agreement must not contain {}.", "The contract should not include {}.", "No {}"),
        *("There must be no {}.", "It may not have {}.", "We do not accept {}.", "Reject {}."),
        *("The document must be free of {}.", "{} is not allowed.", "Must not have {}"),
    ],
}
#: A word is usual for every provision if the plain rules on this many use it.
COMMON = 4
FOLDS = 8
#: How many of the commercial contracts the entailment model reads, beside all the NDAs.
READ = 12


class Example(NamedTuple):
    text: str
    key: str
    stance: str


class Found(NamedTuple):
    provision: provisions.Provision
    clauses: list[Clause]
    state: str
    index: ExcerptIndex | None


def examples(path):
    chance, key = random.Random(SEED), None
    for line in path.read_text().splitlines():
        if line.startswith("["):
            key = line.strip("[]")
        elif line.startswith("="):
            for stance, frames in FRAMES.items():
                for frame in chance.sample(frames, 3):
                    name = line[2:].removeprefix("a ").removeprefix("an ")
                    text = frame.format(name if "no {}" in frame.lower() else line[2:])
                    yield Example(text[0].upper() + text[1:], key, stance)
        elif line[:1] in (*STANCES, DENIED):
            yield Example(line[2:], key, STANCES.get(line[0], DENIED))


def vocabulary(rows):
    """The terms of each provision's plain rules."""
    known = provisions.provisions()
    used = {key: set(terms(provision.sense)) for key, provision in known.items()}
    for row in rows:
        if row.stance != "detail":
            used[row.key].update(terms(provisions.statement(row.text)))
    counts = Counter(term for own in used.values() for term in own)
    names = sorted(counts)
    weights = [[name in own or counts[name] >= COMMON for own in used.values()] for name in names]
    return linear(used, names, np.array(weights, float), np.zeros(len(used)))


def fit_provisions(rows):
    return logistic([provisions.describe(row.text) for row in rows], [row.key for row in rows], 30)


def fit(rows):
    """The stances are fitted on what the other models make of rules that they have not seen."""
    described, stances = [], []
    for fold in range(FOLDS):
        others = [row for n, row in enumerate(rows) if n % FOLDS != fold]
        models = provisions.RuleModels(fit_provisions(others), None, vocabulary(others))
        for row in rows[fold::FOLDS]:
            for key, share in models.candidates(row.text).items():
                described.append(provisions.describe_stance(row.text, key, share, models.words))
                stances.append(row.stance if key == row.key else "detail")
    fitted = fit_provisions(rows), logistic(described, stances, 10), vocabulary(rows)
    return provisions.RuleModels(*fitted)


def unseen_clauses():
    """Each document's best clauses of each kind, by finders that were fitted without it."""
    features, groups, labels = clauses.examples()
    rows, _ = matrix(features, groups, clauses.LEAST_DOCUMENTS)
    logits, odds = clauses.unseen_logits(rows, labels, groups), load("clause_odds")
    known = {provision.finder: provision for provision in provisions.provisions().values()}
    for group, (source, labelled) in enumerate([*contracts("train"), *ndas("train")]):
        outline = excerpts(source)
        scored, own = [excerpt for excerpt, _ in describe(outline)], logits[groups == group]
        index = ExcerptIndex(outline) if group < READ or group >= len(contracts("train")) else None
        for finder in (finder for finder in known if finder in labelled):
            best = standings(finder, own[:, clauses.KINDS.index(finder)], plain.POOL)
            found = [Clause(scored[place], odds.probability(standing)) for place, standing in best]
            yield Found(known[finder], found, state(finder, labelled[finder]), index)


def state(finder, label):
    if not label["spans"]:
        return "absent"
    # ContractNLI asks if the definition is narrow. Our provision is that it is broad.
    is_usual = (label.get("choice") == "Contradiction") == (finder == "confidential-definition")
    return "usual" if is_usual else "opposite"


def denials(rows):
    """A finder may be sure of such a clause, as it has all the words of the usual one."""
    for row in rows:
        outline = excerpts(document(row.text))
        for probability in (0.5, 0.95):
            found = [Clause(outline[0], probability)]
            yield Found(provisions.provisions()[row.key], found, "opposite", ExcerptIndex(outline))


def presence_of(one):
    return plain.describe_presence(one.provision.finder, one.clauses)


def state_of(one, presence):
    read = plain.candidates(one.provision, one.clauses, one.index)
    return plain.describe_state(one.provision, float(presence.logits(presence_of(one))[0]), read)


def main():
    rows = list(examples(Path(__file__).with_suffix(".txt")))
    unseen = list(unseen_clauses())
    presence = logistic([presence_of(one) for one in unseen], [o.state != "absent" for o in unseen])
    read = [one for one in unseen if one.index]
    read += denials(row for row in rows if row.stance == DENIED)
    states = logistic([state_of(one, presence) for one in read], [o.state for o in read], 0.7)
    models = vars(fit([row for row in rows if row.stance != DENIED]))
    for name, model in (models | {"presence": presence, "states": states}).items():
        model.save(str(provisions.WEIGHTS / name))


if __name__ == "__main__":
    main()
