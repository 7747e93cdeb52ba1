"""Fit the table models: which cell is meant, which operation, and how likely the result is right.

python -m training.tables
"""

import re
from decimal import Decimal

from benchmarks.labelled import table_lines, table_page
from benchmarks.scoring import holds, is_table_answer
from citestream.processors.analysis.answers.question import parse
from citestream.processors.analysis.answers.tables.grid import quantity
from citestream.processors.analysis.answers.tables.lookup import Tables, describe
from training.fitting import SEED, logistic
from training.records import lists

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
    """Whether a cell is the answer, or is in its derivation."""
    if question["answer_type"] == "arithmetic" or question["derivation"]:
        used = {Decimal(n.replace(",", "")) for n in re.findall(NUMBER, question["derivation"])}
        return (number := quantity(match.cell.text)) is not None and abs(number) in used
    return any(holds(match.cell.text, [_bare(label)]) for label in question["answer"])


def asked(lines):
    for group, line in enumerate(lines):
        for question in line["questions"]:
            yield group, line["read"], question, parse(question["question"])


def fit_cells(lines):
    features, used = [], []
    for group, tables, question, parsed in asked(lines):
        matches = tables.matches(parsed)
        marks = [is_used(match, question) for match in matches]
        if any(marks) and operation(question) in ("cell", "difference", "growth", "average"):
            features += [match.features for match in matches]
            used += marks
            # In a long report, the cells of other tables compete too.
            rivals = [
                m for other in lines[group - 3 : group] for m in other["read"].matches(parsed)
            ]
            rivals = [match for match in rivals if match.by_row][:6]
            features += [match.features for match in rivals]
            used += [False] * len(rivals)
    logistic(features, used).save("cells")


def fit_operations(lines):
    examples = [
        (describe(max(matches, key=lambda match: match.score)), operation(question), group)
        for group, tables, question, parsed in asked(lines)
        if (matches := tables.matches(parsed)) and question["answer_from"] != "text"
        # A figure that the text states, such as a rise, is no example of looking one up.
        if operation(question) != "cell"
        or not question["answer"]
        or any(is_used(m, question) for m in matches)
    ]
    features, operations, groups = zip(*examples, strict=True)
    logistic(features, operations, 3, groups, least=3, smallest=0.02).save("operations")


def readings(lines):
    """Signs, whether the reading was right, and a weight: as asked, and with its row taken out."""
    for group, tables, question, parsed in asked(lines):
        if reading := tables.read(parsed):
            right = is_table_answer(reading.result.value, question)
            yield reading.signs, right, 1.0, group
            gone = [match.cell.text for match in reading.result.cells]
            rest = [row for row in lines[group]["table"] if gone[0] not in map(_spaced, row)]
            if right and len(rest) < len(lines[group]["table"]):
                other = Tables([table_page(lines[group] | {"table": rest})]).read(parsed)
                if other and not is_table_answer(other.result.value, question):
                    yield other.signs, False, WITHOUT_ROW, group


def _spaced(cell):
    return " ".join(cell.split())


def main():
    lines = [*table_lines("train"), *lists(56, SEED)]
    lines = [line | {"read": Tables([table_page(line)])} for line in lines]
    examples = []
    for fold in range(FOLDS):
        rest = [line for n, line in enumerate(lines) if n % FOLDS != fold]
        fit_cells(rest)
        fit_operations(rest)
        examples += [(*one, (fold, group)) for *one, group in readings(lines[fold::FOLDS])]
    signs, right, weights, groups = zip(*examples, strict=True)
    logistic(signs, right, 2, groups, least=3, weights=weights).save("table_odds")
    fit_cells(lines)
    fit_operations(lines)


if __name__ == "__main__":
    main()
