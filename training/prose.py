"""Fit the decisions on whether a sentence answers, which of its words do, and on yes or no.

python -m training.prose
"""

import random
from functools import partial

from benchmarks import labelled
from benchmarks.scoring import holds, is_table_answer, is_written_answer, overlaps
from citestream.processors.analysis.answers import prose, yes_no
from citestream.processors.analysis.answers.sources import SETTLED, Sources
from training.fitting import SEED, logistic
from training.intents import questions

#: Our own questions are the most like users', and the fewest.
WRITTEN_WEIGHT = 2
#: Chosen by cross-validation over the documents.
STRENGTHS = {"prose_odds": 0.1, "spans": 0.15, "yes_no_odds": 0.5}


def spans(unseen):
    """Each document with its questions, tests of a value and its sentence, and their weight."""
    for document, asked in labelled.articles("train"):
        yield document, [(one["question"], partial(_is_span, one["answers"])) for one in asked], 1
    for number, (document, asked) in enumerate(labelled.tables_in_both_wordings()):
        if number not in unseen:
            yield document, [(one["question"], partial(_is_tabled, one)) for one in asked], 1
    for source in (labelled.written, labelled.real, labelled.filings):
        for document, asked in source("train"):
            tests = [(text, partial(_is_written, label)) for text, label in asked]
            yield document, tests, WRITTEN_WEIGHT


def clauses():
    """Questions of yes or no on NDAs, as if no clause finder knew their kind."""
    rng = random.Random(SEED)
    polar = [one for one in questions()[0] if one.sense != "passage"]
    for document, labels in labelled.ndas("train"):
        asked = rng.sample([one for one in polar if one.label in labels], 7)
        yield (
            document,
            [(one.text, partial(_is_clause, one, labels[one.label])) for one in asked],
            0.5,
        )


def _is_span(labels, value, excerpt):
    return any(holds(value or excerpt.statement, [label]) for label in labels)


def _is_tabled(question, value, excerpt):
    return is_table_answer(value or excerpt.statement, question)


def _is_written(label, value, excerpt):
    return is_written_answer(value, excerpt.statement, label)


def _is_clause(example, label, value, excerpt):
    agrees = (value == example.sense) == (label["choice"] == "Entailment")
    return overlaps(excerpt.text, label["spans"]) and (value is None or agrees)


def examples(unseen=()):
    """For each model: signs, whether the reading was right, its weight, and its document."""
    found = {name: [] for name in STRENGTHS}
    for group, (document, asked, weight) in enumerate((*spans(unseen), *clauses())):
        sources = Sources([document])
        for text, is_right in asked:
            question = sources.parse(text)
            tabled = sources.tables.answer(question)
            if not tabled or tabled.confidence < SETTLED:
                for name, signs, right in _judged(question, sources, is_right):
                    found[name].append((signs, right, weight, group))
    return found


def _judged(question, sources, is_right):
    hits = sources.look(question)
    if question.wanted == "yes-no":
        for one in yes_no.readings(question, sources.index, hits):
            yield "yes_no_odds", one.signs, is_right(one.value, one.excerpt)
        return
    for one in prose.readings(question, sources.index, hits):
        rights = [is_right(form.value, one.excerpt) for form in one.forms]
        yield "prose_odds", one.signs, any(rights)
        for form, right in zip(one.forms, rights, strict=True) if any(rights) else ():
            yield "spans", form.signs, right


def main(unseen=()):
    """`unseen` has the numbers of TAT-QA's tables that are left out."""
    for name, found in examples(unseen).items():
        signs, right, weights, groups = zip(*found, strict=True)
        logistic(signs, right, STRENGTHS[name], groups, least=2, weights=weights).save(name)


if __name__ == "__main__":
    main()
