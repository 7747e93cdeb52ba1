"""Fit the decisions on whether the reader's words, or a yes or no, answer a question.

python -m training.prose
"""

import random
from functools import partial

from benchmarks import labelled
from benchmarks.scoring import holds, is_table_answer, is_written_answer, overlaps
from citestream.processors.analysis.answers import prose, yes_no
from citestream.processors.analysis.answers.question import parse
from citestream.processors.analysis.answers.sources import SETTLED, Sources
from citestream.processors.analysis.answers.tables.lookup import Tables
from training.fitting import SEED, logistic
from training.intents import questions

#: Our own documents are the most like users', and the fewest.
WRITTEN_WEIGHT = 3


def spans():
    """Each document with its questions, tests of a reading, and their weight."""
    for document, asked in labelled.articles("train"):
        yield document, [(one["question"], partial(_is_span, one["answers"])) for one in asked], 1
    for document, asked in labelled.tables("train"):
        yield document, [(one["question"], partial(_is_tabled, one)) for one in asked], 1
    for document, asked in labelled.written("train"):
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


def _is_span(labels, reading):
    return any(holds(reading.value or "", [label]) for label in labels)


def _is_tabled(question, reading):
    return is_table_answer(reading.value or "", question)


def _is_written(label, reading):
    return is_written_answer(reading.value, reading.excerpt.statement, label)


def _is_clause(example, label, reading):
    agrees = (reading.value == example.sense) == (label["choice"] == "Entailment")
    return overlaps(reading.excerpt.text, label["spans"]) and (reading.value is None or agrees)


def examples():
    """For each way of answering: signs, whether the reading was right, and its weight."""
    found = {prose: [], yes_no: []}
    for document, asked, weight in (*spans(), *clauses()):
        sources, tables = Sources([document]), Tables([document])
        for text, is_right in asked:
            question = parse(text)
            way = yes_no if question.wanted == "yes-no" else prose
            tabled = tables.answer(question)
            if not tabled or tabled.confidence < SETTLED:
                readings = way.readings(question, sources.index, sources.look(question))
                found[way] += [(one.signs, is_right(one), weight) for one in readings]
    return found


def main():
    found = examples()
    for way, name, strength in ((prose, "prose_odds", 1), (yes_no, "yes_no_odds", 0.5)):
        signs, right, weights = zip(*found[way], strict=True)
        logistic(signs, right, strength, weights=weights).save(name)


if __name__ == "__main__":
    main()
