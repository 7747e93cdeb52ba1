import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citestream.processors.analysis.answers.question import parse
from citestream.processors.analysis.answers.tables.lookup import Tables
from citestream.processors.analysis.citing import cited_by
from citestream.processors.language.arithmetic import evaluate
from tests.support.analysis import run
from tests.support.samples import from_text

ACCOUNTS = """Balance sheet (in millions)

| | December 31, | |
| --- | --- | --- |
| | 2024 | 2023 |
| Cash | $1,250 | $1,000 |
| Inventories | 310 | 420 |
| Retained earnings | (80) | 20 |
| Current liabilities | 640 | 590 |
"""
FLEET = """| Van | Driver | Mileage |
| --- | --- | --- |
| Alder | Ines Mota | 48,200 |
| Birch | Karl Renn | 12,950 |
| Cedar | Uma Bose | 30,100 |
"""
NOTICE = """| Length of stay | Deposit |
| --- | --- |
| 1 to 5 nights | £50 |
| 6 to 15 nights | £120 |
| Over 15 nights | £300 |
"""
ORDERS = """| Order | Status | Weight |
| --- | --- | --- |
| A-17 | late | 410 |
| B-22 | shipped | 95 |
| C-40 | late | 130 |
| D-51 | open | 72 |
"""
REPORT = """# Parent balance sheet

| | 2024 | 2023 |
| --- | --- | --- |
| Cash | 12 | 19 |
| Inventories | 45 | 51 |

# Consolidated statement of cash flows

| | 2024 | 2023 |
| --- | --- | --- |
| Changes in working capital: | | |
| Inventories | 110 | (35) |
| Payables | 64 | 18 |

# Consolidated balance sheet

| | 2024 | 2023 |
| --- | --- | --- |
| Cash | 1,250 | 1,000 |
| Inventories | 310 | 420 |
"""
REGIONS = """| Revenue | 2024 | 2023 |
| --- | --- | --- |
| United States | 90 | 70 |
| Mexico | 15 | 12 |
| Total revenue | 105 | 82 |
"""
FORM = "Invoice number: R-2291\n\nDue date: 3 May 2025\n\nAmount due: €1,480.00\n"
CONTENTS = """Contents

| Section | Page |
| --- | --- |
| Scope | 2 |
| Budget | 5 |
| Staffing | 9 |
| Risks | 14 |
"""


def look_up(text, question):
    answer = Tables([from_text(text, "table.md")]).answer(parse(question))
    return answer if answer and answer.is_given else None


@pytest.mark.parametrize(
    ("text", "question", "value"),
    [
        (ACCOUNTS, "What were inventories in 2023?", "420"),
        (ACCOUNTS, "What was cash in 2023 and 2024 respectively?", "$1,000; $1,250"),
        (ACCOUNTS, "In which year were inventories higher?", "2023"),
        (ACCOUNTS, "In which year was cash less than 1.1 billion?", "2023"),
        (FLEET, "What is the mileage of Birch?", "12,950"),
        (FLEET, "Who is the driver of Cedar?", "Uma Bose"),
        (FLEET, "Which van has the highest mileage?", "Alder"),
        (NOTICE, "What is the deposit for a stay of 10 nights?", "£120"),
        (FORM, "What is the due date?", "3 May 2025"),
        (ACCOUNTS, "What was cash at 31 Dec 2023?", "$1,000"),
        (REGIONS, "US revenue in 2023?", "70"),
    ],
)
def test_a_cell_is_found_by_its_row_and_column(text, question, value):
    assert look_up(text, question).value == value


@pytest.mark.parametrize(
    ("text", "question"),
    [
        (ACCOUNTS, "What were inventories in 2022?"),
        (ACCOUNTS, "What were total liabilities in 2024?"),
        (ACCOUNTS, "What were inventories in Germany in 2024?"),
        (ACCOUNTS, "What was the change in cash from 2022 to 2024?"),
        (ACCOUNTS, "What made cash go up in 2024?"),
        (FLEET, "What is the budget of Birch?"),
        (FLEET, "What is the mileage of Elm?"),
        (f"{FLEET}\n{NOTICE}", "How much deposit does Birch have?"),
        (FORM, "What is the delivery date?"),
        (CONTENTS, "What is the budget?"),
    ],
)
def test_a_year_name_or_qualifier_that_the_table_lacks_means_no_answer(text, question):
    assert look_up(text, question) is None


