"""Fit the last step, from an answer's odds to the confidence that it is given with.

python -m training.confidence
"""

from benchmarks import answers
from citestream.processors.analysis.answers.confidence import signs
from citestream.processors.analysis.answers.sources import Sources
from training.fitting import logistic

SETS = (answers.tatqa, answers.squad, answers.written, answers.real, answers.filings)


def examples():
    for document, cases in (pair for source in SETS for pair in source("train")):
        sources = Sources([document])
        for case in cases:
            question = sources.parse(case.text)
            best, _ = sources.weigh(question)
            if best and best.is_given and best.way != "clause":
                given = {"value": best.value, "answer": best.finding.statement}
                yield signs(best, question.genre), case.is_right(given)


def main():
    logistic(*zip(*examples(), strict=True), strength=1).save("confidence")


if __name__ == "__main__":
    main()
