"""Made-up tables with questions in TAT-QA's form, which has few lists and few wordings."""

import random
import re

PEOPLE = "Ana Ruiz, Tom Beck, Li Wei, Sara Okoye, Jon Dahl, Mia Conti, Raj Nair, Eva Novak"
PLACES = "Leeds, Porto, Graz, Lyon, Turku, Gdansk, Cork, Bari"
#: What each list is of, and its rows' names.
SUBJECTS = {
    "Employee": PEOPLE,
    "Branch": PLACES,
    "Product": "Steel shelf, Oak desk, Desk lamp, Floor lamp, Pine chair, Wall clock, Door mat",
    "Supplier": "Norda Ltd, Kestrel Foods, Almar GmbH, Brightway, Tolvo Oy, Hale & Sons",
    "Project": "Atlas, Beacon, Cedar, Delta, Ember, Fjord",
    "Plan": "Basic, Standard, Premium, Family, Student",
    "Order": "A-1041, A-1042, B-2210, B-2214, C-3007, C-3100",
}
#: Each column, how it is filled, and ways to ask for it besides "What is the ... of ...?".
FIELDS = {
    "Price": ("£{}", ["How much does {} cost?", "How much is {}?", "What does {} cost?"]),
    "Cost": ("${}", ["How much does {} cost?"]),
    "Weight (kg)": ("{}", ["How much does {} weigh?"]),
    "Units sold": ("{}", ["How many units did {} sell?"]),
    "Stock": ("{}", ["How many of {} are in stock?"]),
    "Hours": ("{}", ["How many hours does {} have?", "How many hours are listed for {}?"]),
    "Amount due": ("{}.50", ["How much is due from {}?"]),
    "Monthly fee": ("€{}", ["What monthly fee applies to {}?"]),
    "Annual fee": ("€{}", ["How much is the annual fee for {}?"]),
    "Score": ("{}", ["What score did {} get?", "What score does {} achieve?"]),
    "Lead time": ("{} days", ["How long is the lead time for {}?"]),
    "Start date": ("{} March", ["When does {} start?"]),
    "Owner": (PEOPLE, ["Who is the owner of {}?", "Who owns {}?"]),
    "City": (PLACES, ["In which city is {}?"]),
    "Role": ("treasurer, site manager, lead designer, safety officer", []),
    "Status": ("open, closed, on hold, late", ["What status does {} have?"]),
}
FORMS = ["What is the {0} of {1}?", "What is the {0} for {1}?", "What was {1}'s {0}?"]
LINES = """rent, wages, fuel, postage, licence income, freight, grants, donations, travel, repairs,
    subscriptions, royalties, net income, operating profit, headcount"""
