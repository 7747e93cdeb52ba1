"""Fit the table models: which cell is meant, which operation, and how likely the result is right.

python -m training.tables
"""

import random
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from benchmarks.labelled import (
    casual_wordings,
    contracts,
    filings,
    real,
    table_lines,
    table_page,
    written,
)
from benchmarks.scoring import holds, is_table_answer, is_written_answer
from citestream.processors.analysis.answers.question import Question
from citestream.processors.analysis.answers.sources import Sources
from citestream.processors.analysis.answers.tables.grid import quantity
from citestream.processors.analysis.answers.tables.lookup import Tables, likeliest
from citestream.processors.analysis.answers.tables.operations import describe
from training.fitting import SEED, logistic, ranking
from training.intents import questions
from training.records import accounts, lists

#: Our own questions are the only ones on sources with many tables.
WRITTEN_WEIGHT = 3
FOLDS = 3
#: What a question whose row was taken out weighs, beside one as it was asked.
WITHOUT_ROW = 0.3
NUMBER = r"\d[\d,]*(?:\.\d+)?"
SHAPES = {
    "difference": r"N-+N",
    "growth": r"N-+N/-?N(\*N)?|N/-?N-N(\*N)?",
    "average": r"N(\+-?N)+/N",
    "sum": r"N(\+-?N)+",
    "ratio": r"N/N(\*N)?",
}

OPENING = "(?:What|How much) (?:is|was|were|are) the"
OVER_YEARS = r"in (?:the )?(.+) (?:from|between) (\d{4}) (?:to|and) (\d{4})"
#: TAT-QA asks in a few set forms. These are other ways to ask the same.
REWORDINGS = {
    f"{OPENING} change {OVER_YEARS}": [
        "By how much did {} grow from {} to {}?",
        "How much did {} go up between {} and {}?",
        "How much did {} rise or fall from {} to {}?",
        "How far did {} move between {} and {}?",
        "How did {} change from {} to {}?",
        "How much did {} change between {} and {}?",
        "How much did {} go up or down from {} to {}?",
        "{} change, {} vs {}?",
        "By how much did {} go down from {} to {}?",
    ],
    f"{OPENING} percentage change {OVER_YEARS}": [
        "By what percent did {} grow from {} to {}?",
        "By what percentage did {} go up between {} and {}?",
        "What was the growth rate of {} from {} to {}?",
        "By what percent did {} drop from {} to {}?",
        "{} % change {} to {}?",
    ],
    OPENING + r" (?!change|average|percent|diff)(.+) (?:in|for) (\d{4})": [
        "What did {} come to in {}?",
        "Where did {} stand in {}?",
        "How big was {} back in {}?",
        "How large were {} during {}?",
        "How much went into {} in {}?",
        "How much came from {} in {}?",
        "How much did {} bring in during {}?",
        "How much {} was booked in {}?",
        "How much {} did they have in {}?",
        "What figure is shown for {} in {}?",
        "I need the {} figure for {}, what is it?",
        "{}, {}?",
    ],
}
#: Other words for an operation.
SYNONYMS = {
    r"\b(?:largest|highest)\b": ["biggest", "top", "greatest"],
    r"(?<=the )average\b": ["mean", "average"],
    r"^What (?:is|was) the sum of\b": ["Add up", "What do you get by adding", "Combined"],
}
#: What a question weighs in other words, beside itself.
REWORDED = 0.5


def reworded(text, rng):
    """The question in one other wording, if it has a set form."""
    for form, others in REWORDINGS.items():
        if parts := re.fullmatch(form, text.rstrip("? ")):
            return [rng.choice(others).format(*parts.groups())]
    for form, others in SYNONYMS.items():
        if (other := re.sub(form, rng.choice(others), text)) != text:
            return [other]
    return []


def operation(question):
    """What TAT-QA's derivation does, or `other`."""
    text, kind = question["question"].lower(), question["answer_type"]
    if "operation" in question:
        return question["operation"]
    if kind == "arithmetic":
        shape = re.sub(r"[^N+*/-]", "", re.sub(NUMBER, "N", question["derivation"].lower()))
        name = next((n for n, form in SHAPES.items() if re.fullmatch(f"-?(?:{form})", shape)), None)
        return "share" if name == "ratio" and question["scale"] == "percent" else name or "other"
    if re.search(r"\bwhich\b|what year", text) and " than " not in text and kind == "span":
        if re.search(r"\b(?:larg|high|great|bigg)e(?:r|st)\b|\bmost\b|\bmore\b", text):
            return "most"
        if re.search(r"\b(?:low|small)e(?:r|st)\b|\bleast\b", text):
            return "least"
    figures = kind != "count" and all(quantity(_bare(a)) is not None for a in question["answer"])
    named = kind == "span" and question["answer_from"] == "table" and text.startswith("who")
    return "cell" if figures or named else "other"


