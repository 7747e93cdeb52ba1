"""Fit the last step, from an answer's odds to the confidence that it is given with.

python -m training.confidence
"""

from contextlib import contextmanager

from benchmarks import answers, labelled
from citestream.processors.analysis.answers.confidence import signs
from citestream.processors.analysis.answers.linear import WEIGHTS, load
from citestream.processors.analysis.answers.sources import Sources
from training import prose, tables
from training.fitting import logistic

#: One question in so many is asked, so that the large sets do not set the slope for all.
SETS = {answers.squad: 5, answers.written: 1, answers.real: 1, answers.filings: 1}
#: One of TAT-QA's tables in so many is asked.
TABLES = 2


@contextmanager
def fitted_without(unseen):
    """The models are right more often on tables that they saw, which would inflate confidence."""
    shipped = {path: path.read_bytes() for path in WEIGHTS.glob("*.npz")}
    try:
        tables.main(unseen)
        prose.main(unseen)
        yield
    finally:
        for path, data in shipped.items():
            path.write_bytes(data)
        load.cache_clear()


def examples():
    asked = [(d, own[::every]) for source, every in SETS.items() for d, own in source("train")]
    for document, cases in (*asked, *answers.real("calibration")):
        yield from _given(document, cases)
    tabled = list(labelled.tables_in_both_wordings())
    with fitted_without(range(0, len(tabled), TABLES)):
        for document, questions in tabled[::TABLES]:
            yield from _given(document, map(answers.table_case, questions))


def _given(document, cases):
    sources = Sources([document])
    for case in cases:
        question = sources.parse(case.text)
        best, _ = sources.weigh(question)
        if best and best.is_given and best.way != "clause":
            given = {"value": best.value, "answer": best.finding.statement}
            yield signs(best, question.genre, sources.size), case.is_right(given)


def main():
    logistic(*zip(*examples(), strict=True), strength=1).save("confidence")


if __name__ == "__main__":
    main()