#: Ways to ask for each operation on a line, in an earlier year and a later one.
WORDINGS = {
    "cell": [
        "What did {0} amount to in {1}?",
        "How much did {0} come to in {1}?",
        "How much was spent on {0} in {1}?",
        "How high was {0} in {1}?",
        "Give the figure for {0} in {1}.",
        "How much did the company make from {0} during {1}?",
        "What did {0} end up at in {1}?",
        "How much went into {0} in {1}?",
        "How much {0} did they report for {1}?",
        "What was {0} worth in {1}?",
    ],
    "difference": [
        "By how much did {0} change from {1} to {2}?",
        "By how much did {0} rise between {1} and {2}?",
        "How much did {0} increase from {1} to {2}?",
        "How much did {0} grow by from {1} to {2}?",
        "How much higher was {0} in {2} than in {1}?",
        "How much more was {0} in {2} compared with {1}?",
        "How much did {0} go up in {2}?",
        "How much did {0} climb in {2}?",
        "How much did {0} move in {2}?",
        "By how much was {0} up in {2}?",
        "How much did {0} rise from {1}?",
        "{0}, {2} minus {1}?",
    ],
    "growth": [
        "By what percentage did {0} change from {1} to {2}?",
        "By what percent did {0} rise between {1} and {2}?",
        "What was the growth rate of {0} from {1} to {2}?",
        "What was the percentage growth in {0} in {2}?",
        "By what percent was {0} up in {2}?",
        "{0} growth in %, {1} to {2}?",
    ],
    "sum": [
        "What was the combined {0} for {1} and {2}?",
        "What was {0} in {1} and {2} together?",
        "What is the sum of {0} over {1} and {2}?",
        "{0} for {1} and {2} combined?",
        "What is {0} for {1} plus {2}?",
        "Add {0} for {1} and {2} together.",
    ],
    "average": [
        "What was the mean {0} over {1} and {2}?",
        "On average, what was {0} in {1} and {2}?",
        "mean {0}, {1} to {2}?",
        "What did {0} average in {1} and {2}?",
    ],
    "most": [
        "Which year had the highest {0}?",
        "In what year was {0} greatest?",
        "Which year did {0} peak?",
        "Which year had more {0}?",
    ],
    "least": [
        "Which year had the lowest {0}?",
        "In what year was {0} smallest?",
        "Which year had less {0}?",
        "What year saw the least {0}?",
    ],
}
#: The same for a line and a smaller one, in one year.
PAIRED = {
    "cell": ["What were {0} and {1} in {2}?", "Give me {0} and {1} for {2}."],
    "sum": [
        "What is the sum of {0} and {1} in {2}?",
        "{0} plus {1} in {2}?",
        "What did {0} and {1} add up to in {2}?",
        "What were {0} and {1} combined in {2}?",
    ],
    "difference": [
        "How much more was {0} than {1} in {2}?",
        "What was the gap between {0} and {1} in {2}?",
        "{0} minus {1} in {2}?",
    ],
    "share": [
        "What share of {0} was {1} in {2}?",
        "What percentage of {0} did {1} make up in {2}?",
        "How much was {1} as a percentage of {0} in {2}?",
    ],
}


def accounts(count, seed):
    rng = random.Random(seed)
    return [_account(rng) for _ in range(count)]