def _bare(label):
    return re.sub(r" ?(?:thousand|million|billion)s?\W*$", "", label.strip())


def is_used(match, question):
    if question["answer_type"] == "arithmetic" or question["derivation"]:
        used = {Decimal(n.replace(",", "")) for n in re.findall(NUMBER, question["derivation"])}
        return (number := quantity(match.cell.text)) is not None and abs(number) in used
    return any(holds(match.cell.text, [_bare(label)]) for label in question["answer"])


class Case(NamedTuple):
    tables: Tables
    question: Question
    is_used: Callable
    """Whether a cell is the answer, or is in its derivation."""
    is_right: Callable
    operation: str | None
    """None where it is not labelled."""
    weight: float
    group: int
    """Cases of one group are never in different folds."""


def cases():
    rng = random.Random(SEED)
    for group, line in enumerate([*table_lines("train"), *lists(60, SEED), *accounts(24, SEED)]):
        sources = Sources([table_page(line)])
        tables, parse = sources.tables, sources.parse
        for number, one in enumerate(line["questions"]):
            tests = partial(is_used, question=one), partial(is_table_answer, question=one)
            known = operation(one) if one["answer_from"] != "text" else None
            yield Case(tables, parse(one["question"]), *tests, known, 1, group)
            if casual := casual_wordings().get((group, number)):
                yield Case(tables, parse(casual), *tests, known, 1, group)
            for text in reworded(one["question"], rng) if known else ():
                yield Case(tables, parse(text), *tests, known, REWORDED, group)
    rng, usual = random.Random(SEED), [one.text for one in questions()[0]]
    # The signature lines and addresses of a contract answer no question about its clauses.
    unanswered = [
        (document, [(text, "") for text in rng.sample(usual, 25)])
        for document, _ in contracts("train", most=24)
    ]
    for document, asked in (*filings("train"), *real("train"), *written("train"), *unanswered):
        sources = Sources([document])
        for group, (text, label) in enumerate(asked, 1000):
            is_right = partial(_is_labelled, label)
            tests = partial(_holds_label, label), is_right
            yield Case(sources.tables, sources.parse(text), *tests, None, WRITTEN_WEIGHT, group)


def _is_labelled(label, value):
    return is_written_answer(value, "", label)


def _holds_label(label, match):
    return _is_labelled(label, match.cell.text)


def fit_cells(cases):
    choices = []
    for case in cases:
        matches = case.tables.matches(case.question)
        marks = list(map(case.is_used, matches))
        if any(marks) and case.operation in (None, "cell", "difference", "growth", "average"):
            choices.append(([match.features for match in matches], marks, case.weight))
    ranking(choices).save("cells")


def fit_operations(cases):
    made_up = len(table_lines("train"))
    examples = [
        (describe(likeliest(matches)[0]), case.operation, case.group)
        for case in cases
        if case.operation and (matches := case.tables.matches(case.question))
        # A figure that the text states, such as a rise, is no example of looking one up.
        if case.operation != "cell" or case.group >= made_up or case.is_used(likeliest(matches)[0])
    ]
    features, operations, groups = zip(*examples, strict=True)
    logistic(features, operations, 3, groups, least=3, smallest=0.02).save("operations")


def readings(case):
    """Signs, whether the reading was right, and a weight: as asked, and without the right rows."""
    matches = case.tables.matches(case.question)
    found = [(one, _is_exact(case, one.result)) for one in case.tables.read(matches)]
    yield from ((one.signs, right, case.weight) for one, right in found)
    if used := {one.result.cells[0].cell.text.strip("$() ") for one, right in found if right}:
        gone = {match.row for match in matches if match.cell.text.strip("$() ") in used}
        for one in case.tables.read([match for match in matches if match.row not in gone]):
            if not case.is_right(one.result.value):
                yield one.signs, False, case.weight * WITHOUT_ROW


def _is_exact(case, result):
    """The scoring allows a few spare words, but a cell that was not asked for is a fault."""
    parts = result.value.split("; ") if result.operation == "cell" else []
    return case.is_right(result.value) and not (len(parts) > 1 and any(map(case.is_right, parts)))


def main(unseen=()):
    """`unseen` has the numbers of TAT-QA's tables that are left out."""
    known, examples = [case for case in cases() if case.group not in unseen], []
    for fold in range(FOLDS):
        rest = [case for case in known if case.group % FOLDS != fold]
        fit_cells(rest)
        fit_operations(rest)
        unseen = [case for case in known if case.group % FOLDS == fold]
        examples += [(*one, case.group) for case in unseen for one in readings(case)]
    signs, right, weights, groups = zip(*examples, strict=True)
    logistic(signs, right, 1.5, groups, least=4, weights=weights).save("table_odds")
    fit_cells(known)
    fit_operations(known)


if __name__ == "__main__":
    main()