@pytest.mark.parametrize(
    ("question", "value", "formula"),
    [
        ("What was the change in retained earnings from 2023 to 2024?", "-100", "(-80) - 20"),
        ("% change in cash, 2023 to 2024?", "25%", "(1250 - 1000) / 1000 * 100"),
        ("How did inventories change from 2023 to 2024?", "-110", "310 - 420"),
        ("What was the percentage change in cash in 2024?", "25%", "(1250 - 1000) / 1000 * 100"),
        ("What was the average of inventories in 2023 and 2024?", "365", "(420 + 310) / 2"),
    ],
)
def test_a_computed_value_shows_its_formula(question, value, formula):
    answer = look_up(ACCOUNTS, question)
    assert (answer.value, answer.finding.formula) == (value, formula)


def test_the_row_its_headers_and_the_scale_are_cited():
    found = look_up(ACCOUNTS, "What were inventories in 2023?").finding
    quotes = [citation.quote for citation in cited_by(found)]
    assert quotes == ["Inventories | 310 | 420", "December 31,", "2023", "in millions"]


@settings(max_examples=25)
@given(st.integers(-(10**7), 10**7), st.integers(-(10**7), 10**7))
def test_a_difference_is_the_later_figure_less_the_earlier_as_accounts_write_them(old, new):
    first, second = (f"({-n:,})" if n < 0 else f"{n:,}" for n in (new, old))
    text = f"| | 2024 | 2023 |\n| - | - | - |\n| Profit | {first} | {second} |\n| Tax | 1 | 2 |\n"
    answer = look_up(text, "What was the change in profit from 2023 to 2024?")
    assert answer.value == f"{new - old:,}"
    assert evaluate(answer.finding.formula)[0] == new - old


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("Which orders are late?", "A-17; C-40"),
        ("How many orders are late?", "2"),
        ("List the orders.", "A-17; B-22; C-40; D-51"),
    ],
)
async def test_the_rows_of_some_kind_are_listed_or_counted(question, value):
    orders = from_text(ORDERS, "orders.md")
    assert (await run("question", orders, instruction=question)).analysis.data["value"] == value


def test_one_of_several_rows_with_the_same_labels_is_no_answer():
    assert (
        look_up(FLEET + "| Birch | Lea Voss | 7,400 |\n", "What is the mileage of Birch?") is None
    )


def test_initials_stand_for_a_label():
    text = ACCOUNTS + "| Property, plant and equipment | 905 | 870 |\n"
    assert look_up(text, "What was PP&E in 2024?").value == "905"


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("What were inventories in 2024?", "310"),
        ("What were the inventories of the parent in 2024?", "45"),
        ("What were inventories in Norway in 2024?", None),
    ],
)
def test_the_groups_statement_goes_before_a_part_and_a_movement(question, value):
    answer = look_up(REPORT, question)
    assert (answer and answer.value) == value


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("Attn: Accounts Payable\n", "How long is a renewal?"),
        ("Notices to you: At the address above\n", "How much notice stops a renewal?"),
        ("Date: 15 February 2024\n", "What is the start date?"),
    ],
)
def test_a_field_answers_only_a_question_that_names_it(text, question):
    assert look_up(text, question) is None


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("How much did cash go up in 2024?", "250"),
        ("avg inventories for 2023 and 2024?", "365"),
        ("Cash plus inventories in 2024?", "1,560"),
        ("Which year did inventories peak?", "2023"),
    ],
)
def test_a_casual_wording_names_its_operation(question, value):
    answer = Tables([from_text(ACCOUNTS, "accounts.md")]).answer(parse(question))
    assert answer.is_given and answer.value == value
