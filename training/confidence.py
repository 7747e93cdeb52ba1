"""Fit the last step, from an answer's odds to the confidence that it is given with.

python -m training.confidence
"""

from benchmarks import answers
from citestream.processors.analysis.answers.confidence import signs
from citestream.processors.analysis.answers.sources import Sources
from training.fitting import logistic

#: One question in so many is asked, so that the large sets do not set the slope for all.
SETS = {answers.tatqa: 2, answers.squad: 5, answers.written: 1, answers.real: 1, answers.filings: 1}


def examples():
    asked = [(d, own[::every]) for source, every in SETS.items() for d, own in source("train")]
    for document, cases in (*asked, *answers.real("calibration")):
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