def _account(rng):
    year, names = rng.randint(2012, 2024), rng.sample(re.split(r",\s+", LINES), 4)
    rows = [(name, rng.randint(100, 490), rng.randint(500, 990)) for name in names]
    questions = []
    for operation, forms in WORDINGS.items():
        for form in rng.sample(forms, len(forms) // 2):
            name, old, new = rng.choice(rows)
            worked = {"difference": new - old, "growth": (new - old) / old * 100, "sum": old + new}
            worked |= {"average": (old + new) / 2, "most": [str(year + 1)], "least": [str(year)]}
            text = form.format(name, year, year + 1)
            questions.append((text, worked.get(operation, [str(old)]), operation))
    for operation, forms in PAIRED.items():
        (small, low, _), (large, high, _) = sorted(rng.sample(rows, 2), key=lambda row: row[1])
        worked = {"sum": high + low, "difference": high - low, "share": low / high * 100}
        text = rng.choice(forms).format(large, small, year)
        questions.append((text, worked.get(operation, [str(high), str(low)]), operation))
    table = [[name.capitalize(), str(new), str(old)] for name, old, new in rows]
    return _line([["", str(year + 1), str(year)], *table], questions)


def lists(count, seed):
    rng = random.Random(seed)
    return [(_form if n % 4 == 0 else _list)(rng) for n in range(count)]


def _list(rng):
    subject = rng.choice(list(SUBJECTS))
    absent, *names = rng.sample(SUBJECTS[subject].split(", "), 5)
    usable = [field for field, (fill, _) in FIELDS.items() if fill != SUBJECTS[subject]]
    lacking, *fields = rng.sample(usable, rng.randint(2, 5))
    fields = list(dict.fromkeys(["Role", *fields] if subject == "Employee" else fields))
    columns = {field: _column(rng, FIELDS[field][0]) for field in fields}

    def ask(field, name):
        own = FIELDS[field][1] if rng.random() < 0.5 else ()
        return rng.choice(own).format(name) if own else rng.choice(FORMS).format(_said(field), name)

    questions = [(ask(fields[0], absent), [], "cell")]
    if lacking not in fields and {lacking, *fields}.isdisjoint(("Price", "Cost")):
        questions.append((ask(lacking, names[0]), [], "cell"))
    for row, name in enumerate(names[:3]):
        field = rng.choice(fields)
        questions.append((ask(field, name), [columns[field][row]], "cell"))
    for field in {"City", "Role", "Status"}.intersection(fields[:1]):
        value = columns[field][3]
        by_value = {"City": f"is in {value}", "Role": f"is the {value}", "Status": f"is {value}"}
        who = "Who" if subject == "Employee" else f"Which {subject.lower()}"
        questions.append((f"{who} {by_value[field]}?", [names[3]], "cell"))
    for field in fields[:1]:
        if FIELDS[field][0][-2:] == "{}":
            questions += rng.sample(_sums(rng, subject, names, field, columns[field]), 2)
    if "Status" in fields and subject != "Employee":
        statuses = [rng.choice(["open", "closed", "late"]) for _ in names]
        rows = zip(names, statuses, _column(rng, "{}"), strict=True)
        table = [[subject, "Status", "Score"], *map(list, rows)]
        return _line(table, _members(subject, table[1:]))
    rows = zip(names, *columns.values(), strict=True)
    return _line([[subject, *fields], *map(list, rows)], questions)


def _members(subject, rows):
    things, status = f"{subject.lower()}{'es' if subject == 'Branch' else 's'}", rows[0][1]
    held = [name for name, own, _ in rows if own == status]
    return [
        (f"Which {things} are {status}?", held, None),
        (f"How many {things} are {status}?", len(held), None),
        (f"List the {things}.", [name for name, *_ in rows], None),
        (f"How many {things} are there?", len(rows), None),
    ]


def _form(rng):
    """One record, with a row for each field."""
    fields = rng.sample([field for field in FIELDS if field != "Cost"], 7)
    values = {field: _column(rng, FIELDS[field][0])[0] for field in fields[:5]}
    questions = [
        (f"What is the {_said(field)}?", [values[field]] if field in values else [], "cell")
        for field in fields[1:]
    ]
    return _line(list(map(list, values.items())), questions)


def _line(table, questions):
    asked = [
        {
            "question": text,
            "answer": answer,
            "answer_type": "span" if isinstance(answer, list) else "arithmetic",
            "answer_from": "table",
            "derivation": "",
            "operation": operation,
        }
        for text, answer, operation in questions
    ]
    return {"table": table, "paragraphs": [], "questions": asked}


def _column(rng, fill):
    if "{}" not in fill:
        return rng.sample(fill.split(", "), 4)
    return [fill.format(n) for n in rng.sample(range(2, 28 if "March" in fill else 900), 4)]


def _sums(rng, subject, names, field, cells):
    numbers, said = [int(cell.lstrip("£$€")) for cell in cells], _said(field)
    most, least = (names[numbers.index(pick(numbers))] for pick in (max, min))
    which, (one, other) = f"Which {subject.lower()} has the", names[:2]
    return [
        (f"{which} {rng.choice(['highest', 'largest', 'most'])} {said}?", [most], "most"),
        (f"{which} {rng.choice(['lowest', 'smallest', 'fewest'])} {said}?", [least], "least"),
        (f"What is the {rng.choice(['total', 'combined'])} {said}?", sum(numbers), "sum"),
        (f"What is the average {said}?", sum(numbers) / 4, "average"),
        (f"What is the total {said} of {one} and {other}?", sum(numbers[:2]), "sum"),
        (
            f"What is the difference in {said} between {one} and {other}?",
            numbers[0] - numbers[1],
            "difference",
        ),
    ]


def _said(field):
    return field.partition(" (")[0].lower()
